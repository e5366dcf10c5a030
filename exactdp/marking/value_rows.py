"""Which turn and position each row of a table of values is about."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactdp.analysis.mistakes import gap
from exactdp.analysis.value_table import VISIT
from exactdp.exact.solution import Solution
from exactdp.formats.tables import Row
from exactdp.marking.answer_table import TURN, AnswerTable, Condition, RuleIndex
from exactdp.support.errors import InputError
from exactdp.support.numbers import Value


@dataclass(frozen=True)
class Entry:
    row: Row
    t: int
    node: int
    fields: dict[str, object]
    given: Value
    exact: Value
    held: Fraction = Fraction(0)  # What the table counts besides the rewards to come.
    sign: int = 1

    @property
    def believed(self) -> Value:
        """The table's value, in the model's terms."""
        return self.sign * self.given - self.held


class ValueRows:
    def __init__(self, answers: AnswerTable, solution: Solution) -> None:
        self.answers, self.solution, self.problem = answers, solution, solution.problem
        self.rows = [row for row in answers.table.rows if row["value"]]
        self._layers: dict[int, set[int]] = {}

    def placings(self) -> Iterator[tuple[str, list[Entry]]]:
        """The rows that play can reach: as they stand, then in other ways, each with a remark."""
        answers, turns = self.answers, self.problem.turns
        rules = [self._rule(row, prefer_turn=False) for row in self.rows]
        conditions = list(map(answers.condition, self.rows, rules))
        yield "", self._place(rules, conditions, lambda t: t)
        named = {c.equal.get(TURN) for c in conditions if c}
        others: list[tuple[str, list[RuleIndex], Callable[[Any], Any]]] = []
        if turns is not None and None not in named:
            if 0 not in named:
                others.append(("The turns are read as counted from 1.", rules, lambda t: t - 1))
            others.append(("The turns are read as the turns left.", rules, lambda t: turns - t))
        # A phase may have just the table's fields, and the turn one more that follows from t.
        if (starts := [self._rule(row, prefer_turn=True) for row in self.rows]) != rules:
            others.append(
                ("The values are read as those at the start of a turn.", starts, Fraction)
            )
        for remark, its_rules, turn_of in others:
            with suppress(InputError):
                conditions = list(map(answers.condition, self.rows, its_rules))
                yield remark, self._place(its_rules, conditions, turn_of)

    def _rule(self, row: Row, prefer_turn: bool) -> RuleIndex:
        def fit(rule: RuleIndex) -> tuple[int, ...]:
            unused, missing = self.answers.fit(row, rule)
            return unused, prefer_turn and rule.is_turn, missing, rule.is_turn

        return max(self.answers.candidates(row), key=fit)

    def _place(
        self,
        rules: list[RuleIndex],
        conditions: list[Condition | None],
        turn_of: Callable[[Any], Any],
    ) -> list[Entry]:
        return [
            entry
            for row, rule, condition in zip(self.rows, rules, conditions, strict=True)
            if condition and (entry := self._entry(row, rule, self._met(rule, condition, turn_of)))
        ]

    def _entry(self, row: Row, rule: RuleIndex, met: Iterable[tuple[int, int]]) -> Entry | None:
        """A row may stand for several positions, if they have one value."""
        found: Entry | None = None
        for t, node in met:
            fields = {name: x for name, x in rule.cells(node).items() if name != VISIT}
            exact = self.solution.value_at(self.problem.graph.position(node), t)
            entry = Entry(row, t, node, fields, row.value("value"), exact)
            if found and found.exact != exact:
                if found.t != t:
                    raise row.error("values depend on the turn.", "Give each row one t.")
                if name := next((n for n in fields if fields[n] != found.fields[n]), None):
                    cause = f"values depend on {name}.{self.answers.column_hint(rule)}"
                    raise row.error(cause, f"Give each row one {name}.")
                # The row does not say which visit of a phase it means.
                found = min(found, entry, key=lambda each: gap(each.given, each.exact))
            found = found or entry
        return found

    def _met(
        self, rule: RuleIndex, condition: Condition, turn_of: Callable[[Any], Any]
    ) -> Iterator[tuple[int, int]]:
        """Each turn and node that meets the condition, if some play is there then."""
        equal, within = dict(condition.equal), dict(condition.within)
        named, span = equal.pop(TURN, None), within.pop(TURN, None)
        nodes = [
            node
            for node in rule.nodes_with(equal)
            if all(rule.cells(node)[name] in bounds for name, bounds in within.items())
        ]
        if self.problem.turns is None:
            yield from ((0, node) for node in nodes)
            return
        turns = self._turns(nodes) if named is None else [turn_of(named)]
        for t in turns:
            if t.denominator == 1 and 0 <= t <= self.problem.turns and (not span or t in span):
                layer = self._layer(int(t))
                yield from ((int(t), node) for node in nodes if node in layer)

    def _turns(self, nodes: list[int]) -> Iterable[Any]:
        """Those in which play may reach the nodes."""
        graph = self.problem.graph
        if graph.is_graded:
            return sorted(set(graph.first_turn[nodes].tolist()))
        return range(self.problem.layers.turns_played)

    def _layer(self, t: int) -> set[int]:
        if t not in self._layers:
            opening = range(self.problem.graph.opening if t == 0 else 0)
            self._layers[t] = {*opening, *self.problem.layers[t].tolist()}
        return self._layers[t]
