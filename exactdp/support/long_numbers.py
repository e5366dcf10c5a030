"""Reducing and printing integers of thousands of digits, where Python takes quadratic time.

gmpy2 does both many times faster, and serves if it is installed. The results are the same.
"""

import importlib
from decimal import MAX_EMAX, MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import cache, lru_cache
from numbers import Rational
from typing import Any, NamedTuple

LONG_BITS = 2_000  # Below this, `str` works however the interpreter's limit on digits is set.
_WORTH_KEEPING = range(10_000, 100_000)  # Bits. Longer ones would fill the memory.
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX)


@Rational.register
class _Reduced(NamedTuple):
    """`Fraction` takes another rational's terms as they are, with no gcd."""

    numerator: int
    denominator: int


def fraction(top: int, bottom: int) -> Fraction:
    if bottom.bit_length() < LONG_BITS or not (gmpy2 := _gmpy2()):
        return Fraction(top, bottom)
    reduced: Any = _Reduced(*map(int, gmpy2.mpq(top, bottom).as_integer_ratio()))
    return Fraction(reduced)


def digits(number: int) -> str:
    """`str(number)`, at any length."""
    return str(number) if number.bit_length() < LONG_BITS else _long_digits(number)


def numerator_digits(top: int, bottom: int) -> str:
    """`str(top)`. Fractions that differ by a whole number share most of the work.

    An action's value and that of the position to which it leads often do.
    """
    if bottom.bit_length() not in _WORTH_KEEPING or _gmpy2():
        return digits(top)
    whole, rest = divmod(top, bottom)
    return str(_EXACT.fma(_decimal(whole), _kept_decimal(bottom), _kept_decimal(rest)))


@lru_cache(32)  # The values of one game share a few denominators.
def _long_digits(number: int) -> str:
    gmpy2 = _gmpy2()
    return str(gmpy2.mpz(number) if gmpy2 else _decimal(number))


def _decimal(number: int) -> Decimal:
    """By halves, since `Decimal` multiplies long numbers far faster than it converts them."""
    if number.bit_length() < LONG_BITS:
        return Decimal(number)
    half = 1 << (number.bit_length() * 2 // 3).bit_length() - 1
    high, low = number >> half, number & (1 << half) - 1
    return _EXACT.fma(_decimal(high), _power_of_two(half), _decimal(low))


_kept_decimal = lru_cache(2048)(_decimal)


@cache
def _power_of_two(exponent: int) -> Decimal:
    return _EXACT.power(2, exponent)


@cache
def _gmpy2() -> Any:
    try:
        return importlib.import_module("gmpy2")
    except ImportError:
        return None
