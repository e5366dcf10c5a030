"""The optimal total reward with no horizon, where positions can come again.

    V(x) = best over edges, or their mean, of   reward + discount**ticks * V(target)

With a discount this has one solution. Without one it may have many, or none, and the loops in which
play can stay for ever decide. For a player who maximises, a position is worth

    +inf    if play may get to a loop that gains, at no risk of being caught in one that loses;
    nothing that can be named, if it may get to one that gains, but only at that risk;
    -inf    if it cannot get to one that gains, and cannot avoid that risk;
    else    the best total of play that ends, or that stops for what staying in a loop is worth.

That last total exists if it can be had by ending, or by staying where no turn pays anything.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exactdp.exact.infinite import reach
from exactdp.exact.infinite.component import SubMDP, rewards_of, signed
from exactdp.exact.infinite.mean_payoff import MeanPayoff, left_over
from exactdp.exact.infinite.reach import NO_EDGE
from exactdp.exact.infinite.shortest_path import ShortestPath
from exactdp.exact.ratios import Ratio, sign
from exactdp.exact.values import Values
from exactdp.model.arrays import Indices, Mask
from exactdp.model.diagnosis import error_at
from exactdp.model.graph import END, Graph
from exactdp.model.problem import Problem
from exactdp.support.errors import ModelError
from exactdp.support.numbers import Value

_NAMED = 4


def solve_loops(problem: Problem) -> Values:
    return Undiscounted(problem) if problem.discount == 1 else Discounted(problem)


class Discounted(Values):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        everything = np.ones(len(problem.graph.target), dtype=bool)
        self.totals = ShortestPath(
            SubMDP(problem.graph, everything, rewards_of(problem), problem.discount)
        )

    def value(self, node: int, t: int) -> Fraction:
        return signed(self.problem, self.totals.value(node))

    def best(self, node: int, t: int) -> list[int]:
        return _actions(self.problem.graph, node, self.totals.is_best)


class Undiscounted(Values):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        graph = problem.graph
        everything = np.ones(len(graph.target), dtype=bool)
        is_end = np.arange(len(graph)) == END
        loops = _sort_loops(problem)
        self.gaining = loops.gaining
        stops, stay = left_over(graph, loops.even, loops.bias)

        # Safe: some strategy is sure never to be caught in a loop that loses.
        haven = is_end | self.gaining | reach.sources(graph, loops.even)
        to_haven = reach.sure_routes(graph, everything, haven)
        self.is_safe = haven | (to_haven != NO_EDGE)
        safe = reach.playable(graph, self.is_safe[graph.source], is_end)

        # Play may get to a loop that gains: by safe edges, or else by any.
        to_gain = reach.routes(graph, safe, self.gaining)
        self.is_infinite = self.gaining | (to_gain != NO_EDGE)
        self.may_gain = self.gaining | (reach.routes(graph, everything, self.gaining) != NO_EDGE)

        finite = safe & ~self.may_gain[graph.source]
        self.totals = ShortestPath(SubMDP(graph, finite, rewards_of(problem)), stops)
        self.settle = self._settling(is_end)
        self.is_best = np.where(
            self.is_infinite[graph.source],
            self.is_infinite[graph.target],
            self.totals.is_best | ~self.is_safe[graph.source],
        )
        # On the way to +inf, play may pass positions that have no total. It must stay safe there.
        anything = reach.any_of(graph, everything)
        self.choice = reach.first_of(loops.pump, to_gain, self.settle, stay, to_haven, anything)

    def _settling(self, is_end: Mask) -> Indices:
        """Best actions that end the game for sure, or else lead to a loop where no turn pays."""
        graph, best = self.problem.graph, self.totals.is_best
        ending = reach.sure_routes(graph, best, is_end)
        ends = is_end | (ending != NO_EDGE)
        idle = best & ~ends[graph.source]
        turns = np.flatnonzero(reach.sources(graph, idle) & graph.is_turn).tolist()
        idle &= ~np.isin(graph.source, [node for node in turns if self.totals.value(node)[0]])
        idle = reach.end_components(graph, idle)
        to_rest = reach.sure_routes(graph, best, ends | reach.sources(graph, idle))
        return reach.first_of(ending, reach.any_of(graph, idle), to_rest)

    def value(self, node: int, t: int) -> Value:
        if self.is_infinite[node]:
            return -math.inf if self.problem.minimize else math.inf
        if self.may_gain[node]:
            raise self._no_total(node, self.gaining, np.ones_like(self.is_best), _BOTH_WAYS)
        if not self.is_safe[node]:
            return math.inf if self.problem.minimize else -math.inf
        if node != END and self.settle[node] == NO_EDGE:
            graph, best = self.problem.graph, self.totals.is_best
            swinging = reach.end_components(graph, best & (self.settle == NO_EDGE)[graph.source])
            raise self._no_total(node, reach.sources(graph, swinging), best, _SWINGS)
        return signed(self.problem, self.totals.value(node))

    def best(self, node: int, t: int) -> list[int]:
        if self.settle[node] == NO_EDGE:
            self.value(node, t)  # No action is best where no total exists.
        return _actions(self.problem.graph, node, self.is_best)

    def chosen(self, node: int, t: int) -> int:
        return self.choice.item(node) - self.problem.graph.first.item(node)

    def _no_total(self, node: int, loops: Mask, allowed: Mask, cause: str) -> ModelError:
        graph = self.problem.graph
        way, entry = reach.routes(graph, allowed, loops), node
        while not loops[entry]:
            entry = graph.target.item(way[entry])
        component = reach.components(graph, allowed & loops[graph.source])
        members = np.flatnonzero((component == component[entry]) & graph.is_turn).tolist()
        names = [repr(graph.position(member)) for member in members[:_NAMED]]
        loop = ", ".join(names + ["..."] * (len(members) > _NAMED))
        return error_at(
            graph,
            node,
            f"no total exists. {cause.format(loop=loop)}",
            _REMEDY,
        )


_BOTH_WAYS = (
    "Play can reach the loop through {loop}, whose total is infinite, but only by risking another "
    "loop, whose total is infinite with the opposite sign."
)
_SWINGS = (
    "Play may stay for ever in the loop through {loop}, whose rewards average 0 but never settle, "
    "and no way out does as well."
)
_REMEDY = "Use long_run for the average reward a turn, or give a discount below 1 or a horizon."


class _Loops(NamedTuple):
    gaining: Mask  # The nodes of the end components whose best average is above 0.
    pump: Indices  # A way to gain there.
    even: Mask  # The edges with which play can stay for ever at a best average of 0.
    bias: dict[int, Ratio]  # By turn; 0 where it is missing.


def _sort_loops(problem: Problem) -> _Loops:
    """Only an end component with rewards of both signs needs equations solved."""
    graph, pay = problem.graph, rewards_of(problem)
    loops = reach.end_components(graph, np.ones(len(graph.target), dtype=bool))
    pay_sign = np.zeros(len(loops), dtype=np.int8)
    pay_sign[loops] = [sign(pay(edge)) for edge in np.flatnonzero(loops).tolist()]
    paying = reach.sources(graph, pay_sign > 0)
    hopeful = reach.touching(graph, loops, paying)
    mixed = reach.touching(graph, hopeful, reach.sources(graph, pay_sign < 0))
    never_costs = hopeful & ~mixed

    staying = MeanPayoff(graph, mixed, pay)
    gain_sign = np.zeros(len(graph), dtype=np.int8)
    gain_sign[list(staying.gain)] = [sign(gain) for gain in staying.gain.values()]
    rising = reach.touching(graph, mixed, gain_sign > 0)
    falling = reach.touching(graph, mixed, gain_sign < 0)

    pump = reach.first_of(
        reach.any_of(graph, never_costs & (pay_sign > 0)),
        reach.routes(graph, never_costs, paying),
        np.where(reach.sources(graph, rising), staying.choice, NO_EDGE),
    )
    tight = (staying.is_tight & ~rising & ~falling) | (loops & ~hopeful & (pay_sign == 0))
    gaining = reach.sources(graph, never_costs | rising)
    return _Loops(gaining, pump, reach.end_components(graph, tight), staying.bias)


def _actions(graph: Graph, node: int, is_best: Mask) -> list[int]:
    return [action for action, edge in enumerate(graph.edges(node)) if is_best[edge]]
