"""What all importers share: a model given state by state, and the rules that play it."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from exactdp.formats import floats
from exactdp.formats.cells import tidy
from exactdp.formats.floats import Number
from exactdp.formats.notices import listed
from exactdp.model.explore import explore
from exactdp.model.position import Position, phase, turn
from exactdp.model.problem import Problem
from exactdp.model.steps import Next, Step, chance, choose
from exactdp.support.errors import InputError
from exactdp.support.numbers import Exact, brief, exact_text

_ROUNDING = Fraction(1, 50)  # A sum this near to 1 probably comes from rounded entries.
_INVISIBLE = Fraction(1, 10**8)
_EXACTLY = (
    "Nothing is rescaled: give rounded probabilities as fractions (1/3 for 0.33), "
    "or change one of them to make up the difference."
)


class Transition(NamedTuple):
    """One outcome of an action. With None as its next state, it ends the game."""

    next_state: Hashable
    probability: Number
    reward: Number


@dataclass(eq=False, repr=False)
class Imported:
    """A model given as a table of states, actions, next states, probabilities and rewards."""

    # For each state and action, the law of (next state, reward).
    moves: dict[Hashable, dict[Hashable, dict[tuple[Hashable, Exact], Exact]]]
    starts: dict[Hashable, Exact]

    @phase
    def begin(self) -> Step:
        """The first state is drawn at random."""
        return chance(self.starts, self.decide)

    @turn
    def decide(self, state: Hashable) -> Step:
        """Choose one of the state's actions. A state with no actions ends the game."""
        if not self.moves[state]:
            return 0
        return choose({action: self.move(state, action) for action in self.moves[state]})

    @phase
    def move(self, state: Hashable, action: Hashable) -> Step:
        """The action pays its reward and leads to the next state, with the given probabilities."""
        return chance(self.moves[state][action], lambda outcome: self.arrive(*outcome))

    def arrive(self, state: Hashable, reward: Exact) -> Next:
        return reward if state is None else reward + self.decide(state)

    @cached_property
    def _names(self) -> dict[str, Hashable]:
        return {str(state): state for state in self.moves}

    def state_named(self, name: object) -> Hashable:
        """The state that prints like this: at the command line, every name is text."""
        if tidy(str(name)) not in self._names:
            raise InputError(
                f"There is no state {brief(name)}.", f"Choose from {listed(list(self.moves))}."
            )
        return self._names[tidy(str(name))]


class ImportedProblem(Problem):
    """A Problem whose positions can be named by their state."""

    def at(self, state: Hashable) -> Position:
        """The position of a state, for `value_at`, `best_actions` and `action_values`."""
        rules: Imported = self.start.self
        return rules.decide(rules.state_named(state))


class Builder:
    """Collects an importer's actions, checks them, and makes the Problem."""

    def __init__(self) -> None:
        self.rules = Imported({}, {})
        self.fractions = floats.Fractions()

    def add(
        self, state: Hashable, action: Hashable, transitions: Sequence[Transition], place: str = ""
    ) -> None:
        """Add one action. Errors begin with `place`."""
        what = f"action {brief(action)} in state {brief(state)}"
        probabilities = self._probabilities([t.probability for t in transitions], what, place)
        law = self.rules.moves.setdefault(state, {}).setdefault(action, {})
        for (next_state, _, reward), probability in zip(transitions, probabilities, strict=True):
            if next_state is not None:
                self.add_state(next_state)
            if probability:
                outcome = next_state, self.fractions.reward(reward)
                law[outcome] = law.get(outcome, 0) + probability

    def add_given(
        self, state: int, action: int, outcomes: Iterable[tuple[int | None, Any, Any]]
    ) -> None:
        """Add one action whose next states, probabilities and rewards come from Python or NumPy."""
        try:
            transitions = [
                Transition(to, floats.given(probability, probability=True), floats.given(reward))
                for to, probability, reward in outcomes
            ]
        except InputError as error:
            raise InputError(
                f"Action {action} in state {state}: {error.cause}", error.remedy
            ) from None
        self.add(state, action, transitions)

    def add_state(self, state: Hashable) -> None:
        """Add a state, which is an ending until it is given an action."""
        self.rules.moves.setdefault(state, {})

    def problem(self, start: Any, **options: Any) -> ImportedProblem:
        """Start from one state, or from a mapping of states to probabilities."""
        law = start if isinstance(start, Mapping) else {start: 1}
        given = [floats.given(probability, probability=True) for probability in law.values()]
        probabilities = self._probabilities(given, "the start")
        starts = self.rules.starts
        for state, probability in zip(map(self.rules.state_named, law), probabilities, strict=True):
            starts[state] = starts.get(state, 0) + probability
        self.fractions.announce()
        first = self.rules.decide(*starts) if len(starts) == 1 else self.rules.begin()
        problem = explore(first, **options)
        return ImportedProblem(**{f.name: getattr(problem, f.name) for f in fields(problem)})

    def _probabilities(self, numbers: Sequence[Number], what: str, place: str = "") -> list[Exact]:
        probabilities = self.fractions.probabilities(numbers)
        if probabilities is None:
            opening = f"{place}the" if place else "The"
            raise InputError(f"{opening} probabilities of {what} {_fault(numbers)}")
        return probabilities


def _fault(numbers: Sequence[Number]) -> str:
    values = [floats.as_given(number) for number in numbers]
    if min(values, default=0) < 0:
        return f"include {_shown(min(values))}. Give probabilities from 0 to 1."
    total = Fraction(sum(values))
    if abs(total - 1) < _INVISIBLE:
        gap = f"1 {'+' if total > 1 else '-'} {_rounded(abs(total - 1), 2)}"
        return f"sum to {gap}, not exactly 1. {_EXACTLY}"
    advice = _EXACTLY if abs(total - 1) <= _ROUNDING else "Look for a missing or mistyped outcome."
    return f"sum to {_shown(total)}, not 1. {advice}"


def _shown(number: Exact) -> str:
    text = exact_text(number)
    if number.denominator == 1 and len(text) < 20:
        return text
    return f"{text} ({_rounded(number, 10)})" if len(text) < 20 else _rounded(number, 10)


def _rounded(number: Exact, digits: int) -> str:
    return f"{(Decimal(number.numerator) / number.denominator).normalize():.{digits}g}"
