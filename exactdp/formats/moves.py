"""A model given state by state, in columns. A move is one action of one state."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from exactdp.formats.columns import Blame, Column, bounds, column
from exactdp.model.arrays import Indices, Mask, spans
from exactdp.support.errors import InputError
from exactdp.support.floats import Fractions, Number, reduced
from exactdp.support.numbers import Exact, brief

OVER = -1  # As a next state: the game ends.


@dataclass(frozen=True, eq=False, repr=False)
class Moves:
    """States are numbered by their place in `states`. One that has no move ends the game."""

    states: Sequence[Hashable]
    # For each move, in the order of the states:
    state: Indices
    action: Column[Hashable]
    odds: Column[tuple[int, ...]]
    # For each outcome, in the order of the moves:
    next_state: Indices
    reward: Column[Exact]
    prize: Indices  # For each state, what it pays if it ends the game.

    @cached_property
    def first_move(self) -> Indices:
        return bounds(np.bincount(self.state, minlength=len(self.states)))

    @cached_property
    def first_outcome(self) -> Indices:
        return bounds(self.odds.array(len, np.intp))

    @cached_property
    def move(self) -> Indices:
        """The move of each outcome."""
        return np.arange(len(self.state)).repeat(np.diff(self.first_outcome))

    def where_all(self, outcomes: Mask) -> Mask:
        """The moves that have only these outcomes."""
        others: Mask = np.bincount(self.move[~outcomes], minlength=len(self.state)) == 0
        return others

    def take(self, moves: Indices) -> "Moves":
        """With just these moves, in this order."""
        outcomes, _ = spans(self.first_outcome, moves)
        return replace(
            self,
            state=self.state[moves],
            action=self.action.take(moves),
            odds=self.odds.take(moves),
            next_state=self.next_state[outcomes],
            reward=self.reward.take(outcomes),
        )


def checked_moves(
    states: Sequence[Hashable],
    state: Indices,
    action: Column[Hashable],
    first_outcome: Indices,
    next_state: Indices,
    probability: Column[Number],
    reward: Column[Exact],
    fractions: Fractions,
    blame: Blame = lambda _, error: error,
) -> Moves:
    """The moves whose outcomes have these probabilities. `blame` is given the number of a move."""

    def not_a_law(move: int, error: InputError) -> InputError:
        of = f"of action {brief(action[move])} in state {brief(states[state[move]])}"
        return blame(move, error.but(cause=f"the probabilities {of} {error.cause}"))

    packed = probability.codes.astype(np.int32).tobytes()
    laws = column([packed[a:b] for a, b in pairwise((4 * first_outcome).tolist())])
    odds = laws.map(
        lambda law: fractions.odds([probability.table[i] for i in memoryview(law).cast("i")]),
        not_a_law,
    )
    reward = reward.distinct(lambda number: number.as_integer_ratio())
    prize = np.zeros(len(states), dtype=np.intp)
    return _merged(Moves(states, state, action, odds, next_state, reward, prize))


class Transition(NamedTuple):
    """One outcome of an action. With None as its next state, it ends the game."""

    next_state: Hashable
    probability: Number
    reward: Number


def moves_of_table(
    table: Mapping[Hashable, Mapping[Hashable, Sequence[Transition]]],
    fractions: Fractions,
    blame: Blame = lambda _, error: error,
) -> Moves:
    """The table has every state, with the outcomes of each of its actions."""
    number = {state: i for i, state in enumerate(table)} | {None: OVER}
    laws = [law for actions in table.values() for law in actions.values()]
    outcomes = [outcome for law in laws for outcome in law]
    return checked_moves(
        [*table],
        np.arange(len(table)).repeat([len(actions) for actions in table.values()]),
        column([action for actions in table.values() for action in actions]),
        bounds(map(len, laws)),
        np.array([number[outcome.next_state] for outcome in outcomes], dtype=np.intp),
        column([outcome.probability for outcome in outcomes]),
        column([outcome.reward for outcome in outcomes]).map(fractions.value),
        fractions,
        blame,
    )


def of_move(state: Hashable, action: Hashable, error: InputError) -> InputError:
    return error.but(cause=f"Action {brief(action)} in state {brief(state)}: {error.cause}")


def _merged(moves: Moves) -> Moves:
    """Without outcomes that are impossible, or that repeat a next state and its reward."""
    move, to, paid = moves.move, moves.next_state, moves.reward.codes
    # Most moves list their next states in rising order, and so repeat none.
    may_repeat = move[1:][(move[1:] == move[:-1]) & (to[1:] <= to[:-1])]
    untidy = np.union1d(may_repeat, np.flatnonzero(~moves.odds.array(all, bool)))
    if not len(untidy):
        return moves
    laws, law = [*moves.odds.table], moves.odds.codes.copy()
    kept = np.ones(len(to), dtype=bool)
    for i, begin in zip(untidy.tolist(), moves.first_outcome[untidy].tolist(), strict=True):
        earliest: dict[tuple[int, int], int] = {}
        odds: dict[int, int] = {}
        for outcome, weight in enumerate(moves.odds[i], begin):
            if weight:
                same = earliest.setdefault((to.item(outcome), paid.item(outcome)), outcome)
                odds[same] = odds.get(same, 0) + weight
            kept[outcome] = outcome in odds
        law[i] = len(laws)
        laws.append(reduced([*odds.values()]))
    tidy = Column(laws, law).distinct(tuple)
    return replace(moves, odds=tidy, next_state=to[kept], reward=moves.reward.take(kept))
