"""The best actions at a node of a solved game, and whether ties among them need care."""

from collections.abc import Hashable

import numpy as np

from exactdp.exact.solution import Solution
from exactdp.model.problem import Problem
from exactdp.model.reach import end_components
from exactdp.support.errors import ModelError

# Stands for the best actions of a position from which the total swings for ever.
NO_TOTAL: tuple[Hashable, ...] = ("(no total)",)


def best_at(solution: Solution, node: int, t: int) -> tuple[Hashable, ...]:
    """Every best action at a node: () where there is no choice, or else perhaps NO_TOTAL."""
    graph = solution.problem.graph
    try:
        return solution.best_actions(graph.position(node), t) if graph.is_decision[node] else ()
    except ModelError:
        return NO_TOTAL


def can_circle(problem: Problem) -> bool:
    """Whether play can be kept going for ever, with no discount to make that harmless."""
    if problem.is_bounded or problem.discount < 1:
        return False
    return bool(end_components(problem.graph, np.ones(len(problem.graph.target), bool)).any())
