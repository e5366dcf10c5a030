"""A submitted table as a strategy. Rows are looked up only where its own play leads."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable
from fractions import Fraction
from typing import Any, NamedTuple

from exactdp.formats.tables import Row
from exactdp.marking.answer_table import TURN, AnswerTable, Condition, RuleIndex
from exactdp.marking.verdicts import SubmissionError, illegal
from exactdp.model.position import Position, rule_of
from exactdp.support.clock import note, peek
from exactdp.support.numbers import brief

_BETWEEN_ACTIONS = re.compile(r"\s*\|\s*|\s+or\s+", re.IGNORECASE)


class _Entry(NamedTuple):
    row: Row
    condition: Condition
    actions: tuple[Hashable, ...]  # Played with equal chances. Empty if the rule has no such one.


class TableStrategy:
    def __init__(self, answers: AnswerTable) -> None:
        self.answers = answers
        self._turns: set[Any] = set()  # Those that rows name one by one.
        # For each rule, and each set of fields that rows give in full, the rows by those fields.
        self._entries: defaultdict[
            RuleIndex, defaultdict[tuple[str, ...], defaultdict[Hashable, list[_Entry]]]
        ] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for row in answers.table.rows:
            if row["action"]:
                self._add(row)
        self._settles = math.floor(max(self._turns, default=-1)) + 1

    def _add(self, row: Row) -> None:
        """Without a `rule` column, a row is about the rules that its action and its cells fit."""
        named = {r: _actions(row["action"], r) for r in self.answers.candidates(row) if r.decides}
        fits = {rule: (bool(named[rule]), self.answers.fit(row, rule)) for rule in named}
        for rule, fit in fits.items():
            if fit == max(fits.values()) and (condition := self.answers.condition(row, rule)):
                rows = self._entries[rule][tuple(condition.equal)]
                rows[tuple(condition.equal.values())].append(_Entry(row, condition, named[rule]))
                if TURN in condition.equal:
                    self._turns.add(condition.equal[TURN])

    def strategy(self, t: int, position: Position, first_turn: int = 0) -> dict[Hashable, Fraction]:
        rule = self.answers.rules[rule_of(position).function]
        node = rule.graph.find(position, peek(t))
        assert node is not None
        entries = self._matching(rule, t + first_turn if first_turn else t, node)
        allowed = rule.graph.labels[node]
        if not entries:
            raise SubmissionError("incomplete", "no row gives an action.")
        for row, _, actions in entries:
            if not actions or not set(actions) <= set(allowed):
                raise illegal(f"line {row.line} plays {brief(row['action'])}", allowed)
        return self._mixture(rule, entries)

    def _matching(self, rule: RuleIndex, t: int, node: int) -> list[_Entry]:
        """A range of turns compares `t`. Looking one turn up stands for comparing it with all."""
        note(t, self._settles)
        here = rule.cells(node) | {TURN: t}
        keys = here | {TURN: peek(t)}
        entries = [
            entry
            for names, rows in self._entries[rule].items()
            for entry in rows.get(tuple(keys[name] for name in names), ())
            if all(here[name] in bounds for name, bounds in entry.condition.within.items())
        ]
        return sorted(entries, key=lambda entry: entry.row.line)

    def _mixture(self, rule: RuleIndex, entries: list[_Entry]) -> dict[Hashable, Fraction]:
        """Rows that repeat each other count once. Rows with probabilities may share a position."""
        chances: dict[frozenset[Hashable], tuple[Fraction, Row]] = {}
        for row, _, actions in entries:
            is_given = self.answers.has("probability") and row["probability"]
            chance = row.number("probability") if is_given else Fraction(1)
            for earlier, (its_chance, its_row) in chances.items():
                is_repeat = earlier == frozenset(actions)
                if chance != its_chance if is_repeat else chance == its_chance == 1:
                    raise self._ambiguous(rule, its_row, row)
            chances[frozenset(actions)] = chance, row
        mixture: defaultdict[Hashable, Fraction] = defaultdict(Fraction)
        for tied, (chance, _) in chances.items():
            for action in tied:
                mixture[action] += chance / len(tied)
        return dict(mixture)

    def _ambiguous(self, rule: RuleIndex, one: Row, other: Row) -> SubmissionError:
        return SubmissionError(
            "ambiguous",
            f"line {one.line} ({one['action']}) and line {other.line} ({other['action']}) "
            f"disagree.{self.answers.column_hint(rule)} Give each position one row, "
            "and write tied actions in one cell, with | between them.",
        )


def _actions(text: str, rule: RuleIndex) -> tuple[Hashable, ...]:
    if whole := rule.actions.find(text):
        return whole
    parts = [rule.actions.find(part) for part in _BETWEEN_ACTIONS.split(text)]
    return tuple(part[0] for part in parts) if all(parts) else ()
