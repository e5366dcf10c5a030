"""Solving sparse equations in floats, with no promise about the result.

The matrix of a well-mixed game has dense factors in any order of elimination. Dense routines are
then the quickest way, or iteration if it is large. Any other matrix keeps its factors sparse.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Sparse: TypeAlias = Any  # One of SciPy's sparse arrays. SciPy is slow to import.
FloatSolver: TypeAlias = Callable[[Floats], Floats]

_ITERATE_FROM = 2_500
_MOST_ITERATIONS = 70
# Up to this size, factors are the better way as soon as iteration is at all slow.
_FACTOR_UP_TO, _FEW_ITERATIONS = 5_000, 25
_WORTH_ELIMINATING = 75  # Unknowns, in one round.
_SPARSE = 1 / 30  # With more of its entries filled, a matrix has too few to eliminate.
_WEAKEST_PIVOT = 1e-9  # Entries are at most about 1. Dense factors can pivot elsewhere.


class PrecisionError(ArithmeticError):
    """This solver's precision is too low for the matrix."""


def float_solvers(matrix: Sparse) -> Iterator[FloatSolver]:
    """The ways that suit the matrix, quickest first. Sparse LU factors suit any."""
    from scipy.sparse.linalg import splu

    if matrix.shape[0] >= _ITERATE_FROM:
        yield partial(_iterate, matrix)
    if matrix.shape[0] <= _FACTOR_UP_TO and _is_well_mixed(matrix):
        yield _by_schur_complements(matrix)
    try:
        # The diagonals of our matrices are strong. Pivoting on them keeps the factors sparse.
        factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0.01, options={"SymmetricMode": True})
    except RuntimeError:  # Singular in floats.
        return
    yield factors.solve


def _is_well_mixed(matrix: Sparse) -> bool:
    """Whether the first unknown leads to most others in log2(n) steps, and most lead to it."""
    size, links = matrix.shape[0], abs(matrix)
    for direction in links, links.T:
        is_reached = np.arange(size) == 0
        for _ in range(size.bit_length()):
            is_reached |= direction @ is_reached > 0
        if is_reached.mean() <= 1 / 2:
            return False
    return True


def _by_schur_complements(matrix: Sparse) -> FloatSolver:
    """Eliminate many unknowns at once, in rounds, and give the rest to dense LU factors.

    A = [D U]   with D diagonal.   A⁻¹ = [D⁻¹ 0] + [-D⁻¹U] (R - L D⁻¹ U)⁻¹ [-L D⁻¹  I]
        [L R]                            [ 0  0]   [  I  ]
    """
    from scipy.linalg.lapack import dgetrf, dgetrs
    from scipy.sparse import diags_array, eye_array

    size = matrix.shape[0]
    pivots = _independent_pivots(matrix) if matrix.nnz < _SPARSE * size**2 else []
    if not _WORTH_ELIMINATING <= len(pivots) < size:
        factors, order, _ = dgetrf(matrix.toarray("F"), overwrite_a=True)
        return lambda b: dgetrs(factors, order, b)[0]
    inverse = np.zeros(size)
    inverse[pivots] = 1 / matrix.diagonal()[pivots]
    scale, rest = diags_array(inverse, format="csr"), np.flatnonzero(inverse == 0)
    kept, below = eye_array(size, format="csr")[rest], matrix[rest]
    up, down = kept.T.tocsr() - (scale @ matrix)[:, rest], kept - below @ scale
    solve_rest = _by_schur_complements(below @ up)
    return lambda b: inverse * b + up @ solve_rest(down @ b)


def _independent_pivots(matrix: Sparse) -> list[int]:
    """Unknowns of which none is in another's equation. Those that fill in least come first."""
    first, columns = matrix.indptr.tolist(), matrix.indices.tolist()
    fill = np.diff(matrix.indptr) * np.bincount(matrix.indices, minlength=matrix.shape[0])
    is_weak = np.abs(matrix.diagonal()) < _WEAKEST_PIVOT
    pivots, ruled_out = set[int](), set(np.flatnonzero(is_weak).tolist())
    for i in np.argsort(fill).tolist():
        if i not in ruled_out and pivots.isdisjoint(row := columns[first[i] : first[i + 1]]):
            pivots.add(i)
            ruled_out.update(row)
    return [*pivots]


def _iterate(matrix: Sparse, b: Floats) -> Floats:
    from scipy.sparse.linalg import bicgstab

    # A start that is in no way special avoids the method's breakdowns on sparse right sides.
    start = np.sin(np.arange(len(b))) * np.abs(b).max()
    most = _FEW_ITERATIONS if len(b) <= _FACTOR_UP_TO else _MOST_ITERATIONS
    with np.errstate(all="ignore"):
        x, failed = bicgstab(matrix, b, start, rtol=1e-13, maxiter=most)
    if failed and not np.abs(matrix @ x - b).max() <= 1e-9 * np.abs(b).max():
        raise PrecisionError
    return np.asarray(x)
