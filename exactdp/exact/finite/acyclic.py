"""Backward induction where no position can come twice: one pass, from the endings to the start.

    V(x) = best over edges, or their mean, of   reward + discount**ticks * V(target)

Each value is a pair of integers, so denominators may differ freely from one position to the next.
A pair is reduced once for each lottery, which is several times faster than Fractions, which are
reduced at every step.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from math import gcd

import numpy as np

from exactdp.exact.ratios import add
from exactdp.exact.values import Values
from exactdp.model.graph import END
from exactdp.model.problem import Problem
from exactdp.support.progress import progress

_CACHED_VALUES = 50_000


class Acyclic(Values):
    """Needs a graph without loops; with a horizon, one in which each node tells the time."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        graph = problem.graph
        self.top, self.bottom = [0] * len(graph), [1] * len(graph)
        for node, value in problem.end_values.items():
            self.top[node], self.bottom[node] = value.as_integer_ratio()
        self._fraction = lru_cache(_CACHED_VALUES)(Fraction)
        order = np.argsort(graph.component)
        order = order[graph.degree[order] > 0]
        self._back_up(progress(order.data, "Solving", "positions"))

    def value(self, node: int, t: int) -> Fraction:
        return self._fraction(self.top[node], self.bottom[node])

    def covers(self, node: int, t: int) -> bool:
        return self.problem.turns is None or node == END or self.problem.graph.first_turn[node] == t

    def _back_up(self, nodes: Iterable[int]) -> None:
        graph, top, bottom = self.problem.graph, self.top, self.bottom
        first, target, ticks = graph.first.data, graph.target.data, graph.ticks.data
        rewards, all_odds, minimize = graph.rewards, graph.odds, self.problem.minimize
        p, q = self.problem.discount.as_integer_ratio()
        for node in nodes:
            odds, start = all_odds[node], first[node]
            a, b = 0, 1  # The best or the weighted sum so far, a/b.
            for edge in range(start, first[node + 1]):
                after = target[edge]
                c, d = top[after], bottom[after]  # This edge's value, c/d.
                if p != q and ticks[edge]:
                    c, d = c * p, d * q
                if reward := rewards[edge]:
                    if type(reward) is int:
                        c += reward * d
                    else:
                        c, d = add((c, d), reward.as_integer_ratio())
                if not odds:
                    if edge == start or (c * b < a * d if minimize else c * b > a * d):
                        a, b = c, d
                elif c:
                    shared = gcd(b, d)
                    a = a * (d // shared) + odds[edge - start] * c * (b // shared)
                    b *= d // shared
            if odds and odds != (1,):
                b *= sum(odds)
                shared = gcd(a, b)
                a, b = a // shared, b // shared
            top[node], bottom[node] = a, b
