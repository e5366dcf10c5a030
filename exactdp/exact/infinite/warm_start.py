"""A good policy to start from, by policy iteration in floats. A bad guess costs only time."""

from contextlib import suppress
from itertools import chain

import numpy as np

from exactdp.exact.infinite.component import Component, Policy
from exactdp.exact.infinite.policies import leading_to
from exactdp.exact.linear.approximate import Floats, PrecisionError, Sparse, float_solvers
from exactdp.model.arrays import Indices

_ROUNDS = 100
_SWEEPS = 10  # Steps of value iteration a round. They carry news further, at little cost.
_NOISE = 1e-12


def guess(component: Component, leak: float) -> Policy:
    """The best policy if each turn ends play with probability `leak`, so that all have values."""
    moves, rewards = _arrays(component, leak)
    counts = np.array([len(actions) for actions in component.actions])
    first = counts.cumsum() - counts
    # Where rewards are rare, most actions tie at first. Heading for the largest saves many rounds.
    start = _first_best(rewards, np.maximum.reduceat(rewards, first), first, counts)
    played = first + leading_to(component, (start - first).tolist(), [int(rewards[start].argmax())])
    with np.errstate(all="ignore"), suppress(PrecisionError):
        for _ in range(_ROUNDS):
            values, before = _values(moves[played], rewards[played]), played
            for _ in range(_SWEEPS):
                q = rewards + moves @ values
                values = np.maximum.reduceat(q, first)
                is_beaten = values - q[played] > _NOISE * np.abs(values).max()
                if not is_beaten.any():
                    break
                played = np.where(is_beaten, _first_best(q, values, first, counts), played)
            if (played == before).all():
                break
    policy: Policy = (played - first).tolist()
    return policy


def _arrays(component: Component, leak: float) -> tuple[Sparse, Floats]:
    """For every action, the probabilities of the states after it, and its reward, at most 1."""
    from scipy.sparse import csr_array

    actions = list(chain.from_iterable(component.actions))
    columns = np.fromiter(chain.from_iterable(a.weights for a in actions), np.intp)
    chances = np.array([weight / a.total for a in actions for weight in a.weights.values()])
    chances *= 1 - leak * np.array(component.is_turn)[columns]
    first = np.cumsum([0, *(len(a.weights) for a in actions)])
    largest = max(abs(a.constant) // a.total for a in actions) + 1
    rewards = np.array([a.constant / (a.total * largest) for a in actions])
    return csr_array((chances, columns, first), shape=(len(actions), len(component))), rewards


def _values(moves: Sparse, rewards: Floats) -> Floats:
    from scipy.sparse import eye_array

    for solve in float_solvers(eye_array(len(rewards), format="csr") - moves):
        with suppress(PrecisionError):
            if np.isfinite(values := solve(rewards)).all():
                return values
    raise PrecisionError


def _first_best(q: Floats, best: Floats, first: Indices, counts: Indices) -> Indices:
    places = np.where(q < best.repeat(counts), len(q), np.arange(len(q)))
    return np.minimum.reduceat(places, first)
