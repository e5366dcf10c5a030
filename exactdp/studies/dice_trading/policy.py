"""The optimal strategy as a table by turn and dice, and the short purses that depart from it."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

from exactdp.exact.solution import solve
from exactdp.model.explore import explore
from exactdp.model.position import Position
from exactdp.studies.dice_trading.full_purse import FULL, enough
from exactdp.studies.dice_trading.solved import Solved
from exactdp.support.progress import progress

Best: TypeAlias = tuple[Hashable, ...]  # Every best action; none where there is no choice.


class Spot(NamedTuple):
    """A position without its points. In the shop nothing has been thrown."""

    t: int
    dice: int
    roll: int | None = None


@dataclass(frozen=True)
class Doubling:
    """Doubling is better than keeping from the throw `least` on, and as good at `tie`."""

    least: int | None
    tie: int | None


@dataclass(frozen=True)
class Departure:
    """In these turns, a player with `points[0]` to `points[1]` points has other best actions."""

    turns: list[int]
    dice: int
    roll: int | None
    points: tuple[int, int]
    best: Best


@dataclass(frozen=True)
class Policy:
    turns: int
    faces: int
    best: Mapping[Spot, Best]  # With a full purse, at each spot that some play reaches.
    departures: list[Departure]

    def strategy(self, t: int, at: Position) -> Hashable:
        """Follow the table whatever the purse. On a tie, wait or keep."""
        return self.best[Spot(t, at.dice, at.roll if at.rule == "score" else None)][0]

    @property
    def has_choices(self) -> bool:
        return any(self.best.values())

    @property
    def has_ties(self) -> bool:
        return any(len(best) > 1 for best in self.best.values())

    @property
    def columns(self) -> list[tuple[str, int]]:
        """Each decision that can arise, with the dice held."""
        spots = (spot for spot, best in self.best.items() if best)
        return sorted({("double" if spot.roll else "buy", spot.dice) for spot in spots})

    def cell(self, t: int, decision: str, dice: int) -> Best | Doubling | None:
        """None where no play holds that many dice."""
        if decision == "buy":
            return self.best.get(Spot(t, dice))
        if Spot(t, dice, 1) not in self.best:
            return None
        best = {roll: self.best[Spot(t, dice, roll)] for roll in range(1, self.faces + 1)}
        least = next((roll for roll in best if best[roll] == ("double",)), None)
        return Doubling(least, tie=next((roll for roll in best if len(best[roll]) > 1), None))

    @property
    def data(self) -> dict[str, Any]:
        """For the JSON: by decision and dice, the cell of each turn."""
        table: dict[str, Any] = {"buy": {}, "double": {}}
        for decision, dice in self.columns:
            table[decision][dice] = [self.cell(t, decision, dice) for t in range(self.turns)]
        return {**table, "departures": self.departures}


def read_policy(solved: Solved) -> Policy:
    """Compare each position that some play reaches with the same one under a full purse."""
    game, graph = solved.game, solved.problem.graph
    rich = solve(explore(game.shop(FULL, 1), turns=solved.turns, final=solved.problem.final))
    best: dict[Spot, Best] = {}
    departing: dict[tuple[Spot, Best], list[int]] = defaultdict(list)
    for t, nodes in progress(list(solved.problem.reached()), "Reading the strategy", "turns"):
        for node in nodes[graph.is_turn[nodes]].tolist():
            best[Spot(t, graph.position(node).dice)] = ()
        full_from = enough(game, solved.turns - t)
        for node in nodes[graph.is_decision[nodes]].tolist():
            points, *fields = graph.position(node)
            spot = Spot(t, *fields)
            if not best.get(spot):
                rule = game.score if spot.roll else game.shop
                best[spot] = rich.best_actions(rule(FULL, *fields), t)
            if points < full_from:
                actions = solved.solution.best_actions(graph.position(node), t)
                if actions != best[spot]:
                    departing[spot, actions].append(points)
    return Policy(solved.turns, game.faces, best, _departures(departing))


def _departures(departing: Mapping[tuple[Spot, Best], list[int]]) -> list[Departure]:
    turns = defaultdict(list)
    for (spot, best), points in departing.items():
        for _, pairs in groupby(enumerate(sorted(points)), lambda pair: pair[1] - pair[0]):
            run = [number for _, number in pairs]
            turns[spot.dice, spot.roll, (run[0], run[-1]), best].append(spot.t)
    found = [Departure(when, *where) for where, when in turns.items()]
    return sorted(found, key=lambda one: (one.turns[0], one.dice, one.roll or 0, one.points))
