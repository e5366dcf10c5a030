"""`simulate`: who makes the moves. `check.simulation` plays them out."""

import secrets

from exactdp.check.simulation import Simulation, play_at_random
from exactdp.exact.replies import replied
from exactdp.model.play import play
from exactdp.model.player import Strategy, is_best_play
from exactdp.model.problem import Problem, check_problem


def simulate(
    problem: Problem, strategy: Strategy, runs: int, *, seed: int | None = None
) -> Simulation:
    """Play `runs` games by `strategy(t, position)`. The same seed gives the same result.

    With two players the strategy is the first player's, and the second makes a best reply.
    """
    check_problem(problem)
    seed = secrets.randbits(128) if seed is None else seed
    source = problem, strategy, runs, seed
    if problem.players > 1 and not is_best_play(problem, strategy):
        problem = replied(play(problem, strategy)).chain  # No decision is left to ask about.
    return play_at_random(problem, strategy, runs, seed=seed)._of(*source)
