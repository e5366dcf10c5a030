"""For each rule that offers a choice, the shortest optimal rule in words, or else a good one.

Whatever the search proposes is tested at every position and evaluated exactly.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from exactdp.analysis.estimates import Estimates
from exactdp.analysis.fitting import Choices
from exactdp.analysis.listing import NO_TOTAL, Function, Place
from exactdp.analysis.tables import Reading
from exactdp.analysis.words import Clauses, Words
from exactdp.exact.solution import Solution, evaluate
from exactdp.model.position import Position, rule_of
from exactdp.render.table import Key
from exactdp.support.errors import ModelError
from exactdp.support.numbers import Value

Costs: TypeAlias = Callable[[Key], Sequence[float]]  # Of each action on offer at a position.

MOST_CHOICES = 20_000  # Once the fields that change nothing are left out.
_MOST_ENTRIES = 2_000_000  # Those choices, times the different actions.
_MOST_FIELDS = 5
_LONGEST, _LONGEST_INEXACT = 12, 9  # In the units of `Words.length`.
_MOST_STRETCHES = 6  # In a rule that is not optimal, unless they are turns.
_NOTHING = object()
_OFF_PATH = 1e-3  # What wrong actions weigh in all where best play never comes.


@dataclass(frozen=True)
class Worded:
    words: Words
    value: Value  # Of playing by them.
    wrong: int  # The positions at which they pick no best action.


class Decision:
    """The positions of one rule that offer a choice."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.listing = reading, reading.listing
        self.best = {key: best for key, best in reading.telling.items() if best != NO_TOTAL}
        self.offered = {key: self.listing.offered(reading.places[key]) for key in self.best}

    def pick(self, words: Words, key: Key) -> Hashable:
        """The action, or something that is none."""
        picked = words.pick(dict(zip(self.listing.fields, key, strict=True)), self.offered[key])
        return picked.action if picked else _NOTHING

    def wrong(self, words: Words, best: Mapping[Key, Sequence[Hashable]]) -> int:
        return sum(self.pick(words, key) not in best[key] for key in best)

    def optimal(self, best: Mapping[Key, Sequence[Hashable]]) -> Words | None:
        """The shortest words found that pick one of `best` everywhere."""
        found = self._proposals(lambda key: [a not in best[key] for a in self.offered[key]])
        rules = [words for cost, words in found if not cost and words.length <= _LONGEST]
        rules.sort(key=lambda words: words.length)
        return next((words for words in rules if not self.wrong(words, best)), None)

    def promising(self, estimates: Estimates) -> list[Words]:
        """Short rules, the most promising first."""
        places = self.reading.places
        played = {key: estimates.costs(places[key]) for key in self.best if places[key].node}
        stray = _OFF_PATH * (sum(map(max, played.values())) or 1) / len(self.best)

        def costs(key: Key) -> list[float]:
            pairs = zip(
                self.offered[key], played.get(key) or [0] * len(self.offered[key]), strict=True
            )
            return [0 if action in self.best[key] else cost + stray for action, cost in pairs]

        found = [(cost, words) for cost, words in self._proposals(costs) if self._is_short(words)]
        return [words for _, words in sorted(found, key=lambda pair: _demerit(*pair))]

    def _is_short(self, words: Words) -> bool:
        if isinstance(words, Clauses):
            return words.length <= _LONGEST_INEXACT
        few = len(words.context) < 2 and words.stretches <= _MOST_STRETCHES
        return few or words.context == (self.listing.turn,)

    @cached_property
    def _needed(self) -> list[str]:
        return self.reading.needed()

    @cached_property
    def _fields(self) -> list[str]:
        """Those that matter. In a small game also others, in which a rule may be simpler to say."""
        found, needed = self.listing, self._needed
        if len(self.best) > MOST_CHOICES // 4:
            return needed
        twins = [
            field
            for field in found.fields
            if found.follows(field, ())
            or any(found.follows(field, [f]) and found.follows(f, [field]) for f in needed)
        ]
        spare = [field for field in found.fields if field not in needed + twins]
        return needed + spare[: max(0, _MOST_FIELDS - 1 - len(needed))]

    def _proposals(self, costs: Costs) -> list[tuple[float, Words]]:
        pick, rows = self.listing.picker(self._fields), dict[tuple[Key, Key], list[float]]()
        for key, offered in self.offered.items():
            before = rows.get((pick(key), offered), [0] * len(offered))
            rows[pick(key), offered] = [a + b for a, b in zip(before, costs(key), strict=True)]
        actions = {action for _, offered in rows for action in offered}
        too_many = len(rows) > MOST_CHOICES or len(rows) * len(actions) > _MOST_ENTRIES
        if not rows or too_many or len(self._fields) > _MOST_FIELDS:
            return []
        listed = [
            (key, dict(zip(offered, row, strict=True))) for (key, offered), row in rows.items()
        ]
        spare = len(self._fields) - len(self._needed)
        return list(Choices(self._fields, listed, self.listing.time, spare).proposals())


def in_words(
    solution: Solution,
    decisions: Sequence[Decision],
    estimates: Callable[[], Estimates | None],
    tries: int = 1,
) -> dict[Decision, Worded]:
    """Words for as many decisions as may be. At most `tries` inexact rules are evaluated for each.

    Optimal words are evaluated together. Others are evaluated with best play everywhere else.
    """
    found = _optimal(solution, decisions)
    for decision in decisions:
        if decision in found or isinstance(solution.value, float) or not (floats := estimates()):
            continue
        tried = [(_value(solution, {decision: w}), w) for w in decision.promising(floats)[:tries]]
        if finite := [(v, words) for v, words in tried if v is not None and abs(v) != math.inf]:
            value, words = min(finite, key=lambda x: _demerit(abs(x[0] - solution.value), x[1]))
            found[decision] = Worded(words, value, decision.wrong(words, decision.best))
    return found


def _optimal(solution: Solution, decisions: Sequence[Decision]) -> dict[Decision, Worded]:
    """Words may pick a best action everywhere, and yet circle for ever among tied ones.

    Then they are sought again, among the actions that the solver's own strategy plays.
    """

    def played(decision: Decision) -> dict[Key, tuple[Hashable, ...]]:
        places: Mapping[Key, Place] = decision.reading.places
        return {key: (solution.strategy(*places[key][:2]),) for key in decision.best}

    for allowed in (lambda decision: decision.best), played:
        stated = {d: words for d in decisions if (words := d.optimal(allowed(d)))}
        if not stated or _value(solution, stated) == solution.value:
            return {
                decision: Worded(words, solution.value, 0) for decision, words in stated.items()
            }
    return {}


def _value(solution: Solution, stated: Mapping[Decision, Words]) -> Value | None:
    """Of playing by the words, and elsewhere by the solution. None if that has no total."""
    by_rule: dict[Function, Decision] = {d.listing.function: d for d in stated}

    def strategy(t: int, position: Position) -> Any:
        decision = by_rule.get(rule_of(position).function)
        if decision is None or (key := decision.listing.key(t, position)) not in decision.offered:
            return solution.strategy(t, position)
        return decision.pick(stated[decision], key)

    try:
        return evaluate(solution.problem, strategy).value
    except ModelError:
        return None


def _demerit(loss: Any, words: Words) -> tuple[Any, float]:
    """A longer rule must lose less: one with three clauses, half as much as one with none."""
    return loss * round(100 * (7 + words.length)), words.length
