"""Best play in floats, to draw figures and to guide a search, where fractions would be long.

With P the transitions of the optimal strategy between pairs of a turn and a node, discount
included, and r their mean rewards:    (I - P) values = r    and    (I - |P|)' visits = start.
With two players, P is negative where play is handed over, and the visits are those of both.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactdp.analysis.listing import Place
from exactdp.exact.solution import Solution
from exactdp.model.arrays import spans, strong_components
from exactdp.model.problem import Problem

MOST_EDGES = 5_000_000  # Counted turn by turn.
_HUGE = 10**100
_SMALL_LOOP = 1_000
_LEAK = 1e-10  # Play that never ends would leave the equations singular.


def can_estimate(problem: Problem) -> bool:
    graph = problem.graph
    numbers = [*graph.rewards.table, *problem.end_values.values()]
    edges = sum(graph.degree[nodes].sum() for _, nodes in problem.reached())
    return 0 < edges <= MOST_EDGES and -_HUGE < min(numbers) <= max(numbers) < _HUGE


class Estimates:
    """For the places that play can reach, in the turns that are played."""

    def __init__(self, solution: Solution) -> None:
        from scipy.sparse import csc_array, eye_array
        from scipy.sparse.linalg import splu

        problem, graph = solution.problem, solution.problem.graph
        self._size = len(graph)
        self._names = names = np.concatenate(
            [nodes.astype(np.int64) + t * len(graph) for t, nodes in problem.reached()]
        )
        turn, node = np.divmod(names, len(graph))
        edge, starts = spans(graph.first, node)
        self._first = np.append(starts, len(edge))
        source, target, ticks = (
            np.arange(len(node)).repeat(graph.degree[node]),
            graph.target[edge],
            graph.ticks[edge],
        )
        wanted = target + (turn[source] + ticks) * len(graph) * (problem.turns is not None)
        after = np.searchsorted(names, wanted).clip(max=len(names) - 1)
        goes_on = names[after] == wanted

        factor = np.where(ticks, float(problem.discount) * (1 - _LEAK), 1.0)
        factor[graph.flips[edge]] *= -1
        ends = np.zeros(len(graph))
        ends[list(problem.end_values)] = list(map(float, problem.end_values.values()))
        rewards, which = graph.rewards.table, graph.rewards.codes
        pay = np.array(rewards, dtype=float)[which[edge]] + factor * ends[target] * ~goes_on
        chances = np.array([p for x in range(len(graph)) for p in _chances(problem, x)])[edge]
        for i in np.flatnonzero(graph.is_decision[node]).tolist():
            played = solution.strategy(turn.item(i), graph.position(node.item(i)))
            chances[starts[i] + graph.labels[node.item(i)].index(played)] = 1

        # In the order of the components, small loops need little elimination.
        taken = goes_on & (chances > 0)
        component = strong_components(len(node), source[taken], after[taken])
        rank = np.argsort(np.argsort(component))
        order = "NATURAL" if np.bincount(component).max() <= _SMALL_LOOP else "COLAMD"

        def factored(weights: NDArray[np.float64]) -> Any:
            moves = weights[taken], (rank[source[taken]], rank[after[taken]])
            matrix = eye_array(len(node), format="csc") - csc_array(moves, shape=(len(node),) * 2)
            return splu(matrix, permc_spec=order, diag_pivot_thresh=0)  # type: ignore[call-overload]

        solver = factored(chances * factor)
        self._values = solver.solve(np.bincount(rank[source], chances * pay, len(node)))[rank]
        solver = solver if problem.players == 1 else factored(chances * abs(factor))
        self._visits = solver.solve((np.arange(len(node)) == rank[0]).astype(float), "T")[rank]
        self._worth = pay + factor * self._values[after] * goes_on

    def value(self, place: Place) -> float:
        return float(self._values[self._index(place)])

    def costs(self, place: Place) -> list[float]:
        """For each action, about what always playing it here would take off the game's value."""
        i = self._index(place)
        losses = abs(self._worth[self._first[i] : self._first[i + 1]] - self._values[i])
        return [float(loss) for loss in losses * abs(self._visits[i])]

    def _index(self, place: Place) -> int:
        assert place.node is not None
        return int(np.searchsorted(self._names, place.node + place.t * self._size))


def _chances(problem: Problem, node: int) -> list[float]:
    """By edge: its probability, 1 for the only way on, and 0 for one action among several."""
    odds, degree = problem.graph.odds[node], problem.graph.degree.item(node)
    total = sum(odds)
    return [weight / total for weight in odds] if odds else [float(degree == 1)] * degree
