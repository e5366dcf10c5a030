"""What all importers share: the rules that play a model given state by state, and its Problem."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from exactdp.formats.cells import tidy
from exactdp.formats.moves import OVER, Moves
from exactdp.formats.notices import listed
from exactdp.model.explore import explore
from exactdp.model.law import Law
from exactdp.model.position import Position, phase, turn
from exactdp.model.problem import Problem
from exactdp.model.steps import Next, Step, chance, choose
from exactdp.support import floats
from exactdp.support.errors import InputError
from exactdp.support.numbers import Exact, brief


@dataclass(eq=False, repr=False)
class Imported:
    """A model given as a table of states, actions, next states, probabilities and rewards."""

    moves: Moves
    starts: dict[Hashable, int] = field(default_factory=dict)  # The odds of each first state.
    _actions: dict[Hashable, dict[Hashable, int]] = field(default_factory=dict)

    @phase
    def begin(self) -> Step:
        """The first state is drawn at random."""
        return chance(Law.from_weights(self.starts), self.decide)

    @turn
    def decide(self, state: Hashable) -> Step:
        """Choose one of the state's actions. A state with no actions ends the game."""
        if not (actions := self.actions(state)):
            return int(self.moves.prize[self.number(state)])
        return choose({action: self.move(state, action) for action in actions})

    @phase
    def move(self, state: Hashable, action: Hashable) -> Step:
        """The action pays its reward and leads to the next state, with the given probabilities."""
        move = self.actions(state)[action]
        odds = dict(zip(self.outcomes(move), self.moves.odds[move], strict=True))
        return chance(Law.from_weights(odds), lambda outcome: self.arrive(*outcome))

    def arrive(self, state: Hashable, reward: Exact) -> Next:
        return reward if state is None else reward + self.decide(state)

    def actions(self, state: Hashable) -> dict[Hashable, int]:
        """The state's actions, each with the number of its move."""
        if state not in self._actions:
            moves = range(*self.moves.first_move[self.number(state) :][:2])
            self._actions[state] = {self.moves.action[move]: move for move in moves}
        return self._actions[state]

    def outcomes(self, move: int) -> tuple[tuple[Hashable, Exact], ...]:
        """Each is a next state, or None, and a reward."""
        moves = self.moves
        return tuple(
            (None if (to := moves.next_state[i]) == OVER else moves.states[to], moves.reward[i])
            for i in range(*moves.first_outcome[move : move + 2])
        )

    def number(self, name: object) -> int:
        """The number of this state, or of one that prints alike: a typed name is text."""
        states = self.moves.states
        if isinstance(states, range) and type(name) is int and name in states:
            return name
        try:
            number = self._numbers.get(name)
        except TypeError:
            number = None
        if number is None and (number := self._printed.get(tidy(str(name)))) is None:
            raise InputError(f"There is no state {brief(name)}.", f"Choose from {listed(states)}.")
        return number

    def state_named(self, name: object) -> Hashable:
        return self.moves.states[self.number(name)]

    @cached_property
    def _numbers(self) -> dict[object, int]:
        return {state: i for i, state in enumerate(self.moves.states)}

    @cached_property
    def _printed(self) -> dict[str, int]:
        return {str(state): i for i, state in enumerate(self.moves.states)}


class ImportedProblem(Problem):
    """A Problem whose positions can be named by their state."""

    def at(self, state: Hashable) -> Position:
        """The position of a state, for `value_at`, `best_actions` and `action_values`."""
        rules: Imported = self.start.self
        return rules.decide(rules.state_named(state))


def problem_of(
    moves: Moves, fractions: floats.Fractions, start: Any, *, discount: Any, **options: Any
) -> ImportedProblem:
    """Start from one state, or from a mapping of states to probabilities."""
    rules = Imported(moves)
    law = start if isinstance(start, Mapping) else {rules.state_named(start): 1}
    numbers = [floats.given(p, "the probability") for p in law.values()]
    try:
        odds = fractions.odds(numbers)
    except InputError as error:
        raise error.but(cause=f"The probabilities of the start {error.cause}") from None
    for state, weight in zip(map(rules.state_named, law), odds, strict=True):
        rules.starts[state] = rules.starts.get(state, 0) + weight
    discount = _discount(floats.given(discount, "the discount"), fractions)
    fractions.announce()
    first = rules.decide(*rules.starts) if len(rules.starts) == 1 else rules.begin()
    problem = explore(first, discount=discount, **options)
    return ImportedProblem(**{f.name: getattr(problem, f.name) for f in fields(problem)})


def _discount(number: floats.Number, fractions: floats.Fractions) -> Exact:
    """A discount is never rounded to 1, which would be another question."""
    return (
        floats.as_given(number)
        if floats.Fractions().value(number) == 1
        else fractions.value(number)
    )
