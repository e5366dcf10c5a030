"""A matrix of long integers times a vector, exactly, in machine integers: long multiplication.

It halves the time of models with long probabilities and long rows, such as Jack's car rental.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from exactdp.model.arrays import Indices, Objects

_BYTES = 3
_BITS = 8 * _BYTES
DIGIT_BITS = 2 * _BITS  # Of the vector.
_LONGEST_ROW = 2**12  # So that a row's products, of two limbs each, sum to less than 2**62.


class Limbs:
    """The matrix is the sum over k of  `parts[k] * 2**(24 k)`, and the parts are stacked."""

    def __init__(self, entries: Objects, columns: Indices, first: Indices, count: int) -> None:
        from scipy.sparse import csr_array, vstack

        sizes, signs = np.abs(entries), np.sign(entries).astype(np.int64)
        limbs = (signs * (sizes >> _BITS * k & 2**_BITS - 1).astype(np.int64) for k in range(count))
        self.size = len(first) - 1
        self.parts = vstack(
            [csr_array((x, columns, first), (self.size,) * 2) for x in limbs], "csr"
        )
        self.parts.eliminate_zeros()

    @classmethod
    def if_quicker(
        cls, entries: Objects, columns: Indices, first: Indices, bits: int
    ) -> "Limbs | None":
        """Python's own integers do as well on short rows, and on very long entries."""
        lengths, count = np.diff(first), bits // _BITS + 1
        is_quicker = len(entries) > 100 * count and lengths.mean() > 4 and count < 50
        return (
            cls(entries, columns, first, count)
            if is_quicker and lengths.max() <= _LONGEST_ROW
            else None
        )

    def times(self, x: Indices) -> Objects:
        low = (self.parts @ (x & 2**_BITS - 1)).reshape(-1, self.size)
        high = (self.parts @ (x >> _BITS)).reshape(-1, self.size)
        limbs = np.zeros((len(low) + 3, self.size), np.int64)  # Two more take the carries.
        limbs[:-3] = low
        limbs[1:-2] += high
        return np.array(carried(limbs, _BYTES), dtype=object)


def carried(limbs: NDArray[np.int64], width: int) -> list[int]:
    """For each column, the sum of  limbs[k] * 256**(width k).  The limbs are overwritten.

    The last limb must have room for the sign, which it keeps as in two's complement.
    """
    for low, high in pairwise(limbs):
        high += low >> 8 * width
    digits = np.ascontiguousarray(limbs.T, "<u4").view(np.uint8).reshape(-1, len(limbs), 4)
    rows = digits[:, :, :width].reshape(len(digits), -1).view(f"V{width * len(limbs)}")
    return [int.from_bytes(row, "little", signed=True) for row in rows.ravel().tolist()]
