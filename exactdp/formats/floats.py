"""Floats, and decimals that were floats, as the fractions that they stand for.

A rounded number has three readings: the decimal as given, the shortest decimal within its
tolerance, and the fraction with the least denominator within its tolerance. The simplest reading
wins. The probabilities of one action take the same reading, and it must sum to exactly 1.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactdp.formats.notices import notify
from exactdp.support.errors import InputError
from exactdp.support.numbers import Exact, brief, exact, exact_text, parse_number

_LEAST_PLACES = 8  # A spreadsheet saves 1/216 as 0.00462963. Anything shorter was typed.
_FLOAT_DIGITS = range(16, 20)  # A whole double, as Python or numpy.savetxt prints it.
# About one random decimal in a hundred has a fraction this much simpler within its tolerance.
_BY_CHANCE = 100


class Tolerance(NamedTuple):
    relative: Fraction
    # 1 - 0.9999 is off by a rounding of 1, which is large beside the result.
    least_for_probabilities: Fraction
    words: str


_DOUBLE = Tolerance(Fraction(1, 10**12), Fraction(1, 10**15), "1e-12 of its size")
_SINGLE = Tolerance(Fraction(1, 10**6), Fraction(1, 10**7), "1e-6 of its size")


class Reading(NamedTuple):
    complexity: int
    value: Exact


@dataclass(frozen=True, eq=False)
class Rounded:
    """A number whose exact value is in doubt."""

    text: str
    tolerance: str
    readings: tuple[Reading, Reading, Reading]
    is_binary: bool


Number: TypeAlias = Exact | Rounded


def given(number: Any, *, probability: bool = False) -> Number:
    """A number from Python or NumPy."""
    if not isinstance(number, float | np.floating):
        return exact(number, "the probability" if probability else "the reward")
    if not math.isfinite(number):
        raise InputError(f"{number} is not a finite number.", "Replace it with one.")
    if number.is_integer():
        return int(number)
    single = isinstance(number, np.float32 | np.float16)
    return _float(str(number), single, probability, is_binary=True)


@lru_cache(maxsize=4096)
def typed(numeral: str, *, probability: bool = False) -> Number:
    """A number from a file. It is exact, unless it has as many digits as a printed float."""
    value = parse_number(numeral)
    if value.denominator == 1 or "/" in numeral:
        return exact(value)
    _, digits, exponent = Decimal(numeral.strip("% ").replace("−", "-")).as_tuple()
    places = -int(exponent) + 2 * ("%" in numeral)
    if places < _LEAST_PLACES or len(digits) >= _FLOAT_DIGITS.stop:
        return value
    if len(digits) in _FLOAT_DIGITS:
        return _float(numeral, False, probability, is_binary=False)
    readings = _readings(value, Fraction(1, 2 * 10**places))
    return Rounded(numeral, "half a unit of its last digit", readings, is_binary=False)


def as_given(number: Number) -> Exact:
    return number.readings[0].value if isinstance(number, Rounded) else number


class Fractions:
    """Settles the rounded numbers of one model, and then says what it did."""

    def __init__(self) -> None:
        self._changed: dict[str, tuple[Rounded, Exact]] = {}

    def reward(self, number: Number) -> Exact:
        if not isinstance(number, Rounded):
            return number
        return self._note(number, min(number.readings).value)

    def probabilities(self, numbers: Sequence[Number]) -> list[Exact] | None:
        """The simplest reading that sums to exactly 1, if any does."""
        rounded = [number for number in numbers if isinstance(number, Rounded)]
        ways = range(3 if rounded else 1)
        for way in sorted(ways, key=lambda way: sum(n.readings[way].complexity for n in rounded)):
            row = [n.readings[way].value if isinstance(n, Rounded) else n for n in numbers]
            if sum(row) == 1 and min(row) >= 0:
                for number in rounded:
                    self._note(number, number.readings[way].value)
                return row
        return None

    def announce(self) -> None:
        if not self._changed:
            return
        changes = sorted(self._changed.values(), key=lambda c: -abs(1 - c[1] / as_given(c[0])))
        tolerances = " or ".join(sorted({number.tolerance for number, _ in changes}))
        examples = ", ".join(f"{n.text} as {brief(exact_text(v))[1:-1]}" for n, v in changes[:3])
        rest = f", and {len(changes) - 3:,} more" if len(changes) > 3 else ""
        notify(
            f"Each float was read as the simplest fraction within {tolerances}: {examples}{rest}."
        )

    def _note(self, number: Rounded, value: Exact) -> Exact:
        if number.is_binary or value != as_given(number):
            self._changed[number.text] = number, value
        return value


@lru_cache(maxsize=4096)
def _float(text: str, single: bool, probability: bool, is_binary: bool) -> Rounded:
    value = parse_number(text)
    relative, least, words = _SINGLE if single else _DOUBLE
    distance = relative * abs(value)
    if probability and distance < least:
        distance, words = least, f"{float(least):g} (a small probability)"
    return Rounded(text, words, _readings(value, distance), is_binary)


def _readings(value: Fraction, distance: Fraction) -> tuple[Reading, Reading, Reading]:
    fraction = simplest_between(value - distance, value + distance)
    complexity = _BY_CHANCE * abs(fraction.numerator) * fraction.denominator
    return _decimal(value, 0), _decimal(value, distance), Reading(complexity, fraction)


def _decimal(value: Fraction, distance: Exact) -> Reading:
    """The decimal with the fewest digits within this distance. Its digits are its complexity."""
    if abs(value) <= distance:
        return Reading(0, 0)
    size = math.log10(abs(value.numerator)) - math.log10(value.denominator)
    unit = Fraction(10) ** math.ceil(size)
    while abs((digits := round(value / unit)) * unit - value) > distance:
        unit /= 10
    return Reading(abs(digits), digits * unit)


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the least denominator in [low, high], by continued fractions."""
    if high < 0:
        return -simplest_between(-high, -low)
    whole = max(math.ceil(low), 0)
    if whole <= high:
        return Fraction(whole)
    return whole - 1 + 1 / simplest_between(1 / (high - whole + 1), 1 / (low - whole + 1))
