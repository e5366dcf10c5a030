"""Models as transition and reward arrays, in the layouts of pymdptoolbox and QuantEcon.

With S states, A actions and L allowed pairs of a state and an action:

    layout         transitions                  rewards
    pymdptoolbox   (A, S, S)                    (S, A), (S,) or (A, S, S)
    quantecon      (S, A, S)                    (S, A)
    pairs          (L, S), and the L pairs      (L,)
"""

import math
from collections.abc import Iterator
from typing import Any, Literal, TypeAlias

import numpy as np

from exactdp.formats.explicit import Builder, ImportedProblem
from exactdp.support.errors import InputError
from exactdp.support.numbers import Exact, brief

# A state, an action, its row of probabilities, and its one reward or its row of rewards.
Move: TypeAlias = tuple[int, int, dict[int, Any], Any]

_SHAPES = (
    "Give transitions (A, S, S) with rewards (S, A), (S,) or (A, S, S), as in pymdptoolbox; "
    "or (S, A, S) with (S, A), as in QuantEcon; or (L, S) with (L,), s_indices and a_indices."
)


def from_arrays(
    transitions: Any,
    rewards: Any,
    *,
    layout: Literal["pymdptoolbox", "quantecon"] | None = None,
    s_indices: Any = None,
    a_indices: Any = None,
    start: Any = 0,
    turns: int | None = None,
    discount: Exact = 1,
    minimize: bool = False,
    max_positions: int | None = None,
) -> ImportedProblem:
    """The Problem of dense or sparse arrays. States and actions are numbered from 0.

    `layout` is needed only where the shapes fit both. A reward of -inf (inf when minimising)
    forbids an action. `start` is a state, or a mapping from states to probabilities.
    """
    if layout not in (None, "pymdptoolbox", "quantecon"):
        raise InputError(f'The layout is "pymdptoolbox" or "quantecon", not {brief(layout)}.')
    chances, payoffs = _Array(transitions, "transitions"), _Array(rewards, "rewards")
    if s_indices is None and a_indices is None:
        moves = _product(chances, payoffs, layout or _layout(chances, payoffs))
    else:
        moves = _pairs(chances, payoffs, s_indices, a_indices)
    model = Builder()
    for move in moves:
        _add(model, move, forbidden=math.inf if minimize else -math.inf)
    for state in range(chances.shape[-1]):
        if not model.rules.moves.get(state):
            raise InputError(
                f"State {state} allows no action.", "Give it one with a finite reward."
            )
    return model.problem(
        start, turns=turns, discount=discount, minimize=minimize, max_positions=max_positions
    )


class _Array:
    """A dense array, a sparse matrix or a list of either, read one row at a time."""

    def __init__(self, array: Any, name: str) -> None:
        self._data: Any
        if hasattr(array, "tocsr") and array.ndim == 2:
            self._data = array.tocsr(copy=True)
            self._data.sum_duplicates()
            self.shape: tuple[int, ...] = array.shape
        elif _holds_arrays(array):
            self._data = [_Array(part, name) for part in array]
            if len({part.shape for part in self._data}) > 1:
                raise InputError(f"The parts of the {name} differ in shape.", _SHAPES)
            self.shape = (len(array), *self._data[0].shape)
        else:
            # As objects, the ints in a list with floats are not rounded.
            dense = array.toarray() if hasattr(array, "toarray") else array
            self._data = np.asarray(dense, dtype=None if hasattr(dense, "dtype") else object)
            self.shape = self._data.shape

    def row(self, *index: int) -> dict[int, Any]:
        """The entries along the last axis that are not zero."""
        data = self._data
        if isinstance(data, list):
            return dict(data[index[0]].row(*index[1:]))
        if isinstance(data, np.ndarray):
            return {int(i): data[index][i] for i in np.flatnonzero(data[index] != 0)}
        span = slice(data.indptr[index[0]], data.indptr[index[0] + 1])
        return dict(zip(data.indices[span].tolist(), data.data[span], strict=True))


def _holds_arrays(array: Any) -> bool:
    is_list = isinstance(array, list | tuple) or (
        isinstance(array, np.ndarray) and array.dtype == object and array.ndim == 1
    )
    return is_list and any(isinstance(x, list | tuple) or getattr(x, "ndim", 0) for x in array)


def _fits(layout: str, transitions: tuple[int, ...], rewards: tuple[int, ...]) -> bool:
    if len(transitions) != 3 or 0 in transitions:
        return False
    first, second, states = transitions
    if layout == "quantecon":
        return first == states and rewards == (states, second)
    return second == states and rewards in ((states, first), (states,), transitions)


def _layout(transitions: _Array, rewards: _Array) -> str:
    if not _fits("quantecon", transitions.shape, rewards.shape):
        return "pymdptoolbox"
    if _fits("pymdptoolbox", transitions.shape, rewards.shape) and transitions.shape[0] > 1:
        raise InputError(
            f"With as many actions as states, transitions of shape {transitions.shape} fit two "
            "layouts.",
            'Add layout="pymdptoolbox" for [action, state, next state], or layout="quantecon" for '
            "[state, action, next state].",
        )
    return "quantecon"


def _product(transitions: _Array, rewards: _Array, layout: str) -> Iterator[Move]:
    if not _fits(layout, transitions.shape, rewards.shape):
        raise _misfit(transitions, rewards)
    by_state = layout == "quantecon"
    axes = len(rewards.shape)
    of_states = rewards.row() if axes == 1 else {}
    for state in range(transitions.shape[2]):
        of_actions = rewards.row(state) if axes == 2 else {}
        for action in range(transitions.shape[1 if by_state else 0]):
            row = transitions.row(state, action) if by_state else transitions.row(action, state)
            reward = of_states.get(state, 0) if axes == 1 else of_actions.get(action, 0)
            yield state, action, row, rewards.row(action, state) if axes == 3 else reward


def _pairs(transitions: _Array, rewards: _Array, s_indices: Any, a_indices: Any) -> Iterator[Move]:
    if len(transitions.shape) != 2 or rewards.shape != transitions.shape[:1]:
        raise _misfit(transitions, rewards)
    count, states = transitions.shape
    indices = [np.asarray(s_indices), np.asarray(a_indices)]
    if any(x.shape != (count,) or x.dtype.kind not in "iu" for x in indices):
        raise InputError(f"Give s_indices and a_indices as {count} integers each, one for a row.")
    pairs = list(zip(indices[0].tolist(), indices[1].tolist(), strict=True))
    if len(set(pairs)) < count or not all(0 <= state < states for state, _ in pairs):
        raise InputError(
            f"Give each pair of s_indices and a_indices once, with states from 0 to {states - 1}."
        )
    of_pairs = rewards.row()
    for i, (state, action) in enumerate(pairs):
        yield state, action, transitions.row(i), of_pairs.get(i, 0)


def _add(model: Builder, move: Move, forbidden: float) -> None:
    state, action, row, reward = move
    paid = [reward.get(to, 0) for to in row] if isinstance(reward, dict) else [reward]
    if forbidden not in paid:
        rewards = paid if isinstance(reward, dict) else paid * len(row)
        model.add_given(state, action, zip(row, row.values(), rewards, strict=True))


def _misfit(transitions: _Array, rewards: _Array) -> InputError:
    return InputError(
        f"Transitions of shape {transitions.shape} and rewards of shape {rewards.shape} do not "
        "fit the layout.",
        _SHAPES,
    )
