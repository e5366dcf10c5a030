"""A solution read out by the rules' own names: the best actions wherever play can lead."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from exactdp.analysis.bands import Key
from exactdp.exact.solution import Solution
from exactdp.model.fields import Fields
from exactdp.support.errors import ModelError
from exactdp.support.progress import progress

Function = Callable[..., Any]
# Stands for the best actions of a position from which the total swings for ever.
NO_TOTAL: tuple[Hashable, ...] = ("(no total)",)


@dataclass(frozen=True)
class Decision:
    """One rule that offers a choice. With a horizon, the first field is the turn, `t`."""

    function: Function
    fields: tuple[str, ...]
    # For each position that some play reaches, every best action; () where there is no choice.
    best: dict[Key, tuple[Hashable, ...]]

    @property
    def rule(self) -> str:
        return self.function.__name__

    @property
    def choices(self) -> dict[Key, tuple[Hashable, ...]]:
        return {key: actions for key, actions in self.best.items() if actions not in ((), NO_TOTAL)}


def decisions(solution: Solution, only_played: bool = False) -> list[Decision]:
    """A `Decision` for each rule that offers a choice somewhere, in the order of play.

    With `only_played`, a tie gives way to the one action that `solution.strategy` plays.
    """
    problem, graph = solution.problem, solution.problem.graph
    fields, timed = Fields(graph), problem.turns is not None
    deciding = [graph.rule(node).function for node in graph.is_decision.nonzero()[0].data]
    best: dict[Function, dict[Key, tuple[Hashable, ...]]] = {f: {} for f in deciding}
    for t, nodes in progress(list(problem.reached()), "Reading the strategy", "turns"):
        for node in nodes.tolist():
            if (function := graph.rule(node).function) in best:
                position = graph.position(node)
                actions = best_at(solution, node, t)
                if only_played and actions not in ((), NO_TOTAL):
                    actions = (solution.strategy(t, position),)
                best[function][(t,) * timed + fields.values(position)] = actions
    return [
        Decision(f, (_turn_name(fields.names[f]),) * timed + fields.names[f], grid)
        for f, grid in best.items()
        if any(actions not in ((), NO_TOTAL) for actions in grid.values())
    ]


def best_at(solution: Solution, node: int, t: int) -> tuple[Hashable, ...]:
    """Every best action at a node: () where there is no choice, or else perhaps NO_TOTAL."""
    graph = solution.problem.graph
    try:
        return solution.best_actions(graph.position(node), t) if graph.is_decision[node] else ()
    except ModelError:
        return NO_TOTAL


def _turn_name(fields: tuple[str, ...]) -> str:
    """`t`, unless the rule has a field of that name."""
    return "the turn" if "t" in fields else "t"
