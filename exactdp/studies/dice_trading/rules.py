"""The rules in force: the sheet's, or this year's variant of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from exactdp.games.dice_trading import DiceTrading
from exactdp.support.errors import InputError
from exactdp.support.numbers import Exact, exact, whole_number

SHEET_RESALE = (0, 2, 4, 5, 8)

MOST_TURNS = 120
MOST_FACES = 100
MOST_TURNS_TIMES_FACES = 1_000  # Without a cap, the positions grow as the square of this.
MOST_DICE = 20
MOST_POINTS = 10**6  # For the price, and for a resale value and its denominator.


@dataclass(frozen=True)
class Rules:
    """Options that have been checked. `resale[d - 1]` is paid for ending with `d` dice."""

    turns: int = 10
    price: int = 5
    faces: int = 6
    max_dice: int = 3
    max_dice_doubling: int = 5
    resale: tuple[Fraction, ...] = tuple(map(Fraction, SHEET_RESALE))
    seed: int = 0

    def __post_init__(self) -> None:
        whole_number(self.turns, "--turns", 1, MOST_TURNS)
        whole_number(self.price, "--price", 0, MOST_POINTS)
        whole_number(self.faces, "--faces", 1, MOST_FACES)
        whole_number(self.max_dice, "--max-dice", 1, MOST_DICE)
        whole_number(self.max_dice_doubling, "--max-dice-doubling", 1, MOST_DICE)
        whole_number(self.seed, "--seed", 0, 2**53)
        if self.turns * self.faces > MOST_TURNS_TIMES_FACES:
            raise InputError(
                f"--turns times --faces may be at most {MOST_TURNS_TIMES_FACES:,}, or the game "
                "without a cap on dice grows too large.",
                f"With {self.faces} faces, play at most {MOST_TURNS_TIMES_FACES // self.faces} "
                "turns.",
            )

    @property
    def longest_search(self) -> int:
        """The longest horizon that is solved only to see whether something changes by then."""
        return max(10, min(50, 300 // self.faces))

    @property
    def game_1(self) -> DiceTrading:
        return DiceTrading(self.price, self.max_dice, doubling=False, faces=self.faces)

    @property
    def game_2(self) -> DiceTrading:
        return DiceTrading(self.price, self.max_dice_doubling, doubling=True, faces=self.faces)

    def mark_command(self, game: DiceTrading) -> str:
        """The command that marks a strategy for one of the two games."""
        options = {
            "--turns": (self.turns, Rules.turns),
            "--price": (game.price, Rules.price),
            "--faces": (game.faces, Rules.faces),
            "--max-dice": (game.max_dice, Rules.max_dice),
        }
        changed = [f"{flag} {value}" for flag, (value, usual) in options.items() if value != usual]
        return " ".join(
            ["exactdp mark dice-trading", *["--doubling"] * game.doubling, *changed, "mine.py"]
        )


def resale_values(given: Sequence[Exact] | None, dice: int) -> tuple[Fraction, ...]:
    """A value for each number of dice: by default the sheet's, cut short or its last repeated."""
    if given is None:
        given = (SHEET_RESALE + SHEET_RESALE[-1:] * dice)[:dice]
    if len(given) != dice:
        example = ",".join(map(str, resale_values(None, dice)))
        raise InputError(
            "--resale needs one value for each number of dice up to --max-dice-doubling, which is "
            f"{dice}, but it has {len(given)}.",
            f"Write it like --resale {example}, or change --max-dice-doubling.",
        )
    values = tuple(Fraction(exact(value, "the resale value")) for value in given)
    if any(abs(value) > MOST_POINTS or value.denominator > MOST_POINTS for value in values):
        raise InputError(
            f"each --resale value must be from -{MOST_POINTS:,} to {MOST_POINTS:,}, with at most "
            f"six decimals or a denominator of at most {MOST_POINTS:,}.",
            "Round the values, or make them smaller.",
        )
    return values
