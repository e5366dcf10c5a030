"""The equations of a Markov chain: a graph without decisions, in which a step is one turn.

    the law of a turn     law[t + 1] = law[t] P
    hitting a goal        h = P h,   m = 1 + P m,   s = 2 m - 1 + P s
    a stationary law      pi = pi P

Here h is the chance of getting there, and m and s are the means of the time and of its square.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from exactdp.exact.backward import ZERO, Ratio
from exactdp.exact.infinite.component import Form, SubMDP, substituted
from exactdp.exact.infinite.shortest_path import ShortestPath
from exactdp.exact.visits import balance
from exactdp.model import reach
from exactdp.model.arrays import Coded, Indices, Mask
from exactdp.model.graph import END, GOAL, NO_EDGE, Graph
from exactdp.support.errors import ModelError

MAX_LAW_DIGITS = 1_000_000_000  # In all the shares of one recurrent class.
Rows = dict[int, Form]  # For a node, the law of the turn that follows: its node, END or GOAL.


def transitions(graph: Graph, is_goal: Mask) -> Rows:
    """The rows of the turns and of the opening's phases. An edge into a goal leads to GOAL."""
    target = np.where(is_goal[graph.target], GOAL, graph.target).data
    phases: Rows = {}
    rows: Rows = {}
    for node in np.lexsort((graph.depth, graph.is_turn)).tolist():
        weights: dict[int, int] = {}
        for edge, weight in zip(graph.edges(node), graph.odds[node], strict=False):
            weights[target[edge]] = weights.get(target[edge], 0) + weight
        if node != END:
            row = substituted(Form(sum(weights.values()) or 1, weights or {END: 1}), phases)
            (rows if graph.is_turn[node] else phases)[node] = _reduced(row)
    return rows | {node: row for node, row in phases.items() if node < graph.opening}


def _reduced(row: Form) -> Form:
    if (shared := math.gcd(*row.weights.values())) == 1:
        return row
    return Form(row.total // shared, {j: weight // shared for j, weight in row.weights.items()})


def stationary_odds(rows: Rows, members: list[int]) -> list[int]:
    """Whole numbers in proportion to the stationary law of a recurrent class.

    They are the visits to each state between two visits to the first.
    """
    first, *others = members
    total, leaving = rows[first]
    inner, inflow = {x: rows[x] for x in others}, [leaving.get(x, 0) for x in others]
    digits = sum(math.log10(rows[x].total) for x in members)  # Bounds those of the denominator.
    try:
        counts, denominator = balance(inner, inflow, digits * len(members) > MAX_LAW_DIGITS)
    except OverflowError:
        raise ModelError(
            f"The stationary law is too long to work out: each of {len(members):,} states may "
            f"need {digits:,.0f} digits, and the limit is {MAX_LAW_DIGITS:,} in all.",
            "Use fewer states or shorter probabilities, or ask for law_at(t).",
        ) from None
    return [total * denominator, *counts]


def period(rows: Rows, members: list[int]) -> int | None:
    """The gcd of the lengths of the loops of a class. None if play never comes back."""
    inside, distance, gcd = set(members), {members[0]: 0}, 0
    for node in (queue := members[:1]):
        for target in rows[node].weights.keys() & inside:
            if target in distance:
                gcd = math.gcd(gcd, distance[node] + 1 - distance[target])
            else:
                distance[target] = distance[node] + 1
                queue.append(target)
    return gcd or None


class FirstPassage:
    """For every node, the chance and the time of next entering a goal."""

    def __init__(self, graph: Graph, is_goal: Mask) -> None:
        self.is_goal, self._arrives = is_goal, is_goal[graph.target]
        self._graph = replace(graph, target=np.where(self._arrives, END, graph.target))
        self.may_arrive = reach.may_reach(self._graph, reach.sources(graph, self._arrives))
        astray = reach.routes(self._graph, ~self._arrives, ~self.may_arrive)
        self.is_sure: Mask = self.may_arrive & (astray == NO_EDGE)

    @cached_property
    def chances(self) -> ShortestPath:
        return self._totals(self.may_arrive, [ZERO, (1, 1)], self._arrives.astype(np.int8))

    @cached_property
    def means(self) -> ShortestPath:
        """The mean time from each node at which arrival is sure. Each turn pays 1."""
        leaves_turn = self._graph.is_turn[self._graph.source]
        return self._totals(self.is_sure, [ZERO, (1, 1)], leaves_turn.astype(np.int8))

    @cached_property
    def squares(self) -> ShortestPath:
        """The means of the time squared: n² is the sum of 2k - 1, as k turns are left."""
        pay = [ZERO] * len(self._graph)
        for node in np.flatnonzero(self.is_sure & self._graph.is_turn).tolist():
            top, bottom = self.means.ratio(node)
            pay[node] = 2 * top - bottom, bottom
        return self._totals(self.is_sure, pay, self._graph.source)

    def is_bounded(self, start: int) -> bool:
        """Whether play from the start that arrives does so within a fixed number of turns."""
        graph = self._graph
        loops = reach.sources(graph, graph.in_loop) & self.may_arrive
        return start == GOAL or not reach.may_reach(graph, loops)[start]

    def _totals(self, nodes: Mask, amounts: list[Ratio], by_edge: Indices) -> ShortestPath:
        graph = self._graph
        return ShortestPath(SubMDP(graph, nodes[graph.source], Coded(amounts, by_edge)))
