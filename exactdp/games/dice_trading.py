"""Dice trading, from Vincent Leclère's practical work (v2, 2021).

Each turn you may first buy one more die, if that leaves you at least one point. You then throw all
your dice and add the highest face to your points. With doubling, you may give up one of two or
more dice, after the throw, to double it. The aim is to end with as many points as possible.
"""

from dataclasses import dataclass
from typing import Annotated

from exactdp import InputError, Problem, Step, chance, choose, explore, highest_of, phase, turn
from exactdp.games.options import whole

__all__ = ["DiceTrading", "problem"]

_MOST_TURNS = 2_000  # Time and memory grow at least with the square of the horizon.


@dataclass(frozen=True)
class DiceTrading:
    """The total of the rewards is the final number of points."""

    price: int = 5
    max_dice: int = 3
    doubling: bool = False
    faces: int = 6

    @turn
    def shop(self, points: int, dice: int) -> Step:
        """Buy one more die, or wait."""
        wait = self.throw(points, dice)
        if points <= self.price or dice == self.max_dice:
            return wait
        buy = self.throw(points - self.price, dice + 1) - self.price
        return choose({"wait": wait, "buy": buy})

    @phase
    def throw(self, points: int, dice: int) -> Step:
        """Throw every die; the highest face counts."""
        return chance(highest_of(dice, self.faces), lambda roll: self.score(points, dice, roll))

    @phase
    def score(self, points: int, dice: int, roll: int) -> Step:
        """Keep the throw, or, where doubling is allowed, give up a die to double it."""
        keep = roll + self.shop(points + roll, dice)
        if not self.doubling or dice == 1:
            return keep
        double = 2 * roll + self.shop(points + 2 * roll, dice - 1)
        return choose({"keep": keep, "double": double})


def problem(
    turns: Annotated[int, "Turns to play."] = 10,
    price: Annotated[int, "Points that a die costs."] = 5,
    faces: Annotated[int, "Faces of each die."] = 6,
    max_dice: Annotated[int, "Most dice that a player may hold."] = 3,
    doubling: Annotated[bool, "Allow giving up a die to double a throw."] = False,
) -> Problem:
    """Dice trading: buy dice with points, score the highest face, and end with the most points."""
    game = DiceTrading(
        price=whole(price, "price", 0),
        max_dice=whole(max_dice, "max_dice", 1),
        doubling=doubling,
        faces=whole(faces, "faces", 1, 1000),
    )
    if whole(turns, "turns", 0) > _MOST_TURNS:
        raise InputError(
            f"Points have no limit, so this game is solved for at most {_MOST_TURNS:,} turns.",
            "For longer games, see question 2(e) of `exactdp report dice-trading`.",
        )
    return explore(game.shop(points=0, dice=1), turns=turns)
