"""One turn of backward induction, as a map F on the values of all the turns' positions.

    F(x)(node) = best over edges, or their mean, of   reward + F(x)(phase)
                                                 or   reward + discount * x(turn)

With n turns left the values are F^n(end values). F is monotone, never widens the greatest distance
between two vectors, and is convex (concave when minimising).

Values are integers, counted in parts of which `unit` make 1. Divisions round down, by less than
`rounding` parts a turn in all.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from exactdp.exact.stages import Batch, Planner
from exactdp.model.arrays import Indices, Objects
from exactdp.model.graph import START
from exactdp.model.problem import Problem

SHORT = 600  # Effort is counted in operations on integers of this many bits.
_CALL = 40  # Calling NumPy for a batch costs about as much as this many edges.


class BellmanOperator:
    """A table holds this turn's value for each node, and then the next turn's, discounted."""

    def __init__(self, problem: Problem) -> None:
        self.problem, graph = problem, problem.graph
        self.turn_nodes = np.flatnonzero(graph.is_turn)
        self.rewards = graph.reward_table[0]
        planner = Planner(graph)
        self.batches = self._batches(planner, np.arange(graph.opening, len(graph)))
        self.opening = self._batches(planner, np.arange(START, graph.opening))
        self.rounding = 2 * len(self.batches + self.opening) + 1
        self.cost = len(graph.target) + len(self.turn_nodes) + _CALL * (len(self.batches) + 1)
        self._paid = lru_cache(1)(self._paid_in_parts)

    def end_values(self, unit: int) -> Objects:
        paid = (self.problem.end_values.get(node, 0) for node in self.turn_nodes.tolist())
        return np.array([v.numerator * unit // v.denominator for v in paid], dtype=object)

    def __call__(self, x: Objects, unit: int, turns: int = 1) -> Objects:
        for _ in range(turns):
            x = self._table(x, unit)[self.turn_nodes]
        return x

    def exact_induction(self, effort: int) -> Iterator[tuple[Objects, int]]:
        """The values with 0, 1, ... turns left, each in a unit that leaves a turn unrounded."""
        divisors = (math.lcm(*batch.totals) for batch in self.batches + self.opening)
        growth = self.problem.discount.denominator * math.prod(divisors)
        amounts = [*self.rewards, *self.problem.end_values.values()]
        unit = growth * math.lcm(*(amount.denominator for amount in amounts))
        x = self.end_values(unit)
        while effort > 0:
            yield x, unit
            x, unit = self(x, unit) * growth, unit * growth
            effort -= self.cost * (1 + unit.bit_length() // SHORT)

    def at_start(self, x: Objects, unit: int) -> int:
        """The value of the start, from the values on entering the first turn."""
        return int(self._fill(self.opening, x, unit)[START] if self.opening else x[0])

    def slopes(self, x: Objects, unit: int, later: Objects) -> Objects:
        """`later` times the discounted transition matrix of a strategy that is best at `x`."""
        table, rows = self._table(x, unit), self._blank(self._discounted(later))
        for batch in self.batches:
            if batch.totals:
                rows[batch.nodes] = _means(batch, rows[batch.targets])
            else:
                best = np.flatnonzero(self._regrets(batch, table, unit) == 0)
                rows[batch.nodes] = rows[batch.targets[best[best.searchsorted(batch.starts)]]]
        return rows[self.turn_nodes]

    def regrets(self, x: Objects, unit: int) -> Iterator[tuple[Batch, Objects]]:
        """For each batch of decisions, how far each edge falls short of the best."""
        for batches, later in ((self.batches, self._discounted(x)), (self.opening, x)):
            table = self._fill(batches, later, unit)
            for batch in batches:
                if not batch.totals:
                    yield batch, self._regrets(batch, table, unit)

    def _regrets(self, batch: Batch, table: Objects, unit: int) -> Objects:
        best = table[batch.nodes][batch.owner]
        regrets: Objects = np.abs(best - self._edge_values(batch, table, unit))
        return regrets

    def _table(self, x: Objects, unit: int) -> Objects:
        return self._fill(self.batches, self._discounted(x), unit)

    def _edge_values(self, batch: Batch, table: Objects, unit: int) -> Objects:
        q: Objects = table[batch.targets]
        if any(batch.rewards):
            q += self._paid(unit)[batch.edges]
        return q

    def _paid_in_parts(self, unit: int) -> Objects:
        """Each edge's reward."""
        parts = [r.numerator * unit // r.denominator for r in self.rewards]
        return np.array(parts, dtype=object)[self.problem.graph.reward_table[1]]

    def _discounted(self, x: Objects) -> Objects:
        p, q = self.problem.discount.as_integer_ratio()
        return x if p == q else x * p // q

    def _blank(self, later: Objects) -> Objects:
        now = np.zeros((len(self.problem.graph), *later.shape[1:]), dtype=object)
        return np.concatenate([now, later])

    def _fill(self, batches: list[Batch], later: Objects, unit: int) -> Objects:
        table = self._blank(later)
        best = (np.minimum if self.problem.minimize else np.maximum).reduceat
        for batch in batches:
            q = self._edge_values(batch, table, unit)
            table[batch.nodes] = _means(batch, q) if batch.totals else best(q, batch.starts)
        return table

    def _batches(self, planner: Planner, nodes: Indices) -> list[Batch]:
        """In the order of work, with places in the table as their targets."""
        graph = self.problem.graph
        place = np.arange(len(graph))
        place[self.turn_nodes] = len(graph) + np.arange(len(self.turn_nodes))
        return [
            replace(batch, targets=place[batch.targets])
            for stage in planner.stages(nodes[graph.degree[nodes] > 0])
            for batch in stage.batches
        ]


def _means(batch: Batch, q: Objects) -> Objects:
    """Each lottery's mean, rounded down. `q` has a number or a row of numbers for each edge."""
    weighted = q.T if batch.weights is None else q.T * batch.weights
    totals = np.array(batch.totals, dtype=object)[batch.total_of]
    means: Objects = np.add.reduceat(weighted, batch.starts, axis=-1) // totals
    return means.T
