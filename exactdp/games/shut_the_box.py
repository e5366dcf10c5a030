"""Shut the Box, by default as in the Matter of Stats posts on finding its optimal strategy.

Numbered tiles start open. Throw the dice, and shut any open tiles that sum to the throw. Play ends
when there are none, or as soon as the open tiles sum to the winning sum or less.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Literal, TypeAlias, get_args

from exactdp import InputError, Problem, Step, chance, choose, explore, phase, sum_of, turn
from exactdp.games.options import quoted, whole

__all__ = ["problem"]

OneDie: TypeAlias = Literal["never", "low-sum", "optional"]
Score: TypeAlias = Literal["win", "sum", "count", "digits"]

ALL_DICE, ONE_DIE = "all dice", "one die"


class Tiles(tuple[int, ...]):
    """Tiles in rising order. They equal the plain tuple (1, 9), and are written 1+9."""

    __slots__ = ()

    def __str__(self) -> str:
        return "+".join(map(str, self)) or "none"


@dataclass(frozen=True)
class ShutTheBox:
    """The only reward is the result, paid when play ends."""

    tiles: int = 9
    dice: int = 2
    faces: int = 6
    winning_sum: int = 3
    one_die: OneDie = "never"
    max_tiles: int | None = None
    score: Score = "win"

    @turn
    def take_dice(self, open_tiles: Tiles) -> Step:
        """Stop if the open sum is low enough. Else throw the dice, or one where that is allowed."""
        if sum(open_tiles) <= self.winning_sum:
            return self.result(open_tiles)
        if self.one_die == "optional" and max(open_tiles) <= self.faces:
            options = {ALL_DICE: self.dice, ONE_DIE: 1}
            return choose({name: self.roll(open_tiles, dice) for name, dice in options.items()})
        is_low = self.one_die == "low-sum" and sum(open_tiles) <= self.faces
        return self.roll(open_tiles, 1 if is_low else self.dice)

    @phase
    def roll(self, open_tiles: Tiles, dice: int) -> Step:
        """Throw the dice; their sum counts."""
        return chance(sum_of(dice, self.faces), lambda throw: self.shut(open_tiles, throw))

    @phase
    def shut(self, open_tiles: Tiles, throw: int) -> Step:
        """Shut open tiles that sum to the throw. If there are none, play ends."""
        held = _bits(open_tiles)
        moves = {
            move: self.take_dice(_tiles(held - needed))
            for move, needed in self._moves[throw]
            if held & needed == needed
        }
        return choose(moves) if moves else self.result(open_tiles)

    def result(self, open_tiles: Tiles) -> int:
        """What is paid when play ends with these tiles open."""
        match self.score:
            case "win":
                return int(sum(open_tiles) <= self.winning_sum)
            case "sum":
                return sum(open_tiles)
            case "count":
                return len(open_tiles)
            case "digits":
                return int("".join(map(str, open_tiles)) or 0)

    def explored(self) -> Problem:
        """The game from a full box: win as often as possible, or else score as little."""
        full_box = Tiles(range(1, self.tiles + 1))
        return explore(self.take_dice(full_box), minimize=self.score != "win")

    @cached_property
    def _moves(self) -> list[list[tuple[Tiles, int]]]:
        """For each throw, its moves in a full box, from the highest tile down, with their bits."""
        most = self.max_tiles or self.tiles
        return [
            [(Tiles(move), _bits(move)) for move in _sums(throw, self.tiles, most)]
            for throw in range(self.dice * self.faces + 1)
        ]


def _sums(total: int, highest: int, most: int) -> list[tuple[int, ...]]:
    """The ways to make `total` of at most `most` different tiles, none above `highest`."""
    if total == 0:
        return [()]
    if most == 0 or total > highest * (highest + 1) // 2:
        return []
    tops = range(min(total, highest), 0, -1)
    return [(*rest, top) for top in tops for rest in _sums(total - top, top - 1, most - 1)]


# With a bit for each tile, trying a move takes one operation instead of a loop.
@cache
def _bits(tiles: tuple[int, ...]) -> int:
    return sum(1 << tile for tile in tiles)


@cache
def _tiles(bits: int) -> Tiles:
    return Tiles(tile for tile in range(bits.bit_length()) if bits >> tile & 1)


# The options, as `problem` and the report both offer them.
TilesOption = Annotated[int, "Tiles in the box, numbered from 1."]
DiceOption = Annotated[int, "Dice to throw."]
FacesOption = Annotated[int, "Faces of each die."]
WinningSumOption = Annotated[
    int | None, "Win once the open tiles sum to this or less: 3 unless given; 0 means every tile."
]
OneDieOption = Annotated[
    OneDie,
    "Throw a single die: never; once the open sum is at most its highest face (low-sum); "
    "or by choice once no open tile is above that face (optional).",
]
MaxTilesOption = Annotated[int | None, "Most tiles to shut in one move: any number unless given."]
ScoreOption = Annotated[
    Score,
    "Maximise the chance to win, or play to the end and minimise the sum of the open tiles, "
    "their count, or the number that they spell as digits.",
]


def problem(
    tiles: TilesOption = 9,
    dice: DiceOption = 2,
    faces: FacesOption = 6,
    winning_sum: WinningSumOption = None,
    one_die: OneDieOption = "never",
    max_tiles: MaxTilesOption = None,
    score: ScoreOption = "win",
) -> Problem:
    """Shut the Box: throw dice, and shut open tiles that sum to the throw, until none do."""
    return house_rules(tiles, dice, faces, winning_sum, one_die, max_tiles, score).explored()


def house_rules(
    tiles: int,
    dice: int,
    faces: int,
    winning_sum: int | None,
    one_die: OneDie,
    max_tiles: int | None,
    score: Score,
) -> ShutTheBox:
    """The game with these options, unless they make no sense or too large a game."""
    for name, word, kind in (("one_die", one_die, OneDie), ("score", score, Score)):
        if word not in (words := get_args(kind)):
            raise InputError(
                f"{name} must be one of {', '.join(words)}, not {quoted(word)}.",
                "Give one of these words, or leave the option out.",
            )
    if winning_sum is None:
        winning_sum = 3 if score == "win" else 0
    game = ShutTheBox(
        tiles=whole(tiles, "tiles", 1, 30),
        dice=whole(dice, "dice", 1, 10),
        faces=whole(faces, "faces", 1, 100),
        winning_sum=whole(winning_sum, "winning_sum", 0),
        one_die=one_die,
        max_tiles=None if max_tiles is None else whole(max_tiles, "max_tiles", 1),
        score=score,
    )
    if objection := objection_to(game):
        raise objection
    return game


def objection_to(game: ShutTheBox) -> InputError | None:
    """Why these rules cannot be played or solved, if they cannot."""
    full_sum = sum(range(game.tiles + 1))
    if game.score != "win" and game.winning_sum:
        return InputError(
            f"The score {game.score!r} is played to the end, so a winning sum has no meaning.",
            "Leave winning_sum out, or use the score 'win'.",
        )
    if game.winning_sum >= full_sum:
        return InputError(
            f"A full box sums to {full_sum}, so a winning sum of {quoted(game.winning_sum)} is "
            "reached before the first throw.",
            f"Use more tiles, or a winning_sum below {full_sum}.",
        )
    if game.one_die != "never" and game.dice == 1:
        return InputError(
            "With one die, a rule on when to throw one die has no meaning.", "Leave one_die out."
        )
    if game.score == "digits" and game.tiles > 9:
        return InputError(
            "A tile above 9 is not a digit.", "Use at most 9 tiles, or the score 'sum' or 'count'."
        )
    limit = explore(game.take_dice(Tiles())).max_positions  # An empty box is explored at once.
    if (size := most_positions(game)) > limit:
        return InputError(
            f"These rules have up to {size:,} positions, and the limit is {limit:,}.",
            "Use fewer tiles, dice or faces: each tile doubles the number.",
        )
    return None


def most_positions(game: ShutTheBox) -> int:
    """A close upper bound, found by counting the sets of shut tiles that leave play going on."""
    lowest, highest = game.dice if game.one_die == "never" else 1, game.dice * game.faces
    sets_by_sum = Counter({0: 1})
    for tile in range(lowest if game.max_tiles == 1 else 1, min(game.tiles, highest) + 1):
        sets_by_sum += Counter({shut + tile: count for shut, count in sets_by_sum.items()})
    to_win = sum(range(game.tiles + 1)) - game.winning_sum
    going_on = sum(count for shut, count in sets_by_sum.items() if shut < to_win)
    ending = sum(count for shut, count in sets_by_sum.items() if 0 <= shut - to_win < highest)
    with_one_die = (1 << min(game.tiles, game.faces)) * game.dice if game.one_die != "never" else 0
    return going_on * (3 + highest - game.dice) + ending + with_one_die
