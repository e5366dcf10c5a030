"""Backward induction on bounds, for play that stops within a fixed number of turns.

    V[T](x) = final(x)
    V[t](x) = largest, or sum, over edges of   reward ± weight * V[t](phase)
                                          or   reward ± weight * V[t+1](turn)

The sign is minus where play is handed over, and the two bounds then change places. Each step keeps
the exact value between its bounds, as `rounding` shows.
"""

import math
from collections.abc import Iterator

import numpy as np

from exactdp.check.rounding import HIGH, HUGE, LOW, Floats, Rounded
from exactdp.model.arrays import Indices, runs
from exactdp.model.graph import END, START
from exactdp.support.progress import progress


def bounds_in_one_pass(rounded: Rounded) -> tuple[float, float]:
    """Bounds at the start, where no node comes twice and none needs to be told the time."""
    graph = rounded.graph
    if graph.levels is None:
        return _node_by_node(rounded)
    height = np.zeros(len(graph), dtype=np.intp)
    for number, level in enumerate(reversed(graph.levels)):
        height[level] = number
    return _finish(rounded, rounded.end.copy(), np.flatnonzero(graph.degree), height)


def _node_by_node(rounded: Rounded) -> tuple[float, float]:
    """A long, narrow game leaves arrays nothing to do at once. This bounds V and -V from above."""
    graph, slack, weight = rounded.graph, rounded.slack, rounded.weight.data
    first, target = graph.first.data, graph.target.data
    adds, flips = rounded.adds.data, graph.flips.data
    high, minus_low = rounded.end[HIGH].tolist(), (-rounded.end[LOW]).tolist()
    sides = (
        (high, minus_low, rounded.reward[HIGH].data, max),
        (minus_low, high, (-rounded.reward[LOW]).data, min),
    )
    for node in progress(graph.from_the_end().data, "Checking in floats", "positions"):
        for value, opposite, reward, best in sides:
            terms = [
                reward[edge] + weight[edge] * (opposite if flips[edge] else value)[target[edge]]
                for edge in range(first[node], first[node + 1])
            ]
            bound = sum(terms) if adds[node] else best(terms)
            if abs(bound) > HUGE:
                bound = math.inf if bound > 0 else -HUGE
            value[node] = bound + slack * abs(bound)
    return -minus_low[START], high[START]


def bounds_by_turn(rounded: Rounded, turns: int) -> tuple[float, float]:
    """Bounds at the start, by arrays.

    Turn t takes the nodes that play can reach by then, which come first in the graph. Some cannot
    be reached in that very turn, but then no value that counts is made from theirs.
    """
    graph, values = rounded.graph, rounded.end.copy()
    played = np.flatnonzero(graph.degree)
    in_turn = played[played >= graph.opening]
    phases = list(_blocks(rounded, in_turn[~graph.is_turn[in_turn]], graph.depth))
    # The turns' own nodes read the values of the next turn, so none is stored until all are done.
    entries = list(_blocks(rounded, in_turn[graph.is_turn[in_turn]], np.zeros_like(graph.depth)))
    for t in progress(range(turns - 1, -1, -1), "Checking in floats", "turns"):
        for block in phases:
            block.store(values, block.back_up(values, t))
        for block, bounds in [(block, block.back_up(values, t)) for block in entries]:
            block.store(values, bounds)
    return _finish(rounded, values, played[played < graph.opening], graph.depth)


def _finish(
    rounded: Rounded, values: Floats, nodes: Indices, level: Indices
) -> tuple[float, float]:
    """Back up each of `nodes` once, and give the bounds at the start."""
    for block in _blocks(rounded, nodes, level):
        block.store(values, block.back_up(values, block.first_turn[-1]))
    return values.item(LOW, START), values.item(HIGH, START)


class _Block:
    """Nodes of one kind, as a table with a column for each node and a row for each edge."""

    def __init__(self, rounded: Rounded, nodes: Indices) -> None:
        graph = rounded.graph
        self.rounded, self.nodes, self.first_turn = rounded, nodes, graph.first_turn[nodes]
        degree = graph.degree[nodes]
        row = np.arange(degree.max())[:, None]
        # Short columns are filled with a copy of their last action, or with a term of 0.
        edges = graph.first[nodes] + np.minimum(row, degree - 1)
        adds = rounded.adds[nodes[0]]
        counts = (row < degree) | ~adds
        self.target = np.where(counts, graph.target[edges], END).astype(np.intp)
        self.weight = np.where(counts, rounded.weight[edges], 0)
        self.reward = np.where(counts, rounded.reward.take(edges, axis=1), 0)
        self.flips = counts & graph.flips[edges] if graph.flips[edges].any() else None
        self.combine = np.add.reduce if adds else np.maximum.reduce

    def back_up(self, values: Floats, t: int) -> Floats:
        count = self.first_turn.searchsorted(self.first_turn.dtype.type(t), "right")
        terms = values.take(self.target[:, :count], axis=1)
        if self.flips is not None:
            terms = np.where(self.flips[:, :count], -terms[::-1], terms)
        terms *= self.weight[:, :count]
        terms += self.reward[:, :, :count]
        return self.rounded.widened(self.combine(terms, axis=1))

    def store(self, values: Floats, bounds: Floats) -> None:
        nodes = self.nodes[: bounds.shape[1]]
        values[LOW][nodes], values[HIGH][nodes] = bounds


def _blocks(rounded: Rounded, nodes: Indices, level: Indices) -> Iterator[_Block]:
    """From the lowest level up. The degrees in a block are within a factor of two."""
    size_class = np.frexp(rounded.graph.degree[nodes] - 1)[1]
    label = (level[nodes] * 2 + rounded.adds[nodes]) * 64 + size_class
    order = np.argsort(label, kind="stable")
    for start, stop in runs(label[order]):
        yield _Block(rounded, nodes[order[start:stop]])
