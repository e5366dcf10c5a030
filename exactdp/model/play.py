"""The game under a strategy: a problem of its own, which every solver can then take."""

import warnings
from dataclasses import replace

import numpy as np

from exactdp.model.explore import collector_paused
from exactdp.model.player import Mover, Player, Seated, Strategy, is_best_play
from exactdp.model.problem import Problem
from exactdp.model.unfolding import NEVER, Play, unfold, unfold_while_needed
from exactdp.support.errors import ModelError

__all__ = ["Play", "against", "follow", "play", "unfolded"]


def play(problem: Problem, strategy: Strategy) -> Play:
    """Follow `strategy` wherever it can lead, and warn of any doubts.

    With two players it is the first player's. The second's decisions then stay open, so the optimal
    value of the chain is what the strategy guarantees.
    """
    played = follow(problem, strategy)
    for doubt in played.doubts:
        warnings.warn(doubt, stacklevel=3)
    return played


def follow(problem: Problem, strategy: Strategy) -> Play:
    """`play`, for a caller that tells of the doubts itself."""
    player = Player(problem, strategy)
    problem.check_turn_limit()
    if problem.players == 1:
        played = unfolded(player)
    else:
        seated = Seated(player, first=True, second=is_best_play(problem, strategy))
        played, sides = unfolded(seated), seated.sides
        played = replace(
            played,
            chain=replace(played.chain, minimize=not problem.minimize),
            node=sides.node[played.node],
            edge=sides.edge[played.edge],
            is_opponents=sides.is_second[played.node],
        )
    return replace(played, doubts=player.doubts() or played.doubts)


@collector_paused()
def unfolded(mover: Mover) -> Play:
    return unfold_while_needed(mover) if mover.problem.turns is None else unfold(mover, NEVER)[0]


def against(problem: Problem, strategy: Strategy) -> Problem:
    """The game of one player in which the opponent, who moves second, follows `strategy`.

    The player's positions keep their names. The opponent's rules are called `their_...`.
    """
    player = Player(problem, strategy)
    if problem.players == 1:
        raise ModelError(
            "against needs an opponent, and this game has one player.",
            "Give explore players=2, or use evaluate(problem, strategy).",
        )
    seated = Seated(player, first=False, second=True)
    with collector_paused():
        played, reads_t = unfold(seated, 0)
        if reads_t:
            problem.check_turn_limit()
            played = unfolded(seated)
    if problem.turns is None and len(np.unique(played.node)) < len(played.node):
        raise ModelError(
            "The opponent's strategy depends on t, so a position has no one value.",
            "Give explore turns=, or a strategy that ignores t.",
        )
    for doubt in player.doubts() or played.doubts:
        warnings.warn(doubt, stacklevel=2)
    return replace(played.chain, opponent=(problem, strategy, bool(reads_t)))
