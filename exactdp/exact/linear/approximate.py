"""Approximate solvers of A x = b. They only guess: integers then correct and check the guess."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactdp.exact.linear.elimination import Elimination
from exactdp.exact.linear.float_solvers import FloatSolver, PrecisionError, Sparse, float_solvers
from exactdp.exact.linear.limbs import DIGIT_BITS, Limbs
from exactdp.model.arrays import Objects

Row: TypeAlias = dict[int, int]  # An equation's coefficients, by unknown.
Integers: TypeAlias = NDArray[Any]  # Machine integers where they fit, or else Python's.

WORD_BITS = 61  # The sum of two such numbers fits in an int64.
_FLOAT_BITS = 52
_FEWEST_BITS = 30
_FIRST_DECIMAL_BITS = 512
_NARROW_BAND = 6  # Columns on either side of the diagonal.


class Matrix:
    """The equations, each times a power of two so that its sizes sum to just below 2**bits."""

    def __init__(self, rows: list[Row]) -> None:
        sizes = [sum(map(abs, row.values())).bit_length() for row in rows]
        self.bits = max(sizes)
        self.shifts = np.array([self.bits - size for size in sizes], dtype=object)
        lengths = np.array([len(row) for row in rows])
        self.first = np.concatenate([[0], lengths.cumsum()])
        self.columns = np.fromiter(chain.from_iterable(rows), np.intp)
        entries = np.array([a for row in rows for a in row.values()], dtype=object)
        self.entries: Objects = entries << self.shifts.repeat(lengths)
        is_narrow = self.bits + _FEWEST_BITS <= WORD_BITS
        self._words = self._sparse(self.entries.astype(np.int64)) if is_narrow else None
        self.digit_bits = min(_FLOAT_BITS, WORD_BITS - self.bits) if is_narrow else DIGIT_BITS

    def scaled(self, rhs: list[int]) -> Integers:
        """The right side, times the same powers of two."""
        return np.asarray(np.array(rhs, dtype=object) << self.shifts)

    def times(self, x: Integers) -> Integers:
        """The exact product. Machine integers must have at most `digit_bits` bits."""
        if x.dtype != object and self._words is not None:
            return np.asarray(self._words @ x)
        if x.dtype != object and self._limbs is not None:
            return self._limbs.times(x)
        return np.add.reduceat(self.entries * x.astype(object)[self.columns], self.first[:-1])

    @cached_property
    def _limbs(self) -> Limbs | None:
        return Limbs.if_quicker(self.entries, self.columns, self.first, self.bits)

    def is_solved_by(self, numerators: list[int], denominator: int, b: Integers) -> bool:
        """A row at a time, since all the products at once could fill the memory."""
        terms = zip(self.entries, self.columns.tolist(), strict=True)
        return all(
            sum([a * numerators[j] for a, j in islice(terms, length)]) == denominator * wanted
            for length, wanted in zip(np.diff(self.first).tolist(), b, strict=True)
        )

    def floats(self) -> Sparse:
        """The matrix over 2**bits."""
        return self._sparse((self.entries / (1 << self.bits)).astype(float))

    def _sparse(self, entries: NDArray[Any]) -> Sparse:
        from scipy.sparse import csr_array

        return csr_array((entries, self.columns, self.first), copy=True)


@dataclass(frozen=True)
class ApproximateSolver:
    """`solve(b)` is (digits, exponent): x is near digits * 2**exponent, with `bits`-bit digits."""

    bits: int
    solve: Callable[[Integers], tuple[Integers, int]]


def approximate_solvers(matrix: Matrix) -> Iterator[ApproximateSolver]:
    """Yield ever slower and more precise solvers, until exact elimination would be quicker."""
    yield from solvers_in_floats(matrix)
    size, bits = len(matrix.shifts), _FIRST_DECIMAL_BITS
    bandwidth = np.abs(matrix.columns - np.arange(size).repeat(np.diff(matrix.first))).max()
    while bits < matrix.bits * size:  # The most that an exact answer needs.
        with suppress(ArithmeticError):  # Singular at this precision.
            yield _decimal_solver(matrix, bits)
        bits *= 2
        # In a narrow band, such as a walk against its drift, exact elimination is cheap.
        if bandwidth <= _NARROW_BAND and bits > matrix.bits * (8 + size // 64):
            return


def solvers_in_floats(matrix: Matrix) -> Iterator[ApproximateSolver]:
    for solve in float_solvers(matrix.floats()):
        yield ApproximateSolver(matrix.digit_bits, partial(_float_digits, matrix, solve))


def _float_digits(matrix: Matrix, solve: FloatSolver, b: Integers) -> tuple[Integers, int]:
    x = solve(b.astype(float))
    largest = np.abs(x).max()
    if not math.isfinite(largest):
        raise PrecisionError
    exponent = math.frexp(largest)[1] - matrix.digit_bits
    return np.ldexp(x, -exponent).astype(np.int64), exponent - matrix.bits


def _decimal_solver(matrix: Matrix, bits: int) -> ApproximateSolver:
    context = Context(prec=bits // 3, Emin=MIN_EMIN, Emax=MAX_EMAX)
    columns, first = matrix.columns.tolist(), matrix.first.tolist()
    with localcontext(context):
        unit = +Decimal(1 << matrix.bits)
        entries = [Decimal(a) / unit for a in matrix.entries]
        spans = map(range, first, first[1:])
        factors = Elimination([{columns[k]: entries[k] for k in span} for span in spans])

    def solve(b: Integers) -> tuple[Integers, int]:
        with localcontext(context):
            x = [int(a) for a in factors.solve([Decimal(a) for a in b.tolist()])]
        spare = max(0, max(map(abs, x)).bit_length() - bits)
        return np.array(x, dtype=object) >> spare, spare - matrix.bits

    return ApproximateSolver(bits, solve)
