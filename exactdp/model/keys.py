"""The positions of a graph, stored end to end: a tuple for each would double the memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from exactdp.model.arrays import Indices
from exactdp.model.position import Key


@dataclass(frozen=True, eq=False)
class Keys:
    """A node's rule is `items[start[node]]`, and its arguments follow. The first is END's None."""

    items: list[Any]
    start: Indices

    def __getitem__(self, node: int) -> Key:
        start = self.start.item(node)
        return tuple(self.items[start : start + 1 + len(self.items[start].fields)])

    def __len__(self) -> int:
        return len(self.start)

    def between(self, first: int, stop: int) -> Iterator[Key]:
        items = self.items
        return (tuple(items[i : i + 1 + len(items[i].fields)]) for i in self.start[first:stop].data)

    def rules(self) -> Iterator[Any]:
        """Each node's rule, and None for END."""
        return map(self.items.__getitem__, self.start.data)

    def take(self, nodes: Indices) -> "Keys":
        return Keys(self.items, self.start[nodes])
