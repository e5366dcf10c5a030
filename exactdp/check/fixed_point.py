"""Bounds for a problem with loops and no horizon. Floats guess L and U, and two checks prove them:

    reward + P U < U   for every row,          reward + P L > L   for the rows of one policy,

with the rounding errors of `rounding` counted against both. Then L <= V <= U:

- With a discount, because the Bellman operator is a monotone contraction.
- Without, the first check shows that n steps earn at most U(start) - U(end) - n d on average, for
  some d > 0. So play that may go on for ever is worth -infinity, and other play at most U. By the
  second, the policy would gain in any loop that it never left. So it stops, and earns at least L.

Two changes to an undiscounted game come first, so that the checks can hold. A loop that pays
nothing becomes one node, which may stop or take any of the loop's exits. A node from which no
strategy surely stops is doomed: the others lose their ways into it, and it may stop, so that the
first check proves that its loops lose too.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from exactdp.check.end_components import can_surely_reach, end_components, reward_signs, sources
from exactdp.check.policy_iteration import EndlessError, Guesser, Rows, TooSlowError
from exactdp.check.rounding import HIGH, LOW, Floats, Rounded
from exactdp.model.arrays import Indices
from exactdp.model.diagnosis import error_at
from exactdp.model.graph import START, Graph
from exactdp.model.problem import Problem
from exactdp.support.errors import ModelError

# Small values are first given small margins. If noise from large ones defeats that, margins grow.
NOISE_FLOORS = (0, 1e-8, 1, 100)
_REMEDY = "Use solve(problem), which is exact."


def bounds_with_loops(problem: Problem, rounded: Rounded) -> tuple[float, float]:
    """Bounds at the start."""
    graph = problem.graph
    must_stop = 1 - problem.discount < rounded.slack  # So slight a discount is lost in rounding.
    if problem.discount == 1:
        rows = _undiscounted_rows(rounded)
    else:
        everything, nowhere = np.ones(len(graph.target), bool), np.zeros(len(graph), bool)
        rows = Rows(rounded, everything, np.arange(len(graph)), nowhere)
    with refusing(graph):
        return _proven_bounds(rounded, Guesser(rows, rounded.slack, must_stop))


@contextmanager
def refusing(graph: Graph) -> Iterator[None]:
    """Say why floats give no bound."""
    try:
        yield
    except EndlessError as loop:
        raise error_at(
            graph,
            loop.node,
            "floats give no bound on the value, as play can loop through here for ever at a "
            "profit, or with rewards that cancel or are too small to tell.",
            _REMEDY,
        ) from None
    except TooSlowError:
        raise ModelError(
            "Floats give no bound on this value: play can last so long, or the numbers are so "
            "large, that rounding errors swamp it.",
            _REMEDY,
        ) from None


def _proven_bounds(rounded: Rounded, guesser: Guesser) -> tuple[float, float]:
    rows = guesser.rows
    for floor in NOISE_FLOORS:
        guesser.floor = floor
        low, policy = guesser.below(), guesser.policy
        high = guesser.above()
        if _are_bounds(rounded, rows, np.array([low, high]), policy):
            return low.item(START), high.item(START)
    raise TooSlowError


def _are_bounds(rounded: Rounded, rows: Rows, guess: Floats, policy: Indices) -> bool:
    """The two checks."""
    q = rows.reward + (rows.weights @ rounded.widened(guess.copy()).T).T
    return bool((q[HIGH] < guess[HIGH][rows.owner]).all() and (q[LOW][policy] > guess[LOW]).all())


def _undiscounted_rows(rounded: Rounded) -> Rows:
    graph = rounded.graph
    is_free, component = end_components(graph, reward_signs(graph) == 0)
    # The first node of a loop stands for it, so the start stands for itself.
    merged = np.unique(component, return_index=True)[1][component]
    may_stop = sources(graph, is_free) | (graph.degree == 0)
    is_doomed = ~can_surely_reach(graph, may_stop)
    if is_doomed[START]:
        raise error_at(
            graph,
            int(sources(graph, end_components(graph, is_doomed[graph.source])[0]).argmax()),
            "floats give no bound on the value, which may be infinite: no strategy is sure to "
            "escape the loops that pay or cost for ever, such as this one.",
            _REMEDY,
        )
    usable = ~is_free & (is_doomed[graph.source] | ~is_doomed[graph.target])
    return Rows(rounded, usable, merged, may_stop | is_doomed)
