"""A submitted table of values against the exact ones, and where its error begins.

One slip spoils every value that is computed from it. So the error begins at the wrong value that
comes last in play, or in a loop, at the one that is furthest from its own Bellman equation.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from numbers import Rational
from typing import NamedTuple

import numpy as np

from exactdp.analysis.mistakes import gap
from exactdp.analysis.phrases import place
from exactdp.exact.solution import Solution
from exactdp.marking.answer_table import AnswerTable
from exactdp.marking.value_rows import Entry, ValueRows
from exactdp.model.graph import END
from exactdp.model.problem import Problem
from exactdp.support.errors import InputError, ModelError
from exactdp.support.numbers import Value, decimal_text

_UNROUNDED = 10  # A table with this many decimals holds a program's floats as they came.


class _Reading(NamedTuple):
    """One way to understand the table."""

    conventions: tuple[str, ...]  # How it departs from the plain one.
    entries: list[Entry]
    wrong: list[Entry]

    @property
    def right(self) -> int:
        return len(self.entries) - len(self.wrong)


def check_values(
    answers: AnswerTable, solution: Solution, tolerance: Fraction
) -> tuple[bool, list[str]]:
    """Whether every value is right, and the remarks."""
    rows = ValueRows(answers, solution)
    readings = _readings(rows, tolerance)
    chosen = next(readings)
    if chosen.wrong or not chosen.entries:
        chosen = _best_fitting(chosen, list(readings))
    conventions, entries, wrong = chosen
    if not entries:
        raise InputError(
            "no row gives a value at a position that play can reach.",
            "Check the fields, and that turns count from 0.",
        )
    remarks = [f"Right values: {chosen.right:,} of {len(entries):,}."]
    if wrong:
        remarks.append(_describe(solution, _origin(solution, entries, wrong)))
    remarks += conventions
    if skipped := len(rows.rows) - len(entries):
        remarks.append(f"Rows not checked, as play cannot reach them: {skipped:,}.")
    return not wrong, remarks


def _readings(rows: ValueRows, tolerance: Fraction) -> Iterator[_Reading]:
    """The plain reading first, and then the conventions that students follow instead."""
    for placing, placed in rows.placings():
        allowed = _allowances(placed, tolerance)
        for counting, counted in _countings(placed):
            for signing, entries in _signings(counted, rows.problem.minimize):
                wrong = [e for e, most in zip(entries, allowed, strict=True) if _error(e) > most]
                yield _Reading(tuple(filter(None, (placing, counting, signing))), entries, wrong)


def _best_fitting(plain: _Reading, others: list[_Reading]) -> _Reading:
    """Another reading than the plain one must do far better, or it fits by chance."""
    best = max(others, key=lambda reading: (reading.right, -len(reading.conventions)))
    count = max(len(plain.entries), len(best.entries))
    return best if 2 * (count - best.right) < count - plain.right else plain


def _countings(entries: list[Entry]) -> Iterator[tuple[str, list[Entry]]]:
    """As it stands, and as a final score: one of the fields plus the rewards still to come."""
    yield "", entries
    for name in entries[0].fields if entries else ():
        held = [entry.fields.get(name) for entry in entries]
        numbers = [Fraction(x) for x in held if isinstance(x, Rational)]
        if len(numbers) == len(entries) and len(set(numbers)) > 2:
            yield (
                f"The values are read as {name} plus the rewards still to come.",
                [replace(e, held=x) for e, x in zip(entries, numbers, strict=True)],
            )


def _signings(entries: list[Entry], minimize: bool) -> Iterator[tuple[str, list[Entry]]]:
    yield "", entries
    yield (
        f"The values are read with the opposite sign, as {'rewards' if minimize else 'costs'}.",
        [replace(entry, sign=-1) for entry in entries],
    )


def _allowances(entries: list[Entry], tolerance: Fraction) -> list[Fraction]:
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


def _error(entry: Entry) -> Value:
    return gap(entry.believed, entry.exact)


def _origin(solution: Solution, entries: list[Entry], wrong: list[Entry]) -> Entry:
    graph = solution.problem.graph
    if solution.problem.turns is not None:
        return max(wrong, key=lambda e: (e.t, e.node >= graph.opening, -graph.depth[e.node]))
    last = min(graph.component[entry.node] for entry in wrong)
    loop = [entry for entry in wrong if graph.component[entry.node] == last]
    if len(loop) == 1:
        return loop[0]
    believed = {entry.node: entry.believed for entry in entries} | {END: Fraction(0)}
    step = partial(_one_step, solution.problem, believed)
    try:
        for node in np.argsort(np.where(graph.is_turn, -1, graph.depth)).tolist():
            if node not in believed:
                is_turn = graph.is_turn[node]
                believed[node] = solution.value_at(graph.position(node)) if is_turn else step(node)
        return max(loop, key=lambda entry: gap(believed[entry.node], step(entry.node)))
    except (OverflowError, ModelError):  # An infinity beside a huge number, or no total somewhere.
        return max(loop, key=_error)


def _one_step(problem: Problem, values: dict[int, Value], node: int) -> Value:
    """The right side of the node's Bellman equation."""
    graph = problem.graph
    worth = [
        graph.rewards[e]
        + (-1 if graph.flips[e] else 1)
        * problem.discount ** graph.ticks.item(e)
        * values[graph.target.item(e)]
        for e in graph.edges(node)
    ]
    if graph.odds[node]:
        return sum(
            (p * q for p, q in zip(graph.probabilities(node), worth, strict=True)), Fraction(0)
        )
    best: Value = min(worth) if problem.minimize else max(worth)
    return best


def _describe(solution: Solution, entry: Entry) -> str:
    position = solution.problem.graph.position(entry.node)
    places = max(6, min(_places(entry.row.numeral("value").lower()), 15))

    def shown(value: Value) -> str:
        return decimal_text(entry.sign * (value + entry.held), places).rstrip("0").removesuffix(".")

    worth = solution.action_values(position, entry.t)
    ranked = sorted(worth, key=worth.__getitem__, reverse=not solution.problem.minimize)
    actions = ", ".join(f"{action} gives {shown(worth[action])}" for action in ranked[:4])
    where, typed = place(solution.problem, entry.t, position), entry.row["value"]
    return (
        f"The error begins on line {entry.row.line}, at {where}: the table has "
        f"{typed[:40]}{'...' * (len(typed) > 40)}, and the value is {shown(entry.exact)}"
        + (f" ({actions})." if len(worth) > 1 else ".")
    )
