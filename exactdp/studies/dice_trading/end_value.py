"""Question 2(d): the end value that makes the game of T turns worth the game of 2T.

K(points, dice) = V[T](points, dice) in the game of 2T turns: what is still to be gained halfway.
"""

from collections import defaultdict
from fractions import Fraction

from exactdp.analysis.checks import confirm
from exactdp.analysis.phrases import headline
from exactdp.exact.solution import solve
from exactdp.model.explore import explore
from exactdp.studies.dice_trading.answer import Answer
from exactdp.studies.dice_trading.full_purse import FULL, merged
from exactdp.studies.dice_trading.rules import Rules
from exactdp.studies.dice_trading.solved import Solved, solved


def end_value(rules: Rules, short: Solved) -> Answer:
    """2(d). `short` is game 2 with no end value, which tells where its play can end."""
    game, turns = rules.game_2, rules.turns
    long = solved(f"Game 2, {2 * turns} turns", merged(game, 2 * turns), 2 * turns)
    exact = _halfway_values(short, long)
    rich = solve(explore(game.shop(FULL, 1), turns=2 * turns))
    by_dice = {dice: Fraction(rich.value_at(game.shop(FULL, dice), turns)) for dice in exact}
    short_purse = {
        dice: {points: value for points, value in values.items() if value != by_dice[dice]}
        for dice, values in exact.items()
    }

    joined = solved("Game 2 with the exact K", game, turns, lambda at: exact[at.dice][at.points])
    confirm("The value with the exact K", joined.value, long.value)
    simple = solved("Game 2 with K by dice alone", game, turns, lambda at: by_dice[at.dice])
    # The exact K pays for best play in the second half, so this is the loss over both halves.
    trial = joined.trial("Game 2, first half played by that K", simple.solution.strategy)

    data = {
        "value": long.value,
        "full_purse": by_dice,
        "short_purse": short_purse,
        "by_dice_alone": {
            "value": simple.value,
            "error": simple.value - long.value,
            "loss": trial.loss,
        },
    }
    short_points = sorted({points for values in short_purse.values() for points in values})
    full_from = short_points[-1] + 1 if short_points else None
    context = {
        "exact": exact,
        "short_points": short_points,
        "full_from": full_from,
        "some_full": max(map(max, exact.values())) >= (full_from or 0),
        "check": long.check,
    }
    checks = [long.check, joined.check, simple.check, trial.check]
    return Answer(data, context, checks, headline(f"Game 2 over {2 * turns} turns", long.value))


def _halfway_values(short: Solved, long: Solved) -> dict[int, dict[int, Fraction]]:
    """By dice and points, at each position in which the short game can end."""
    ends = short.problem.positions(short.turns)
    values: dict[int, dict[int, Fraction]] = defaultdict(dict)
    for dice, points in sorted((at.dice, at.points) for at in ends):
        at = long.game.shop(points, dice)
        values[dice][points] = Fraction(long.solution.value_at(at, short.turns))
    return dict(values)
