"""What the post's method finds, measured against the exact solution."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from exactdp.studies.shut_the_box.culling import Cull, cull
from exactdp.studies.shut_the_box.space import Place, Space
from exactdp.studies.shut_the_box.strategies import Playbook, WrongDecision
from exactdp.support.progress import progress

# Unless a number of runs is asked for, there are as many as these allow.
MOST_RUNS = 12
GAMES_IN_ALL_RUNS = 30_000_000

ValuesByPlace: TypeAlias = dict[Place, dict[Any, Fraction]]
Edges: TypeAlias = dict[Place, dict[Any, int]]  # The simulation knows an action by its edge.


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
    by_seed: dict[int, Fraction]  # The value of what each run finds, this one first.
    mistakes: list[WrongDecision]
    if_random: ValuesByPlace  # Each action's value when random play follows.
    limit: Playbook

    @property
    def rank(self) -> int:
        """This run's place among all, 1 if none did better."""
        gaps = [abs(value - self.space.value) for value in self.by_seed.values()]
        return 1 + sum(gap < gaps[0] for gap in gaps)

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


def audit(space: Space, at_random: Playbook, games: int, seed: int, seeds: int | None) -> Audit:
    """The run with `seed` is examined. Those with the next seeds show how much luck it had."""
    edges = _edges(space)
    culls = cull(space.problem, games, seed)
    found = _picks(space, edges, culls[-1])
    played = games + sum(one.games for one in culls)
    by_seed = {seed: found.value}
    runs = seeds or min(MOST_RUNS, GAMES_IN_ALL_RUNS // played)
    for other in progress(range(seed + 1, seed + runs), "Other seeds", "runs"):
        by_seed[other] = _picks(space, edges, cull(space.problem, games, other)[-1]).value
    if_random = _if_random(space, edges, at_random)
    pick = min if space.problem.minimize else max
    limit = {place: pick(values, key=values.__getitem__) for place, values in if_random.items()}
    stages = [_stage(space, edges, one) for one in culls]
    mistakes = found.wrong_decisions()
    return Audit(space, stages, found, by_seed, mistakes, if_random, Playbook(space, limit))


def _edges(space: Space) -> Edges:
    graph, edges = space.problem.graph, {}
    for place, group in space.decisions.items():
        node = graph.find(group.position)
        assert node is not None
        edges[place] = dict(zip(group.values, graph.edges(node), strict=True))
    return edges


def _kept(edges: Edges, after: Cull) -> dict[Place, list[Any]]:
    kept = after.kept.tolist()
    return {
        place: [action for action, edge in rivals.items() if kept[edge]]
        for place, rivals in edges.items()
    }


def _picks(space: Space, edges: Edges, last: Cull) -> Playbook:
    return Playbook(space, {place: kept[0] for place, kept in _kept(edges, last).items()})


def _stage(space: Space, edges: Edges, after: Cull) -> Stage:
    lost = spoiled = 0
    for place, kept in _kept(edges, after).items():
        best = space.groups[place].best
        gone = sum(action not in kept for action in best)
        lost, spoiled = lost + gone, spoiled + (gone == len(best))
    return Stage(
        after.least_uses, after.games, space.rows - int((~after.kept).sum()), lost, spoiled
    )


def _if_random(space: Space, edges: Edges, at_random: Playbook) -> ValuesByPlace:
    played, values = at_random.followed.played, at_random.followed.values
    in_chain = {node: i for i, node in enumerate(played.node.tolist())}
    graph = space.problem.graph
    return {
        place: {
            action: Fraction(values.value(in_chain[graph.target.item(edge)], 0))
            for action, edge in rivals.items()
        }
        for place, rivals in edges.items()
    }
