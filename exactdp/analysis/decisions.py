"""The best actions at a node of a solved game."""

from collections.abc import Hashable

from exactdp.exact.solution import Solution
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
