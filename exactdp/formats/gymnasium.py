"""Gymnasium environments that carry their own transition table, as the toy-text ones do."""

from collections.abc import Mapping
from typing import Any

from exactdp.formats.explicit import Builder, ImportedProblem
from exactdp.formats.notices import notify
from exactdp.support.errors import InputError
from exactdp.support.numbers import Exact, brief


def from_gymnasium(
    env: Any,
    *,
    start: Any = None,
    turns: int | None = None,
    discount: Exact = 1,
    minimize: bool = False,
    max_positions: int | None = None,
) -> ImportedProblem:
    """The Problem of an environment from `gymnasium.make`, with one turn for each step.

    `start` is a state, or a mapping from states to probabilities. By default play starts as
    `env.reset()` does. Wrappers are not read.
    """
    inner = getattr(env, "unwrapped", env)
    model = Builder()
    for state, actions in _table(inner).items():
        model.add_state(int(state))
        for action, outcomes in actions.items():
            # What follows `terminated` is never played, whatever the table says about it.
            moves = ((None if done else int(to), p, reward) for p, to, reward, done in outcomes)
            model.add_given(int(state), int(action), moves)
    limit = getattr(getattr(env, "spec", None), "max_episode_steps", None)
    if limit and turns is None:
        notify(f"Gymnasium stops an episode after {limit} steps. Give turns={limit} to do so too.")
    return model.problem(
        _starts(inner) if start is None else start,
        turns=turns,
        discount=discount,
        minimize=minimize,
        max_positions=max_positions,
    )


def _table(env: Any) -> Mapping[Any, Any]:
    table = getattr(env, "P", None)
    if not isinstance(table, Mapping):
        raise InputError(
            f"{brief(env)} has no transition table `P`.",
            'Give a toy-text environment, such as gymnasium.make("FrozenLake-v1"), or write the '
            "rules with @turn and chance.",
        )
    if getattr(env, "fickle_passenger", False):
        raise InputError(
            "Taxi's table leaves out the fickle passenger, so its value would be wrong.",
            "Make the environment without fickle_passenger.",
        )
    return table


def _starts(env: Any) -> dict[int, Any]:
    if not hasattr(env, "initial_state_distrib"):
        raise InputError("The environment has no `initial_state_distrib`.", "Give start=STATE.")
    return {state: p for state, p in enumerate(env.initial_state_distrib) if p}
