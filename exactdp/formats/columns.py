"""Long columns of few different items, so that each number, law or line is worked on once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactdp.model.arrays import Coded, Indices, Mask, used_only
from exactdp.support.errors import InputError

T = TypeVar("T")
U = TypeVar("U")
Blame: TypeAlias = Callable[[int, InputError], InputError]  # Says where an item's error lies.


class Column(Coded[T]):
    def take(self, places: Indices | Mask) -> "Column[T]":
        """These items. All that drop out leave the table."""
        return Column(*used_only(self.table, self.codes[places]))

    def map(self, function: Callable[[T], U], blame: Blame | None = None) -> "Column[U]":
        results: list[U] = []
        try:
            results.extend(map(function, self.table))
        except InputError as error:
            first = int(np.argmax(self.codes == len(results)))
            raise (blame(first, error) if blame else error) from None
        return Column(results, self.codes)

    def array(self, function: Callable[[T], Any], dtype: type) -> NDArray[Any]:
        """The function of each item."""
        return np.fromiter(map(function, self.table), dtype, len(self.table))[self.codes]

    def distinct(self, key: Callable[[T], Hashable]) -> "Column[T]":
        """With one code for all the values that have the same key."""
        keys = column([*map(key, self.table)])
        one_each = dict(zip(keys.codes.tolist(), self.table, strict=True))
        return Column([*one_each.values()], keys.codes[self.codes])

    def paired(self, other: "Column[U]") -> "Column[tuple[T, U]]":
        width = len(other.table)
        pairs = column(self.codes.astype(np.int64) * width + other.codes)
        return pairs.map(lambda n: (self.table[n // width], other.table[n % width]))


def column(items: Sequence[Any] | NDArray[Any]) -> Column[Any]:
    """The values of a list come in the order of their first use."""
    if isinstance(items, np.ndarray):
        values, codes = np.unique(items, return_inverse=True)
        # A Python float would forget that it had single precision.
        is_short = values.dtype in (np.float32, np.float16)
        return Column([*values] if is_short else values.tolist(), codes)
    code = dict(zip(dict.fromkeys(items), count()))
    return Column([*code], np.fromiter(map(code.__getitem__, items), np.intp, len(items)))


def bounds(lengths: Iterable[int] | Indices) -> Indices:
    """Where each of these runs begins, and where the last ends."""
    sizes = lengths if isinstance(lengths, np.ndarray) else np.fromiter(lengths, np.intp)
    return np.concatenate([[0], sizes.cumsum()])
