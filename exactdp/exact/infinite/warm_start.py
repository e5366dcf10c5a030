"""A good policy to start from, by policy iteration in floats. A bad guess costs only time."""

from contextlib import suppress
from itertools import chain

import numpy as np

from exactdp.exact.infinite.component import (
    Component,
    Policy,
    leading_to,
)
from exactdp.exact.linear.float_solvers import Floats, PrecisionError, Sparse, float_solvers
from exactdp.model.arrays import Indices

_ROUNDS = 100
_SWEEPS = 10  # Steps of value iteration a round. They carry news further, at little cost.
_LARGE, _FIRST_SWEEPS = 2_500, 200
_NOISE = 1e-12


def guess(component: Component, leak: float) -> tuple[Policy, bool]:
    """The best policy if each turn ends play with probability `leak`, so that all have values.

    Also whether it is clear: no other action comes close.
    """
    moves, rewards = _arrays(component, leak)
    counts = np.array([len(actions) for actions in component.actions])
    first = counts.cumsum() - counts
    # Where rewards are rare, most actions tie at first. Heading for the largest saves many rounds.
    start = _first_best(rewards, np.maximum.reduceat(rewards, first), first, counts)
    played = first + leading_to(component, (start - first).tolist(), int(rewards[start].argmax()))
    is_clear = False
    with np.errstate(all="ignore"), suppress(PrecisionError):
        if len(component) > _LARGE:
            q = _by_value_iteration(moves, rewards, first)
            played = _improved(played, q, np.maximum.reduceat(q, first), first, counts)
        for _ in range(_ROUNDS):
            values, before = _values(moves[played], rewards[played]), played
            for _ in range(_SWEEPS):
                q = rewards + moves @ values
                values = np.maximum.reduceat(q, first)
                latest, played = played, _improved(played, q, values, first, counts)
                if played is latest:
                    break
            if (played == before).all():
                close = q > values.repeat(counts) - 1_000 * leak * np.abs(values).max()
                is_clear = np.count_nonzero(close) == len(played)
                break
    policy: Policy = (played - first).tolist()
    return policy, bool(is_clear)


def _arrays(component: Component, leak: float) -> tuple[Sparse, Floats]:
    """For every action, the weights of the states after it, and its reward, scaled to about 1."""
    from scipy.sparse import csr_array

    forms = [action.form for actions in component.actions for action in actions]
    columns = np.fromiter(chain.from_iterable(form.weights for form in forms), np.intp)
    chances = np.array([weight / total for total, weights in forms for weight in weights.values()])
    first = np.cumsum([0, *(len(form.weights) for form in forms)])
    size, known = len(component), component.known.values()
    shift = max((top.bit_length() - bottom.bit_length() for top, bottom in known), default=0)
    up, down = max(-shift, 0), max(shift, 0)
    amounts = [0, *((top << up) / (bottom << down) for top, bottom in known)]  # The gain is first.
    survival = np.ones(size + len(amounts))
    survival[component.turns] -= leak
    shape = len(forms), len(survival)
    matrix = csr_array((chances * survival[columns], columns, first), shape=shape)
    return matrix[:, :size], matrix[:, size:] @ np.array(amounts, dtype=float)


def _values(moves: Sparse, rewards: Floats) -> Floats:
    from scipy.sparse import eye_array

    for solve in float_solvers(eye_array(len(rewards), format="csr") - moves):
        with suppress(PrecisionError):
            if np.isfinite(values := solve(rewards)).all():
                return values
    raise PrecisionError


def _by_value_iteration(moves: Sparse, rewards: Floats, first: Indices) -> Floats:
    """What each action is worth, roughly. Many such steps cost less than one large system."""
    values = np.zeros(len(first))
    for _ in range(_FIRST_SWEEPS):
        q: Floats = rewards + moves @ values
        values, before = np.maximum.reduceat(q, first), values
        if np.ptp(values - before) <= 1e-6 * np.ptp(values):
            break
    return q


def _improved(played: Indices, q: Floats, best: Floats, first: Indices, counts: Indices) -> Indices:
    is_beaten = best - q[played] > _NOISE * np.abs(best).max()
    return (
        np.where(is_beaten, _first_best(q, best, first, counts), played)
        if is_beaten.any()
        else played
    )


def _first_best(q: Floats, best: Floats, first: Indices, counts: Indices) -> Indices:
    places = np.where(q < best.repeat(counts), len(q), np.arange(len(q)))
    return np.minimum.reduceat(places, first)
