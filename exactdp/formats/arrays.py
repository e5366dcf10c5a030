"""Models as transition and reward arrays, in the layouts of pymdptoolbox and QuantEcon.

With S states, A actions and L allowed pairs of a state and an action:

    layout         transitions                  rewards
    pymdptoolbox   (A, S, S)                    (S, A), (S,) or (A, S, S)
    quantecon      (S, A, S)                    (S, A), (S,) or (S, A, S)
    pairs          (L, S), and the L pairs      (L,)
    a chain        (S, S)                       (S,) or (S, S)

In each, a row of the transitions is one move.
"""

import math
from types import NoneType
from typing import Any, Literal

import numpy as np

from exactdp.formats.columns import Column, bounds, column
from exactdp.formats.explicit import ImportedProblem, problem_of
from exactdp.formats.moves import Moves, checked_moves, of_move
from exactdp.model.arrays import Indices, spans
from exactdp.model.explore import collector_paused
from exactdp.support import floats
from exactdp.support.errors import InputError
from exactdp.support.notices import notify
from exactdp.support.numbers import Exact, brief

_SHAPES = (
    "Give transitions (A, S, S) as in pymdptoolbox or (S, A, S) as in QuantEcon, with rewards "
    "(S, A), (S,) or of the same shape; or (L, S) with (L,), s_indices and a_indices."
)
_LAYOUTS = (
    'layout="pymdptoolbox" for [action, state, next state], or layout="quantecon" for '
    "[state, action, next state]."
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
    discount: Exact | float = 1,
    minimize: bool = False,
    max_positions: int | None = None,
) -> ImportedProblem:
    """The Problem of dense or sparse arrays. States and actions are numbered from 0.

    `layout` is needed only where the shapes fit both. A reward of -inf (inf when minimising)
    forbids an action. `start` is a state, or a mapping from states to probabilities.
    """
    if layout not in (None, "pymdptoolbox", "quantecon"):
        raise InputError(f"The layout is unknown: {brief(layout)}.", f"Give {_LAYOUTS}")
    chances, payoffs = _Array(transitions, "transitions"), _Array(rewards, "rewards")
    if s_indices is None and a_indices is None:
        state, action = _product(chances, payoffs, layout or _layout(chances, payoffs))
        paid_at = state if len(payoffs.shape) == 1 else state * payoffs.shape[1] + action
    else:
        state, action = _pairs(chances, payoffs, s_indices, a_indices)
        paid_at = np.arange(len(state))
    fractions, forbidden = floats.Fractions(), math.inf if minimize else -math.inf
    with collector_paused():
        moves = _moves(chances, payoffs, state, action, paid_at, forbidden, fractions)
    return problem_of(
        moves,
        fractions,
        start,
        turns=turns,
        discount=discount,
        minimize=minimize,
        max_positions=max_positions,
    )


class _Array:
    """A dense array, a sparse matrix or a list of either, as its entries that are not zero.

    `places` are their rising indices in the flattened array.
    """

    shape: tuple[int, ...]
    places: Indices
    entries: Column[Any]

    def __init__(self, array: Any, name: str) -> None:
        self.is_sparse = hasattr(array, "tocsr") and array.ndim == 2
        if self.is_sparse:
            matrix = array.tocsr(copy=True)
            matrix.sum_duplicates()
            matrix.eliminate_zeros()
            rows = np.arange(array.shape[0], dtype=np.int64).repeat(np.diff(matrix.indptr))
            self.shape, self.places = array.shape, rows * array.shape[1] + matrix.indices
            self.entries = column(matrix.data)
        elif _holds_arrays(array):
            parts = [None if part is None else _Array(part, name) for part in array]
            shape = next(filter(None, parts)).shape
            self._join([part or _Array(np.full(shape, None), name) for part in parts], name)
        else:
            # As objects, the ints in a list with floats are not rounded.
            dense = array.toarray() if hasattr(array, "toarray") else array
            dense = np.asarray(dense, dtype=None if hasattr(dense, "dtype") else object)
            self.shape, self.places = dense.shape, np.flatnonzero(dense != 0)
            found = dense.ravel()[self.places]
            if dense.dtype != object:
                self.entries = column(found)
            elif any(isinstance(x, list | tuple) for x in found):
                raise _ragged(name)
            else:
                self.entries = Column([*found], np.arange(len(found)))

    def _join(self, parts: list["_Array"], name: str) -> None:
        if len({part.shape for part in parts}) > 1:
            raise _ragged(name)
        self.shape, self.is_sparse = (len(parts), *parts[0].shape), parts[0].is_sparse
        size, before = math.prod(parts[0].shape), bounds(len(p.entries.table) for p in parts)
        self.places = np.concatenate([part.places + i * size for i, part in enumerate(parts)])
        self.entries = Column(
            [value for part in parts for value in part.entries.table],
            np.concatenate([part.entries.codes + before[i] for i, part in enumerate(parts)]),
        )

    def at(self, places: Indices) -> Column[Any]:
        found = np.searchsorted(self.places, places)
        found[np.append(self.places, -1)[found] != places] = -1
        values = self.entries.table
        return Column([*values, 0], np.append(self.entries.codes, len(values))).take(found)


def _holds_arrays(array: Any) -> bool:
    """Whether it is a list with arrays in it, or with None in place of a row."""
    if isinstance(array, np.ndarray):
        is_list = array.dtype == object and array.ndim == 1
        return is_list and any(isinstance(x, list | tuple) or getattr(x, "ndim", 0) for x in array)
    if not isinstance(array, list | tuple):
        return False
    kinds = set(map(type, array))
    if NoneType in kinds and kinds & {list, tuple}:
        return True
    return not kinds <= {int, float} and any(
        getattr(x, "ndim", 0) or _holds_arrays(x) for x in array
    )


