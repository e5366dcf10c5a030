"""Piglet alone: when should you bank the pot, to reach the goal in the fewest turns?

Toss a coin. Heads adds 1 to the pot, and tails loses the pot and ends the turn. After heads you may
hold, which banks the pot and ends the turn. The value is the mean number of turns.
"""

from fractions import Fraction
from typing import Annotated

from exactdp import chance, choose, coin, explore, phase, turn


def problem(
    goal: Annotated[int, "Points that end the game."] = 6,
    p: Annotated[Fraction, "The chance of heads."] = Fraction(1, 2),
):
    @turn
    def start(score):
        """Each turn counts 1, and begins with a toss."""
        return 1 + toss(score, 0)

    @phase
    def toss(score, pot):
        """Toss the coin."""

        def land(heads):
            if not heads:
                return start(score)
            return 0 if score + pot + 1 >= goal else decide(score, pot + 1)

        return chance(coin(p), land)

    @phase
    def decide(score, pot):
        """Bank the pot, or toss again."""
        return choose({"hold": start(score + pot), "toss": toss(score, pot)})

    return explore(start(0), minimize=True)
