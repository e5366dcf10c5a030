"""The opening decision: the first choice of the game, which chance may come before."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from exactdp.exact.solution import Solution
from exactdp.model.graph import START
from exactdp.model.position import Position, rule_of
from exactdp.model.problem import Problem
from exactdp.support.errors import ModelError
from exactdp.support.numbers import Value


@dataclass(frozen=True)
class Opening:
    """Values are worked out when they are asked for: there may be thousands, and long ones."""

    solution: Solution
    position: Position
    t: int
    best: tuple[Hashable, ...]
    offered: int

    @property
    def rule(self) -> str:
        return rule_of(self.position).name

    @cached_property
    def value(self) -> Value:
        return self.solution.value_at(self.position, self.t)

    @cached_property
    def values(self) -> dict[Hashable, Value]:
        """Of each action, the best first. Only of the best, if another leads to no total."""
        try:
            values = self.solution.action_values(self.position, self.t)
        except ModelError:
            return dict.fromkeys(self.best, self.value)
        sign = 1 if self.solution.problem.minimize else -1
        ranked = sorted(values, key=lambda action: (action not in self.best, sign * values[action]))
        return {action: values[action] for action in ranked}

    def as_json(self, with_values: bool = True) -> dict[str, object]:
        return {
            "t": self.t,
            "position": self.position,
            "best_actions": self.best,
            "action_values": self.values if with_values else None,
        }


def openings(solution: Solution) -> list[Opening]:
    """The first decisions."""
    graph = solution.problem.graph
    found = (
        (graph.position(x), t, len(graph.edges(x))) for t, x in first_decisions(solution.problem)
    )
    return [Opening(solution, at, t, solution.best_actions(at, t), n) for at, t, n in found]


def first_decisions(problem: Problem) -> list[tuple[int, int]]:
    """The (t, node) of each decision that no other precedes, in the first turn that has any."""
    graph = problem.graph
    found: list[tuple[int, int]] = []
    t, this_turn, seen = 0, [START], {START}
    while this_turn and not found:
        next_turn: list[int] = []
        for node in this_turn:
            if t == problem.turns and node >= graph.opening:
                continue
            if graph.is_decision[node]:
                found.append((t, node))
                continue
            for edge in graph.edges(node):
                if (target := graph.target.item(edge)) not in seen:
                    seen.add(target)
                    (next_turn if graph.ticks[edge] else this_turn).append(target)
        t, this_turn = t + 1, next_turn
    return found
