"""The long run: the best average reward a turn, the gain g, and the best bias h.

    g(x) = best over edges, or their mean, of                 g(target)
    h(x) = best over edges that keep g, or their mean, of     reward - ticks * g(target) + h(target)

Each is a best total. For g nothing is paid on the way, and play may stop in an end component for
that component's gain. For h each turn costs g, and play may stop for what staying leaves over.
"""

from collections.abc import Hashable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from exactdp.exact.infinite import reach
from exactdp.exact.infinite.component import SubMDP, rewards_of, signed
from exactdp.exact.infinite.mean_payoff import MeanPayoff, left_over
from exactdp.exact.infinite.shortest_path import ShortestPath
from exactdp.exact.ratios import ZERO, Ratio, subtract
from exactdp.model.arrays import Indices, Mask
from exactdp.model.diagnosis import error_at
from exactdp.model.explore import check_position, explore_from
from exactdp.model.graph import CHOICE, END, START, UNPLAYED
from exactdp.model.position import Position
from exactdp.model.problem import Problem, check_problem
from exactdp.support.errors import ModelError
from exactdp.support.numbers import exact_text, printable


class Average:
    """By node. The horizon and the discount play no part. The bias is found when first needed."""

    def __init__(self, problem: Problem) -> None:
        self.problem, graph = problem, problem.graph
        everything = np.ones(len(graph.target), dtype=bool)
        self._pay = rewards_of(problem)
        self._loops = reach.end_components(graph, everything)
        self._staying = MeanPayoff(graph, self._loops, self._pay)
        self._gains = ShortestPath(SubMDP(graph, everything, lambda edge: ZERO), self._staying.gain)

    def gain(self, node: int) -> Fraction:
        return signed(self.problem, self._gains.value(node))

    def bias(self, node: int) -> Fraction:
        return signed(self.problem, self._best_bias[0].value(node))

    def best(self, node: int) -> list[int]:
        """The actions that keep the gain, and of those the ones that keep the bias."""
        is_best = self._best_bias[0].is_best
        return [action for action, e in enumerate(self.problem.graph.edges(node)) if is_best[e]]

    def chosen(self, node: int) -> int:
        """The action of a strategy that attains both the gain and the bias from every node."""
        return self._best_bias[1].item(node) - self.problem.graph.first.item(node)

    @cached_property
    def _best_bias(self) -> tuple[ShortestPath, Indices]:
        graph, gains, staying = self.problem.graph, self._gains, self._staying

        def net_pay(edge: int) -> Ratio:
            rent = gains.value(graph.target.item(edge)) if graph.ticks.item(edge) else ZERO
            return subtract(self._pay(edge), rent)

        worth_staying = self._attained(gains, staying.gain)
        tight = staying.is_tight & reach.touching(graph, self._loops, worth_staying)
        even = reach.end_components(graph, tight)
        stops, stay = left_over(graph, even, staying.bias)
        biases = ShortestPath(SubMDP(graph, gains.is_best, net_pay), stops)
        stays = reach.sources(graph, reach.touching(graph, even, self._attained(biases, stops)))
        return biases, np.where(stays, stay, biases.choice)

    def _attained(self, totals: ShortestPath, stops: dict[int, Ratio]) -> Mask:
        """The nodes at which stopping is as good as anything."""
        nodes = np.zeros(len(self.problem.graph), dtype=bool)
        nodes[[n for n, stop in stops.items() if not subtract(totals.value(n), stop)[0]]] = True
        return nodes


def long_run(problem: Problem) -> "LongRun":
    """The best average reward a turn, were play never cut off or discounted."""
    return LongRun(problem)


class LongRun:
    """T turns of `strategy` from a position yield about T * gain + bias, for large T.

    Where the difference swings, it averages 0. A position that play cannot reach is solved when it
    is first asked about.
    """

    def __init__(self, problem: Problem) -> None:
        check_problem(problem)
        _refuse_cut_short(problem)
        self.problem = problem
        self._solved = [Average(problem)]
        self.gain = printable(self._solved[0].gain(START))

    def gain_at(self, position: Position) -> Fraction:
        """The best average reward a turn from `position`. Play that ends averages 0."""
        average, node = self._locate(position)
        return printable(average.gain(node))

    def bias_at(self, position: Position) -> Fraction:
        """The best total of the rewards, less the gain for each turn, that keeps the best gain."""
        average, node = self._locate(position)
        return printable(average.bias(node))

    def best_actions(self, position: Position) -> tuple[Hashable, ...]:
        """Every action that ties in both equations, in the rule's order. Empty with no choice."""
        average, node = self._locate(position)
        graph = average.problem.graph
        if graph.kind[node] != CHOICE:
            return ()
        return tuple(graph.labels[node][action] for action in average.best(node))

    def strategy(self, t: int, position: Position) -> Hashable:
        """An action that attains the gain and the bias. It does not depend on `t`."""
        average, node = self._locate(position)
        graph = average.problem.graph
        if graph.kind[node] != CHOICE:
            raise ModelError(f"There is no choice at {position!r}, so no action.")
        return graph.labels[node][average.chosen(node) if graph.is_decision[node] else 0]

    def _locate(self, position: Position) -> tuple[Average, int]:
        check_position(position)
        for average in self._solved:
            if (node := average.problem.graph.find(position)) is not None:
                return average, node
        endless = replace(self.problem, turns=None, final=None)
        self._solved.append(Average(explore_from(endless, position, 0)))
        return self._solved[-1], START

    def __repr__(self) -> str:
        return f"<LongRun from {self.problem.start!r}: gain {exact_text(self.gain)}>"


def _refuse_cut_short(problem: Problem) -> None:
    unplayed = np.flatnonzero(problem.graph.kind == UNPLAYED)
    if (unplayed != END).any():
        raise error_at(
            problem.graph,
            unplayed.item(-1),
            f"the rules were followed no further, because of turns={problem.turns}, and the long "
            "run needs every position.",
            "Leave out the horizon. If the positions never run out, bound them in the rules.",
        )
