"""Rational reconstruction: the fractions that long binary numbers approximate. All are guesses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from exactdp.exact.linear.approximate import Integers
from exactdp.exact.linear.float_solvers import Floats
from exactdp.exact.linear.limbs import carried
from exactdp.support.progress import progress

GUARD = 64  # Bits that are not relied on.
_LEHMER_BITS = 512
# So many products of a piece of a digit and a limb of 32 bits have a sum that floats hold exactly.
_PIECE_BITS, _TERMS_AT_ONCE = 13, 256
_UNKNOWNS_AT_ONCE = 250


class Binary(NamedTuple):
    """The numbers digits * 2**exponent."""

    digits: Integers
    exponent: int


class ContinuedFraction:
    """Euclid's algorithm on a number x whose digits are still coming. It starts at 0.

    A row is (remainder, q), where q * x is remainder / 2**point away from a whole number.
    """

    def __init__(self) -> None:
        self._point, self._rows = 0, [(0, 1), (1, 0)]

    def add(self, digits: int, exponent: int) -> "ContinuedFraction":
        """Add digits * 2**exponent to x."""
        up = max(0, -exponent - self._point)
        self._point += up
        digits <<= exponent + self._point
        self._rows = [((remainder << up) + q * digits, q) for remainder, q in self._rows]
        return self

    def denominator(self, places: int) -> int:
        """A denominator that fits so many places of x, and is too short to by chance. Or 0."""
        longest = places // 2 - 16
        shortest = self._point - longest  # Dividing by a shorter remainder makes q too long.
        while True:
            positive = [(r, k) if r >= 0 else (-r, -k) for r, k in self._rows]
            (remainder, q), (before, q_before) = sorted(positive)
            if remainder.bit_length() <= shortest:
                fits = q.bit_length() <= longest and remainder >> self._point - places <= abs(q)
                return abs(q) if fits else 0
            steps = _euclid_steps(before, remainder, shortest)
            self._rows = [(u * before + v * remainder, u * q_before + v * q) for u, v in steps]


def _euclid_steps(x: int, y: int, shortest: int) -> list[tuple[int, int]]:
    """The matrix of as many steps as the leading bits of x >= y settle (Lehmer), or else of one."""
    cut = max(0, x.bit_length() - _LEHMER_BITS)
    high, low, least = x >> cut, y >> cut, 1 << max(shortest - cut, _LEHMER_BITS // 2 + 32)
    a, b, c, d = 1, 0, 0, 1
    while low >= least:
        quotient, rest = divmod(high, low)
        high, low, a, b, c, d = low, rest, c, d, a - quotient * c, b - quotient * d
    return [(a, b), (c, d)] if b else [(0, 1), (1, -(x // y))]


def numerators_of(denominator: int, terms: list[Binary], places: int) -> tuple[list[int], int]:
    """The terms' sum, right to `places`, over `denominator` times any factor that it lacks.

    There are no numerators if those places are too few to tell.
    """
    places -= denominator.bit_length()
    point, lacking = places + GUARD, 1
    numerators: list[int] = []
    for product in progress(add_up(terms, denominator, point), "Finding fractions", "values"):
        scaled = product * lacking
        whole = (scaled >> point - 1) + 1 >> 1
        if abs(rest := scaled - (whole << point)) >> GUARD > 2 * lacking:
            left = places - lacking.bit_length() - 1
            if not (more := ContinuedFraction().add(rest, -point).denominator(left)):
                return [], 0
            numerators = [numerator * more for numerator in numerators]
            lacking, whole = lacking * more, (scaled * more >> point - 1) + 1 >> 1
        numerators.append(whole)
    return numerators, denominator * lacking


def add_up(terms: list[Binary], factor: int, point: int) -> Iterator[int]:
    """The sum of the terms times `factor`, in units of 2**-point, and right but for `GUARD` bits.

    This is long multiplication, done for many unknowns at once as a product of matrices.
    """
    bits = max(int(np.abs(term.digits).max()).bit_length() for term in terms)
    count = (factor.bit_length() + max(0, bits + terms[0].exponent + point)) // 32 + 3
    for start in range(0, len(terms[0].digits), _UNKNOWNS_AT_ONCE):
        some = slice(start, start + _UNKNOWNS_AT_ONCE)
        limbs = np.zeros((count, len(terms[0].digits[some])), np.int64)
        for k in range(0, len(terms), _TERMS_AT_ONCE):
            block = terms[k : k + _TERMS_AT_ONCE]
            digits = np.array([term.digits[some] for term in block])
            lowest = max(0, block[-1].exponent + point) // 32
            powers = [term.exponent + point - 32 * lowest for term in block]
            for shift in reversed(range(0, bits, _PIECE_BITS)):
                pieces = digits >> shift
                digits &= (1 << shift) - 1
                product = _limbs_of(factor, powers, shift).T @ pieces.astype(float)
                limbs[lowest : lowest + len(product)] += product.astype(np.int64)
        yield from carried(limbs, 4)


def _limbs_of(factor: int, powers: list[int], shift: int) -> Floats:
    """For each power, a row with the limbs of the whole part of factor * 2**(power + shift)."""
    multiples = [factor << max(0, x + shift) >> max(0, -x - shift) for x in powers]
    count = multiples[0].bit_length() // 32 + 1
    rows = b"".join([multiple.to_bytes(4 * count, "little") for multiple in multiples])
    return np.frombuffer(rows, "<u4").reshape(-1, count).astype(float)
