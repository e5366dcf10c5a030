"""A submitted table of values against the exact ones, and where its error begins.

One slip spoils every value that is computed from it. So the error begins at the wrong value that
comes last in play, or in a loop, at the one that is furthest from its own Bellman equation.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Rational

import numpy as np

from exactdp.analysis.mistakes import gap
from exactdp.analysis.phrases import place
from exactdp.exact.solution import Solution
from exactdp.formats.tables import Row
from exactdp.marking.answer_table import TURN, AnswerTable, RuleIndex
from exactdp.model.graph import END
from exactdp.model.problem import Problem
from exactdp.support.errors import InputError
from exactdp.support.numbers import Value, decimal_text

_UNROUNDED = 10  # A table with this many decimals holds a program's floats as they came.


@dataclass(frozen=True)
class _Entry:
    row: Row
    t: int
    node: int
    fields: dict[str, object]
    given: Value
    exact: Value
    held: Fraction = Fraction(0)  # What the table counts besides the rewards to come.


def check_values(
    sheet: AnswerTable, solution: Solution, tolerance: Fraction
) -> tuple[bool, list[str]]:
    """Whether every value is right, and the remarks."""
    rows = [row for row in sheet.table.rows if row["value"]]
    entries = [entry for row in rows if (entry := _entry(sheet, solution, row))]
    if not entries:
        raise InputError("no row gives a value at a position that play can reach.")
    allowed = _allowances(entries, tolerance)
    readings = _readings(entries)
    faults = {
        name: [e for e, most in zip(read, allowed, strict=True) if _error(e) > most]
        for name, read in readings.items()
    }
    # Another reading than the plain one must do far better, or it fits by chance.
    held = min(faults, key=lambda name: 2 * len(faults[name]) if name else len(faults[name]))
    wrong = faults[held]
    remarks = [f"Right values: {len(entries) - len(wrong):,} of {len(entries):,}."]
    if wrong:
        remarks.append(_describe(solution, _origin(solution, readings[held], wrong)))
    if held:
        remarks.append(f"The values are read as {held} plus the rewards still to come.")
    if skipped := len(rows) - len(entries):
        remarks.append(f"Rows not checked, as play cannot reach them: {skipped:,}.")
    return not wrong, remarks


def _entry(sheet: AnswerTable, solution: Solution, row: Row) -> _Entry | None:
    problem = solution.problem
    rule = max(sheet.candidates(row), key=lambda r: (sheet.fit(row, r), r.is_turn))
    if (condition := sheet.condition(row, rule)) is None:
        return None
    if missing := [name for name in rule.fields if name not in condition.equal]:
        raise row.error(f"a value needs one {missing[0]}.{sheet.column_hint(rule)}")
    t = condition.equal.get(TURN)
    if t is None and problem.turns is not None and not problem.graph.is_graded:
        raise row.error("values depend on the turn.", "Give each row one t, counted from 0.")
    fields = {name: condition.equal[name] for name in rule.fields}
    if (found := _reached(problem, rule, tuple(fields.values()), t)) is None:
        return None
    exact = solution.value_at(problem.graph.position(found[1]), found[0])
    return _Entry(row, *found, dict(fields), row.value("value"), exact)


def _reached(
    problem: Problem, rule: RuleIndex, fields: tuple[object, ...], t: object
) -> tuple[int, int] | None:
    """The turn and the node, if some play is there then."""
    graph = problem.graph
    for node in rule.nodes_at.get(fields, ()):
        if problem.turns is None:
            return 0, node
        turn = graph.first_turn.item(node) if t is None else t
        if isinstance(turn, Rational) and turn.denominator == 1:
            turn = int(turn.numerator)
            is_opening = turn == 0 and node < graph.opening
            if is_opening or (0 <= turn <= problem.turns and node in problem.layers[turn]):
                return turn, node
    return None


def _allowances(entries: list[_Entry], tolerance: Fraction) -> list[Fraction]:
    """How far off each value may be. In a table of fractions, not at all."""
    numerals = [entry.row.numeral("value").lower() for entry in entries]
    places = [_places(numeral) for numeral in numerals]
    if not any(places):
        return [Fraction(0)] * len(entries)
    largest = max((abs(e.exact) for e in entries if isinstance(e.exact, Fraction)), default=0)
    noise, most = tolerance * largest, max(places)
    # A spreadsheet drops the zeros of 3.50, so no cell counts as coarser than two places.
    rounding = {n: Fraction(1, 2 * 10 ** max(n, min(most, 2))) for n in set(places)}
    return [
        Fraction(0) if "/" in numeral else noise + rounding[n] * (most < _UNROUNDED)
        for numeral, n in zip(numerals, places, strict=True)
    ]


def _places(numeral: str) -> int:
    digits, _, exponent = numeral.removesuffix("%").strip().partition("e")
    decimals = len(digits.partition(".")[2]) + 2 * numeral.endswith("%")
    return max(0, decimals - int(exponent or 0))


def _readings(entries: list[_Entry]) -> dict[str, list[_Entry]]:
    """As it stands, and as a final score: one of the fields plus the rewards still to come."""
    readings = {"": entries}
    for name in entries[0].fields:
        held = [entry.fields.get(name) for entry in entries]
        numbers = [Fraction(x) for x in held if isinstance(x, Rational)]
        if len(numbers) == len(entries) and len(set(numbers)) > 2:
            readings[name] = [replace(e, held=x) for e, x in zip(entries, numbers, strict=True)]
    return readings


def _error(entry: _Entry) -> Value:
    return gap(entry.given - entry.held, entry.exact)


def _origin(solution: Solution, entries: list[_Entry], wrong: list[_Entry]) -> _Entry:
    graph = solution.problem.graph
    if solution.problem.turns is not None:
        return max(wrong, key=lambda e: (e.t, e.node >= graph.opening, -graph.depth[e.node]))
    last = min(graph.component[entry.node] for entry in wrong)
    loop = [entry for entry in wrong if graph.component[entry.node] == last]
    if len(loop) == 1:
        return loop[0]
    believed = {entry.node: entry.given - entry.held for entry in entries} | {END: Fraction(0)}
    for node in np.argsort(np.where(graph.is_turn, -1, graph.depth)).tolist():
        if node not in believed and graph.is_turn[node]:
            believed[node] = solution.value_at(graph.position(node))
        elif node not in believed:
            believed[node] = _one_step(solution.problem, node, believed)
    return max(
        loop, key=lambda e: gap(believed[e.node], _one_step(solution.problem, e.node, believed))
    )


def _one_step(problem: Problem, node: int, values: dict[int, Value]) -> Value:
    graph = problem.graph
    worth = [
        graph.rewards[e] + problem.discount ** graph.ticks.item(e) * values[graph.target.item(e)]
        for e in graph.edges(node)
    ]
    if graph.odds[node]:
        return sum(
            (p * q for p, q in zip(graph.probabilities(node), worth, strict=True)), Fraction(0)
        )
    best: Value = min(worth) if problem.minimize else max(worth)
    return best


def _describe(solution: Solution, entry: _Entry) -> str:
    position = solution.problem.graph.position(entry.node)
    places = max(6, min(_places(entry.row.numeral("value").lower()), 15))

    def shown(value: Value) -> str:
        return decimal_text(value + entry.held, places).rstrip("0").removesuffix(".")

    worth = solution.action_values(position, entry.t)
    ranked = sorted(worth, key=worth.__getitem__, reverse=not solution.problem.minimize)
    actions = ", ".join(f"{action} gives {shown(worth[action])}" for action in ranked[:4])
    where, typed = place(solution.problem, entry.t, position), entry.row["value"]
    return (
        f"The error begins on line {entry.row.line}, at {where}: the table has "
        f"{typed[:40]}{'...' * (len(typed) > 40)}, and the value is {shown(entry.exact)}"
        + (f" ({actions})." if len(worth) > 1 else ".")
    )
