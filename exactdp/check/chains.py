"""Checking the answers about a Markov chain, by putting them into their equations.

Probability is moved edge by edge along the graph, with no transition matrix and no solver. The
arithmetic is modulo a prime of 128 bits. So a check costs far less than its answer and can always
run, and a wrong answer passes only if that prime divides its error.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from operator import mul

import numpy as np

from exactdp.model.arrays import Mask
from exactdp.model.graph import END, GOAL, START, Graph
from exactdp.support.errors import CheckError

PRIME = 0x9E3779B97F4A7C15F39CC0605CEDC839

Masses = Mapping[int, int]  # By node, END or GOAL.
_Edges = tuple[int, tuple[int, ...], list[int]]  # Of a node: 1 / sum(odds), the odds, the targets.


def residue(top: int, bottom: int) -> int:
    """The fraction top / bottom, modulo the prime."""
    return top % PRIME * _inverse(bottom) % PRIME


@lru_cache(128)  # Answers share a few denominators.
def _inverse(number: int) -> int:
    return pow(number, -1, PRIME)


class Flow:
    """Moves probability through a chain. What enters a goal stays at GOAL."""

    def __init__(self, graph: Graph, is_goal: Mask) -> None:
        self.graph = graph
        target = np.where(is_goal[graph.target], GOAL, graph.target).tolist()
        self._edges: dict[int, _Edges] = {END: (1, (1,), [END]), GOAL: (1, (1,), [GOAL])}
        for node, (start, stop) in enumerate(pairwise(graph.first[START:].tolist()), START):
            odds = graph.odds[node] or (1,)  # With no edge, play ends.
            self._edges[node] = _inverse(sum(odds)), odds, target[start:stop] or [END]
        self._phases = set(np.flatnonzero(~graph.is_turn).tolist()) - {END}

    def after_turn(self, masses: Masses) -> dict[int, int]:
        """Where these masses are when the next turn begins."""
        arrived: dict[int, int] = {}
        while masses:
            moved, masses = self._after_edge(masses), {}
            for node, mass in moved.items():
                into = masses if node in self._phases else arrived
                into[node] = (into.get(node, 0) + mass) % PRIME
        return arrived

    def _after_edge(self, masses: Masses) -> defaultdict[int, int]:
        moved: defaultdict[int, int] = defaultdict(int)
        for node, mass in masses.items():
            unit, odds, targets = self._edges[node]
            share = mass * unit
            for weight, target in zip(odds, targets, strict=True):
                moved[target] += share * weight
        return moved

    def check_law(self, what: str, odds: Mapping[int, int], total: int, masses: Masses) -> None:
        """A law, as odds over their total, must equal masses that were moved here."""
        _require({node: residue(weight, total) for node, weight in odds.items()} == masses, what)

    def check_stationary(self, odds: Mapping[int, int]) -> None:
        """pi = pi P."""
        masses = {node: weight % PRIME for node, weight in odds.items()}
        _require(self.after_turn(masses) == masses, "A stationary law")

    def check_totals(
        self,
        what: str,
        nodes: Iterable[int],
        value: Callable[[int], int],
        pay: Callable[[int], int],
        at_goal: int = 0,
    ) -> None:
        """value = pay + P value, at each of the nodes."""
        values = {node: value(node) for node in nodes}
        known = values | {GOAL: at_goal, END: 0}

        def later(node: int) -> int | None:
            """The mean value one edge on. None if an edge leads where there is no value."""
            unit, odds, targets = self._edges[node]
            try:
                return unit * sum(map(mul, odds, map(known.__getitem__, targets))) % PRIME
            except KeyError:
                return None

        for phase in sorted(self._phases - values.keys(), key=self.graph.depth.item):
            if (mean := later(phase)) is not None:
                known[phase] = mean
        for node, own in values.items():
            _require(later(node) == (own - pay(node)) % PRIME, what)

    def check_visits(self, start: int, visits: Sequence[Fraction | float]) -> None:
        """Each finite count of visits is 1 for the start, plus what flows in."""
        finite = {
            node: residue(count.numerator, count.denominator)
            for node, count in enumerate(visits)
            if node != END and isinstance(count, Fraction)
        }
        inflow = self._after_edge(finite)
        inflow[start] += 1
        _require(all(inflow[node] % PRIME == x for node, x in finite.items()), "A count of visits")

    def check_classes(self, classes: Sequence[tuple[list[int], bool, int | None]]) -> None:
        """Each is its turns, whether it is recurrent, and its period.

        The turns of a class must reach each other, and no loop may pass through two classes.
        """
        number = {node: i for i, (members, _, _) in enumerate(classes) for node in members}
        after = {node: [*self.after_turn({node: 1})] for node in number}
        before = defaultdict(list)
        for node, targets in after.items():
            for target in targets:
                before[target].append(node)
        exits = {}
        for i, (members, is_recurrent, period) in enumerate(classes):
            inside, moves = set(members), [(x, y) for x in members for y in after[x]]
            there, back = (_distances(members[0], links, inside) for links in (after, before))
            exits[i] = {number.get(y) for _, y in moves if y not in inside}
            _require(there.keys() == back.keys() == inside, "A class")
            _require(is_recurrent == (not exits[i]), "The kind of a class")
            detours = [1 + back[y] - back[x] for x, y in moves if y in inside]
            _require(period == (math.gcd(*detours) or None), "A period")
        try:
            TopologicalSorter(exits).prepare()
        except CycleError:
            _require(False, "A class")


def _distances(start: int, links: Mapping[int, list[int]], inside: set[int]) -> dict[int, int]:
    distance = {start: 0}
    for node in (queue := [start]):
        for other in links[node]:
            if other in inside and other not in distance:
                distance[other] = distance[node] + 1
                queue.append(other)
    return distance


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise CheckError(f"{what} fails its check. This is a fault in exactdp: please report it.")
