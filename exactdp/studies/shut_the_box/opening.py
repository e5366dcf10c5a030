"""The first throw: the dice to take, and the moves for each result."""

from dataclasses import dataclass
from fractions import Fraction

from exactdp import sum_of
from exactdp.games.shut_the_box import ONE_DIE, Tiles
from exactdp.studies.shut_the_box.space import Space


@dataclass(frozen=True)
class FirstThrow:
    """`best` is empty where no move exists, and `next_best` where no move is worse."""

    throw: int
    probability: Fraction
    best: list[Tiles]
    value: Fraction
    next_best: list[Tiles]
    next_value: Fraction | None


def first_dice(space: Space) -> int:
    """How many dice best play throws first."""
    game, full_box = space.game, space.problem.start.open_tiles
    if choice := space.groups.get((full_box, None)):
        return 1 if choice.best[0] == ONE_DIE else game.dice
    return game.dice if (full_box, game.dice * game.faces) in space.groups else 1


def first_throws(space: Space) -> list[FirstThrow]:
    throws = []
    for throw, probability in sum_of(first_dice(space), space.game.faces).items():
        group = space.groups[space.problem.start.open_tiles, throw]
        worse = set(group.values.values()) - {group.value}
        second = (min if space.problem.minimize else max)(worse, default=None)
        best = [move for move in group.best if move]
        next_best = [move for move, value in group.values.items() if value == second]
        throws.append(FirstThrow(throw, probability, best, group.value, next_best, second))
    return throws
