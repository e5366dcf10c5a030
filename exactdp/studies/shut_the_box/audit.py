"""What the post's method finds, measured against the exact solution."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import compress
from typing import Any, TypeAlias

from exactdp.studies.shut_the_box.culling import Cull, cull
from exactdp.studies.shut_the_box.space import Place, Space
from exactdp.studies.shut_the_box.strategies import Playbook, WrongDecision

ValuesByPlace: TypeAlias = dict[Place, dict[Any, Fraction]]


@dataclass(frozen=True)
class Stage:
    """The counts are totals since the start. A spoiled decision has no optimal row left."""

    least_uses: int | None
    games: int
    rows_left: int
    optimal_rows_culled: int
    decisions_spoiled: int


@dataclass(frozen=True)
class Audit:
    """`found` is the strategy of this run, and `limit` that of a run with unlimited games."""

    space: Space
    stages: list[Stage]
    found: Playbook
    mistakes: list[WrongDecision]
    if_random: ValuesByPlace  # Each action's value when random play follows.
    limit: Playbook

    def is_misled(self, place: Place, action: Any) -> bool:
        """Whether the action is strictly ahead of every optimal one when random play follows."""
        values, sign = self.if_random[place], -1 if self.space.problem.minimize else 1
        return all(sign * values[action] > sign * values[b] for b in self.space.groups[place].best)

    def misled_decisions(self) -> int:
        """How many decisions are certain to go wrong with unlimited games."""
        return sum(self.is_misled(*decision) for decision in self.limit.actions.items())

    def doubtful_decisions(self) -> int:
        """How many can go wrong: those, and the ones where a wrong action ties for the lead."""
        return sum(
            any(
                value == values[self.limit.actions[place]]
                for action, value in values.items()
                if action not in self.space.groups[place].best
            )
            for place, values in self.if_random.items()
        )

    def costliest_misled(self) -> WrongDecision | None:
        """The worst of the certain errors that arises in play."""
        errors = self.limit.wrong_decisions()
        return next((error for error in errors if self.is_misled(error.place, error.played)), None)


def audit(space: Space, at_random: Playbook, games: int, seed: int) -> Audit:
    culls = cull(space.problem, games, seed)
    found = Playbook(space, {place: kept[0] for place, kept in _kept(space, culls[-1]).items()})
    if_random = _if_random(space, at_random)
    pick = min if space.problem.minimize else max
    limit = {place: pick(values, key=values.__getitem__) for place, values in if_random.items()}
    stages = [_stage(space, one) for one in culls]
    return Audit(space, stages, found, found.wrong_decisions(), if_random, Playbook(space, limit))


def _kept(space: Space, after: Cull) -> dict[Place, list[Any]]:
    first, kept = space.problem.graph.first.tolist(), after.kept.tolist()
    return {
        place: list(compress(group.values, kept[first[group.node] : first[group.node + 1]]))
        for place, group in space.decisions.items()
    }


def _stage(space: Space, after: Cull) -> Stage:
    lost = spoiled = 0
    for place, kept in _kept(space, after).items():
        best = space.groups[place].best
        gone = sum(action not in kept for action in best)
        lost, spoiled = lost + gone, spoiled + (gone == len(best))
    return Stage(
        after.least_uses, after.games, space.rows - int((~after.kept).sum()), lost, spoiled
    )


def _if_random(space: Space, at_random: Playbook) -> ValuesByPlace:
    played, values = at_random.followed.played, at_random.followed.values
    in_chain = {node: i for i, node in enumerate(played.node.tolist())}
    graph = space.problem.graph
    return {
        place: {
            action: Fraction(values.value(in_chain[graph.target.item(edge)], 0))
            for action, edge in zip(group.values, graph.edges(group.node), strict=True)
        }
        for place, group in space.decisions.items()
    }
