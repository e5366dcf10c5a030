"""A whole solution as one table: the value and the best actions at every reachable position."""

from collections.abc import Iterator
from itertools import islice

from exactdp.analysis.decisions import best_at
from exactdp.exact.solution import Solution
from exactdp.formats.cells import folded, unguarded
from exactdp.formats.tables import cell_text, csv_text
from exactdp.model.fields import Fields
from exactdp.model.position import BeforeFirstTurn, WithinTurn
from exactdp.model.problem import Problem
from exactdp.support.errors import ModelError
from exactdp.support.numbers import decimal_text
from exactdp.support.progress import progress

_RESULTS = ("value", "decimal", "action", "ties")
_PLACES = 9
# The column that tells apart the two visits of a phase that play meets before a turn and in one.
VISIT = "before the first turn"
_VISITS: dict[type, str] = {BeforeFirstTurn: "yes", WithinTurn: "no"}


def column(field: str) -> str:
    """The heading of a field's column, which must differ from the table's own headings."""
    return f"at.{field}" if folded(field) in ("t", "rule", *_RESULTS) else field


def row_count(problem: Problem) -> int:
    return sum(len(nodes) for _, nodes in problem.reached())


def value_table_csv(solution: Solution, most_rows: int | None = None) -> str:
    """One row for each position, and with a horizon for each turn in which play can reach it.

    `action` is the one that `solution.strategy` plays, and `ties` are the other best actions.
    """
    fields = Fields(solution.problem.graph)
    names = list(dict.fromkeys(name for names in fields.names.values() for name in names))
    header = ["t", "rule", *map(column, names), *_RESULTS]
    header += [VISIT] * bool(solution.problem.graph.revisited)
    skipped = 1 if solution.problem.turns is None else 0
    rows = (row[skipped:] for row in islice(_rows(solution, fields, names), most_rows))
    total = row_count(solution.problem) if most_rows is None else None
    return csv_text(header[skipped:], progress(rows, "Writing the table", "rows", total))


def _rows(solution: Solution, fields: Fields, names: list[str]) -> Iterator[list[object]]:
    graph = solution.problem.graph
    for t, nodes in solution.problem.reached():
        for node in nodes.tolist():
            position = graph.position(node)
            held = fields.by_name(position)
            cells = (_cell(held[name]) if name in held else "" for name in names)
            visit = [_VISITS.get(type(position), "")] if graph.revisited else []
            yield [t, graph.rule(node).name, *cells, *_results(solution, node, t), *visit]


def _results(solution: Solution, node: int, t: int) -> list[object]:
    position, best = solution.problem.graph.position(node), best_at(solution, node, t)
    played = _cell(solution.strategy(t, position)) if best else ""
    try:
        value = solution.value_at(position, t)
    except ModelError:  # The total swings for ever from here.
        return ["", "", played, ""]
    ties = (unguarded(cell_text(_cell(other))) for other in best if _cell(other) != played)
    return [value, decimal_text(value, _PLACES), played, " | ".join(ties)]


def _cell(thing: object) -> object:
    """An empty cell means that there is nothing to say, so None is spelt out."""
    return "None" if thing is None else thing
