"""One strongly connected part of the graph, as a textbook component of states and actions.

An action is worth  (constant / scale + sum of weights[j] * V(j) - turns * gain) / total.

The states are the turns, the decisions, and the phases that several edges share. Any other phase
is written into the one action that leads to it, so it is no unknown.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np

from exactdp.exact.infinite.reach import NO_EDGE, components
from exactdp.exact.ratios import ZERO, Ratio, add
from exactdp.model.arrays import Mask, runs
from exactdp.model.graph import Graph
from exactdp.model.problem import Problem
from exactdp.support.numbers import Exact

Pay: TypeAlias = Callable[[int], Ratio]  # What an edge pays a player who maximises.
Policy: TypeAlias = list[int]  # For each state, one of its actions.
_INLINE = -1  # In place of a state's number, for a phase that is written into an action.


def rewards_of(problem: Problem) -> Pay:
    """Minimising is maximising with the signs of the rewards turned."""
    rewards, sign = problem.graph.rewards, -1 if problem.minimize else 1
    return lambda edge: (sign * rewards[edge].numerator, rewards[edge].denominator)


def signed(problem: Problem, ratio: Ratio) -> Fraction:
    """A value of the player who maximises, in the problem's own sign."""
    return Fraction(-ratio[0] if problem.minimize else ratio[0], ratio[1])


class Action(NamedTuple):
    edge: int  # NO_EDGE for stopping.
    total: int
    weights: dict[int, int]
    turns: int
    leaves: bool  # Whether it may take play out of the component.
    constant: int


@dataclass
class Component:
    nodes: list[int]  # By state.
    is_turn: list[bool]
    actions: list[list[Action]]
    scale: int

    def __len__(self) -> int:
        return len(self.nodes)

    def played(self, policy: Policy) -> list[Action]:
        return [actions[i] for actions, i in zip(self.actions, policy, strict=True)]

    def edges(self, policy: Policy) -> list[int]:
        return [action.edge for action in self.played(policy)]


class SubMDP:
    """The allowed edges of a graph, with what they pay and how they are discounted."""

    def __init__(self, graph: Graph, allowed: Mask, pay: Pay, discount: Exact = 1) -> None:
        self.graph, self.allowed, self.pay = graph, allowed, pay
        self.discount = discount.as_integer_ratio()
        self.label = components(graph, allowed)
        is_shared = np.bincount(graph.target[allowed], minlength=len(graph)) > 1
        self.is_state: Mask = graph.is_turn | graph.is_decision | is_shared

    def parts(self) -> Iterator[list[int]]:
        """The nodes that have edges, by component. Each part leads only to those before it."""
        nodes = np.unique(self.graph.source[self.allowed])
        nodes = nodes[np.argsort(self.label[nodes], kind="stable")]
        listed = nodes.tolist()
        return (listed[start:stop] for start, stop in runs(self.label[nodes]))

    def options(self, node: int) -> list[range]:
        """The edges of each action that is allowed. A lottery is one action."""
        edges = self.graph.edges(node)
        if self.graph.odds[node]:
            return [edges]
        return [range(edge, edge + 1) for edge in edges if self.allowed.item(edge)]

    def component(
        self,
        part: list[int],
        outside: Callable[[int], Ratio] = lambda node: ZERO,
        stops: Mapping[int, Ratio] = {},
    ) -> Component:
        """`outside` values the nodes that the part leads to. At `stops`, one may stop for a sum."""
        nodes = [node for node in part if self.is_state.item(node)]
        state = dict.fromkeys(part, _INLINE) | {node: i for i, node in enumerate(nodes)}
        drafts = [
            [self._draft(node, edges, state, outside) for edges in self.options(node)]
            + ([((NO_EDGE, 1, {}, 0, True), stops[node])] if node in stops else [])
            for node in nodes
        ]
        bottoms = {bottom for row in drafts for _, (_, bottom) in row}
        scale = math.lcm(*bottoms)
        times = {bottom: scale // bottom for bottom in bottoms}
        actions = [
            [Action(*fields, top * times[bottom]) for fields, (top, bottom) in row]
            for row in drafts
        ]
        return Component(nodes, self.graph.is_turn[nodes].tolist(), actions, scale)

    def _draft(
        self, node: int, edges: range, state: dict[int, int], outside: Callable[[int], Ratio]
    ) -> tuple[tuple[int, int, dict[int, int], int, bool], Ratio]:
        """An action's other fields, and its constant, which is a ratio until the scale is known."""
        graph, pay, (p, q) = self.graph, self.pay, self.discount
        target, ticks = graph.target.data, graph.ticks.data
        # The action's own edges, then those of each phase written into it. An edge of such a fork
        # is taken with probability share * weight / whole.
        odds = graph.odds[node] or (1,)
        forks = [(edges, odds, 1, sum(odds))]
        for branches, odds, share, whole in forks:
            for edge, weight in zip(branches, odds, strict=True):
                if state.get(phase := target[edge]) == _INLINE:
                    inner = graph.odds[phase] or (1,)
                    forks.append((graph.edges(phase), inner, share * weight, whole * sum(inner)))
        total = math.lcm(*[fork[-1] for fork in forks])
        weights: dict[int, int] = {}
        constant, turns, leaves = ZERO, 0, False
        for branches, odds, share, whole in forks:
            share *= total // whole
            for edge, weight in zip(branches, odds, strict=True):
                mass, (top, bottom), j = share * weight, pay(edge), state.get(target[edge])
                if top:
                    constant = add(constant, (top * mass * q, bottom))
                turns += mass * q * ticks[edge]
                mass *= p if ticks[edge] else q
                if j is None:
                    top, bottom = outside(target[edge])
                    constant, leaves = add(constant, (top * mass, bottom)), True
                elif j != _INLINE and mass:
                    weights[j] = weights.get(j, 0) + mass
        return (edges.start, total * q, weights, turns, leaves or p < q), constant
