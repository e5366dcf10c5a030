"""Strategies other than the best: random play, rules of thumb, and a card that mends one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from exactdp import Position, uniform
from exactdp.analysis.checks import Followed
from exactdp.analysis.mistakes import mistakes
from exactdp.games.shut_the_box import ALL_DICE, ONE_DIE, Tiles
from exactdp.studies.shut_the_box.space import Place, Space, in_order, place_of
from exactdp.support.numbers import Value

EXCEPTIONS = 24  # As many as fit on a page.
# Each rule plays the move with the greatest key.
RULES_OF_THUMB: dict[str, Callable[[Tiles], Any]] = {
    "highest": lambda move: move[::-1],
    "fewest": lambda move: (-len(move), move),
    "most": lambda move: (len(move), move[::-1]),
}


@dataclass(frozen=True)
class WrongDecision:
    """`loss` is what the action gives away if best play follows, and `cost` that times `chance`."""

    open_tiles: Tiles
    throw: int | None
    played: Any
    best: tuple[Any, ...]
    chance: Value
    loss: Value
    cost: Value

    @property
    def place(self) -> Place:
        return self.open_tiles, self.throw


class Playbook:
    """An action, or a law of actions, for each decision."""

    def __init__(self, space: Space, actions: Mapping[Place, Any]) -> None:
        self.space, self.actions = space, actions

    def strategy(self, t: int, position: Position) -> Any:
        return self.actions[place_of(position)]

    @cached_property
    def followed(self) -> Followed:
        return Followed(self.space.problem, self.strategy)

    @property
    def value(self) -> Fraction:
        return self.followed.value

    def wrong_decisions(self) -> list[WrongDecision]:
        """Those that its own play can reach, costliest first."""
        return [
            WrongDecision(*place_of(m.position), m.played[0], m.best, m.visits, m.loss, m.cost)
            for m in mistakes(self.space.solution, self.followed.played)
        ]


def random_play(space: Space) -> Playbook:
    actions = {place: tuple(group.values) for place, group in space.decisions.items()}
    laws = {rivals: uniform(rivals) for rivals in set(actions.values())}
    return Playbook(space, {place: laws[rivals] for place, rivals in actions.items()})


def by_thumb(space: Space, rule: str) -> Playbook:
    actions: dict[Place, Any] = {}
    for (tiles, throw), group in space.decisions.items():
        if throw is None:
            actions[tiles, throw] = ONE_DIE if sum(tiles) <= space.game.faces else ALL_DICE
        else:
            actions[tiles, throw] = max(group.values, key=RULES_OF_THUMB[rule])
    return Playbook(space, actions)


@dataclass(frozen=True)
class Card:
    rule: str
    errors: int  # The wrong decisions that the rule alone can meet.
    exceptions: list[WrongDecision]
    playbook: Playbook


def card(space: Space, thumbs: Mapping[str, Playbook]) -> Card:
    """The best of the rules, with the best action in place of its costliest wrong ones."""
    rule = min(thumbs, key=lambda name: abs(thumbs[name].value - space.value))
    errors = thumbs[rule].wrong_decisions()
    exceptions = sorted(errors[:EXCEPTIONS], key=lambda error: in_order(error.place))
    mended = {error.place: error.best[0] for error in exceptions}
    return Card(rule, len(errors), exceptions, Playbook(space, {**thumbs[rule].actions, **mended}))
