"""Rational reconstruction: from the leading binary digits of fractions to the fractions."""

from typing import NamedTuple

from exactdp.exact.linear.approximate import Integers
from exactdp.support.progress import progress

_LEHMER_BITS = 512


class Binary(NamedTuple):
    """The numbers digits * 2**exponent."""

    digits: Integers
    exponent: int


def add_up(terms: list[Binary]) -> Binary:
    """By halves, since adding short terms to a long sum one by one takes quadratic time."""
    if len(terms) == 1:
        return Binary(terms[0].digits.astype(object), terms[0].exponent)
    high, low = add_up(terms[: len(terms) // 2]), add_up(terms[len(terms) // 2 :])
    return Binary((high.digits << high.exponent - low.exponent) + low.digits, low.exponent)


def denominator_of(digits: int, point: int, places: int) -> int:
    """Of a fraction too simple to match digits / 2**point to `places` by chance. 0 if none does.

    In Euclid's algorithm here, a remainder is how far q * digits is from a multiple of 2**point.
    """
    before, q_before, remainder, q = 1 << point, 0, digits % (1 << point), 1
    while q.bit_length() < places // 2 - 16:
        if remainder >> point - places <= abs(q):
            return abs(q)
        a, b, c, d = _euclid_steps(before, remainder)
        pairs = [(u * before + v * remainder, u * q_before + v * q) for u, v in ((a, b), (c, d))]
        (remainder, q), (before, q_before) = sorted(max((r, k), (-r, -k)) for r, k in pairs)
    return 0


def _euclid_steps(x: int, y: int) -> tuple[int, int, int, int]:
    """The matrix of as many steps as the leading bits of x > y settle (Lehmer), or else of one."""
    cut = max(0, x.bit_length() - _LEHMER_BITS)
    high, low = x >> cut, y >> cut
    a, b, c, d = 1, 0, 0, 1
    while cut and low >> _LEHMER_BITS // 2 + 32:
        quotient, rest = divmod(high, low)
        high, low, a, b, c, d = low, rest, c, d, a - quotient * c, b - quotient * d
    return (a, b, c, d) if b else (0, 1, 1, -(x // y))


def numerators_of(denominator: int, x: Binary, places: int) -> tuple[list[int], int]:
    """`x` as whole numerators, over `denominator` times any factor that it lacks. Or nothing."""
    point = max(places, -x.exponent)
    numerators: list[int] = []
    for digits in progress(x.digits << point + x.exponent, "Finding fractions", "values"):
        scaled = digits * denominator
        whole = (scaled >> point - 1) + 1 >> 1
        if abs(scaled - (whole << point)) >> point - places > denominator:
            lacking = denominator_of(scaled, point, places - denominator.bit_length())
            if not lacking:
                return [], 0
            numerators = [numerator * lacking for numerator in numerators]
            denominator *= lacking
            whole = (scaled * lacking >> point - 1) + 1 >> 1
        numerators.append(whole)
    return numerators, denominator