def _fits(layout: str, transitions: tuple[int, ...], rewards: tuple[int, ...]) -> bool:
    if len(transitions) == 2:  # A chain has one action, and is alike in both layouts.
        return transitions[0] == transitions[1] > 0 and rewards in (transitions[:1], transitions)
    if len(transitions) != 3 or 0 in transitions:
        return False
    states, actions = transitions[:2] if layout == "quantecon" else transitions[1::-1]
    return states == transitions[2] and rewards in ((states, actions), (states,), transitions)


def _layout(transitions: _Array, rewards: _Array) -> str:
    shape = transitions.shape
    if not _fits("quantecon", shape, rewards.shape):
        return "pymdptoolbox"
    if len(shape) == 2 or shape[0] != shape[1] or shape[0] == 1:
        return "quantecon"
    doubt = f"With as many actions as states, transitions of shape {shape} fit two layouts."
    if not transitions.is_sparse:  # Only pymdptoolbox has lists of sparse matrices,
        if len(rewards.shape) > 1:
            raise InputError(doubt, f"Add {_LAYOUTS}")
        notify(f"{doubt} They were read as pymdptoolbox's. To be sure, add {_LAYOUTS}")
    return "pymdptoolbox"  # and of the two, only it has rewards by state alone.


def _product(transitions: _Array, rewards: _Array, layout: str) -> tuple[Indices, Indices]:
    """The state and the action of each row."""
    shape = transitions.shape
    if not _fits(layout, shape, rewards.shape):
        raise _misfit(transitions, rewards)
    rows = np.arange(math.prod(shape[:-1]))
    if layout == "quantecon":
        return np.divmod(rows, len(rows) // shape[-1])
    return rows % shape[-1], rows // shape[-1]


def _pairs(
    transitions: _Array, rewards: _Array, s_indices: Any, a_indices: Any
) -> tuple[Indices, Indices]:
    if len(transitions.shape) != 2 or rewards.shape != transitions.shape[:1]:
        raise _misfit(transitions, rewards)
    count, states = transitions.shape
    state, action = np.asarray(s_indices), np.asarray(a_indices)
    if any(x.shape != (count,) or x.dtype.kind not in "iu" for x in (state, action)):
        raise InputError(
            "s_indices and a_indices do not fit the transitions.",
            f"Give them as {count} integers each, one for a row.",
        )
    pairs = set(zip(state.tolist(), action.tolist(), strict=True))
    if len(pairs) < count or ((state < 0) | (state >= states)).any():
        raise InputError(
            "s_indices and a_indices repeat a pair, or name a state that is not there.",
            f"Give each pair of them once, with states from 0 to {states - 1}.",
        )
    return state.astype(np.intp), action


def _moves(
    transitions: _Array,
    rewards: _Array,
    state: Indices,
    action: Indices,
    paid_at: Indices,
    forbidden: float,
    fractions: floats.Fractions,
) -> Moves:
    """`paid_at` is the place of each row's reward, unless rewards go by the next state too."""
    size = transitions.shape[-1]
    row, next_state = np.divmod(transitions.places, size)
    by_outcome = rewards.shape == transitions.shape
    paid = rewards.at(transitions.places if by_outcome else paid_at)
    # Textbooks write None for an action that a state lacks, or NaN in both arrays.
    is_blank = transitions.entries.array(lambda p: p is None, bool)
    is_nan = paid.array(lambda reward: reward != reward, bool)
    is_blank |= transitions.entries.array(lambda p: p != p, bool) & (
        is_nan if by_outcome else is_nan[row]
    )
    is_forbidden = paid.array(lambda reward: reward == forbidden, bool)
    if by_outcome:
        is_forbidden = np.bincount(row[is_forbidden], minlength=len(state)) > 0
    is_lacking = np.bincount(row[is_blank], minlength=len(state)) == size
    rows = np.flatnonzero(~is_forbidden & ~is_lacking)
    rows = rows[np.argsort(state[rows], kind="stable")]
    if len(idle := np.flatnonzero(np.bincount(state[rows], minlength=size) == 0)):
        raise InputError(f"State {idle[0]} allows no action.", "Give it one with a finite reward.")
    outcomes, first = spans(bounds(np.bincount(row, minlength=len(state))), rows)

    def blame(outcome: int, error: InputError) -> InputError:
        its_row = row[outcomes[outcome]]
        return of_move(state.item(its_row), action.item(its_row), error)

    chances = transitions.entries.take(outcomes)
    paid = paid.take(outcomes if by_outcome else row[outcomes])
    return checked_moves(
        range(size),
        state[rows],
        column(action[rows]),
        np.append(first, len(outcomes)),
        next_state[outcomes],
        chances.map(lambda p: floats.given(p, "the probability"), blame),
        paid.map(lambda reward: fractions.value(floats.given(reward)), blame),
        fractions,
    )


def _ragged(name: str) -> InputError:
    return InputError(f"The parts of the {name} differ in shape.", _SHAPES)


def _misfit(transitions: _Array, rewards: _Array) -> InputError:
    return InputError(
        f"Transitions of shape {transitions.shape} and rewards of shape {rewards.shape} do not "
        "fit the layout.",
        _SHAPES,
    )
