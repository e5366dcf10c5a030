"""The exact solution of A x = b, for a sparse, non-singular matrix of integers.

    refine:       x += approximate solution of  A d = b - A x,   with b - A x kept exactly
    reconstruct:  x = numerators / denominator,            by continued fractions
    check:        A numerators == denominator * b,         in integers

Only the check decides. An approximate solver that stalls gives way to a more precise one, and the
last of them to elimination in integers, so every system is solved in the end.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from exactdp.exact.linear.approximate import (
    WORD_BITS,
    ApproximateSolver,
    Integers,
    Matrix,
    Row,
    approximate_solvers,
    solvers_in_floats,
)
from exactdp.exact.linear.elimination import fraction_free
from exactdp.exact.linear.float_solvers import PrecisionError
from exactdp.exact.linear.reconstruction import (
    GUARD,
    Binary,
    ContinuedFraction,
    add_up,
    numerators_of,
)
from exactdp.support.progress import progress

# Numerators, their denominator, and how far a numerator may be out.
Estimate: TypeAlias = tuple[list[int], int, int]

FEW_UNKNOWNS = 8  # Up to here, arrays cost more than they save.
_LEAST_PROGRESS = 4  # Bits a step.
_ESTIMATE_BITS = 300
_SHORT_PLACES = 4 * GUARD  # Enough to find a denominator of 30 digits. No fewer are tried.


def solve_linear(rows: list[Row], rhs: list[int]) -> tuple[list[int], int]:
    """The numerators of x, and their common denominator."""
    return _by_any_solver(rows, rhs, _solve_by_refinement)[:2]


def solve_if_short(rows: list[Row], rhs: list[int]) -> tuple[list[int], int]:
    """`solve_linear`, if floats show x to be short. Otherwise this raises an OverflowError."""
    matrix = Matrix(rows)
    for solver in solvers_in_floats(matrix):
        with suppress(PrecisionError):
            return _solve_by_refinement(matrix, matrix.scaled(rhs), solver, _SHORT_PLACES)[:2]
    raise OverflowError


def estimate_linear(rows: list[Row], rhs: list[int]) -> Estimate:
    """A guess at x to a hundred digits or so, which is far quicker than all of them."""
    return _by_any_solver(rows, rhs, _estimate)


def _by_any_solver(
    rows: list[Row],
    rhs: list[int],
    method: Callable[[Matrix, Integers, ApproximateSolver], Estimate],
) -> Estimate:
    # A row of two entries adds nothing to the others' length.
    if len(rows) > 5 * FEW_UNKNOWNS or sum(len(row) > 2 for row in rows) > 1.5 * FEW_UNKNOWNS:
        matrix = Matrix(rows)
        for solver in approximate_solvers(matrix):
            with suppress(PrecisionError):
                return method(matrix, matrix.scaled(rhs), solver)
    return (*fraction_free(rows, rhs), 0)


def _estimate(matrix: Matrix, b: Integers, solver: ApproximateSolver) -> Estimate:
    steps: list[Binary] = []
    for step in _refine(matrix, b, solver):
        steps.append(step)
        if steps[0].exponent - step.exponent > _ESTIMATE_BITS:
            up, down = max(0, step.exponent), max(0, -step.exponent)
            return [*add_up(steps, 1, down)], 1 << down, 1 << up + solver.bits
    raise PrecisionError


def _solve_by_refinement(
    matrix: Matrix, b: Integers, solver: ApproximateSolver, most_places: float = math.inf
) -> Estimate:
    # A random sum of the unknowns has nearly all of their common denominator, and is one number.
    weights = np.random.default_rng(0).integers(1, 256, len(b))
    steps: list[Binary] = []
    total, next_try = ContinuedFraction(), _SHORT_PLACES
    for step in progress(_refine(matrix, b, solver), "Solving equations", "steps"):
        steps.append(step)
        total.add(_weighted_sum(weights, step.digits), step.exponent)
        places = -step.exponent - solver.bits - GUARD  # How many of x's binary places are right.
        if places >= next_try and (denominator := total.denominator(places)):
            next_try = places * 9 // 8
            # Finding a denominator takes twice its length. Using it takes little more than once.
            used = places * 17 // 32 + GUARD
            needed = sum(s.exponent + solver.bits + GUARD > -used for s in steps)
            numerators, denominator = numerators_of(denominator, steps[: needed + 1], used)
            if numerators and matrix.is_solved_by(numerators, denominator, b):
                return numerators, denominator, 0
        if places > most_places:
            raise OverflowError
    raise PrecisionError


def _refine(matrix: Matrix, b: Integers, solver: ApproximateSolver) -> Iterator[Binary]:
    """Ever smaller terms that add up to x, for as long as they shrink."""
    residual, unit = b, 0  # b - A x is residual * 2**unit.
    last = math.inf
    while True:
        size = int(np.abs(residual).max()).bit_length()
        cut = size - solver.bits - 8
        leading = residual if solver.bits < WORD_BITS else residual.astype(object)
        digits, exponent = solver.solve(leading >> cut if cut > 0 else leading << -cut)
        exponent += cut + unit
        if exponent > last - _LEAST_PROGRESS:
            return
        yield Binary(digits, exponent)
        up, down = max(0, unit - exponent), max(0, exponent - unit)
        product = matrix.times(digits)
        kind = product.dtype if size + up <= WORD_BITS and not down else object
        residual, product = residual.astype(kind, copy=False), product.astype(kind, copy=False)
        residual = (residual << up) - (product << down if down else product)
        unit, last = unit - up, exponent


def _weighted_sum(weights: Integers, digits: Integers) -> int:
    """Summing in halves keeps int64 from overflowing."""
    high, low = int(weights @ (digits >> 26)), int(weights @ (digits & (1 << 26) - 1))
    return (high << 26) + low
