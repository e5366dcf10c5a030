"""Millions of games at random, in which each edge taken is credited with the rewards from there on.

Games advance together in batches. All draws are made in integers from the bit generator's raw
stream, which NumPy keeps the same in every version, so a seed gives the same games everywhere.
"""

import numpy as np

from exactdp.check.sampling import alias_slots
from exactdp.model.arrays import Indices, Mask
from exactdp.model.graph import END, START, Graph
from exactdp.studies.shut_the_box.significance import Samples
from exactdp.support.progress import progress

_BATCH = 1 << 14  # Small enough for a batch's arrays to stay in the processor's cache.
_BITS = 32
_SURE = 1 << _BITS


class RandomPlay:
    """Plays a game without loops or discount, picking evenly among the actions still allowed."""

    def __init__(self, graph: Graph, seed: int) -> None:
        self.graph = graph
        self.credit = Samples(*np.zeros((3, len(graph.target))))
        self._bits = np.random.PCG64(seed)
        slots = [
            (int(share * _SURE), alias - slot)
            for node, degree in enumerate(graph.degree.tolist())
            for slot, (share, alias) in enumerate(alias_slots(graph.odds[node] or (1,) * degree))
        ]
        self._keep, self._alias = np.array(slots).T
        self._rewards = np.array([graph.rewards[edge] for edge in range(len(graph.target))], float)
        self.allow(np.ones(len(graph.target), dtype=bool))

    def allow(self, allowed: Mask) -> None:
        """From now on, take only these edges. All the edges of chance must be among them."""
        graph = self.graph
        edges = np.flatnonzero(allowed)
        self._count = np.bincount(graph.source[allowed], minlength=len(graph))
        self._begin = self._count.cumsum() - self._count
        self._keep_below = self._keep[allowed]
        self._sides = np.column_stack([edges, edges + self._alias[allowed]]).ravel()
        # Where there is one way on, nothing is drawn or credited: games pass straight through.
        self._lands, self._pays = graph.target.astype(np.intp), self._rewards.copy()
        while len(passing := np.flatnonzero(self._count[self._lands] == 1)):
            only = edges[self._begin[self._lands[passing]]]
            self._pays[passing] += self._pays[only]
            self._lands[passing] = self._lands[only]

    def from_start(self, games: int) -> None:
        """Play this many whole games."""
        for done in progress(range(0, games, _BATCH), "Playing at random", "batches"):
            self._finish(self._draw(np.full(min(_BATCH, games - done), START)))

    def from_edges(self, edges: Indices, games: Indices) -> None:
        """For each edge, play that many games which begin with it."""
        ends, total = games.cumsum(), int(games.sum())
        for done in progress(range(0, total, _BATCH), "Topping up", "batches"):
            numbers = np.arange(done, min(done + _BATCH, total))
            self._finish(edges[ends.searchsorted(numbers, side="right")])

    def _finish(self, edges: Indices) -> None:
        """Play out the games that have just taken these edges, then credit every step of each."""
        steps = []
        while len(edges):
            nodes = self._lands.take(edges)
            going_on = np.flatnonzero(nodes != END)
            steps.append((edges, going_on))
            edges = self._draw(nodes.take(going_on))
        # Most random games are lost, so only the results other than 0 are carried back.
        paid, later = np.zeros(0, dtype=np.intp), np.zeros(0)
        for edges, going_on in reversed(steps):
            results = self._pays.take(edges)
            results[going_on.take(paid)] += later
            paid = np.flatnonzero(results != 0)
            later, paying = results.take(paid), edges.take(paid)
            np.add.at(self.credit.size, edges, 1.0)
            np.add.at(self.credit.total, paying, later)
            np.add.at(self.credit.squares, paying, later * later)

    def _draw(self, nodes: Indices) -> Indices:
        """By the alias method: a product's high bits pick a slot, and its low bits a side."""
        raw = self._bits.random_raw((len(nodes) + 1) // 2).astype("<u8", copy=False)
        scaled = raw.view("<u4")[: len(nodes)] * self._count.take(nodes)
        slot = self._begin.take(nodes) + (scaled >> _BITS)
        is_alias = (scaled & _SURE - 1) >= self._keep_below.take(slot)
        edges: Indices = self._sides.take(2 * slot + is_alias)
        return edges
