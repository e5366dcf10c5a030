"""The report on any model: its rules, value, opening, strategy, score distribution and checks."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from exactdp.analysis.checks import check_solution
from exactdp.analysis.opening import Opening, openings
from exactdp.analysis.phrases import headline
from exactdp.analysis.value_table import row_count, value_table_csv
from exactdp.exact.solution import Solution, solve
from exactdp.formats.tables import csv_text
from exactdp.model.position import rule_of
from exactdp.model.problem import Problem
from exactdp.render.numbers import digit_count
from exactdp.report.any_model.distribution import scores
from exactdp.report.any_model.rules import describe
from exactdp.report.any_model.strategies import Readings
from exactdp.report.findings import Findings
from exactdp.support.numbers import decimal_text

RUNS = 20_000
MOST_CSV_ROWS = 100_000
MOST_CSV_DIGITS = 50_000_000
_MOST_CSV_WORK = 160 * 10**9  # Reducing and printing a fraction take the square of its digits.
MOST_OPENING_DIGITS = 1_000_000
MOST_READ = 1_000_000  # Pairs of a turn and a position, for the strategy's tables and words.


def study(
    subject: Problem | Solution,
    *,
    stem: str,
    description: str = "",
    parameters: Mapping[str, Any] | None = None,
    parameter_help: Mapping[str, str] | None = None,
    seed: int = 0,
    csv: bool = True,
) -> Findings:
    """Solve and check. The first sentence of `description` gives the report its title.

    `csv` says whether the tables will be written beside the report.
    """
    solution = subject if isinstance(subject, Solution) else solve(subject)
    problem = solution.problem
    size = row_count(problem)
    check = check_solution("Value", solution, runs=RUNS, seed=seed)
    first, totals = openings(solution), scores(solution)
    readings = Readings(solution, size) if size <= MOST_READ else None
    strategies = readings.strategies if readings else []
    digits = 1 + digit_count(solution.value)
    rows = min(size, MOST_CSV_ROWS, MOST_CSV_DIGITS // digits, _MOST_CSV_WORK // digits**2) or 1
    tables = {"values": value_table_csv(solution, rows)} if csv else {}
    answers: dict[str, Any] = {
        "value": solution.value,
        "opening": _as_json(first, digits),
        "checks": check.as_json(),
        "in_words": [strategy.as_json() for strategy in strategies if strategy.worded],
    }
    if not isinstance(totals, str):
        answers["distribution"] = {"variance": totals.variance, "quantiles": totals.quantiles}
    if csv and not isinstance(totals, str):
        law = ((total, p, decimal_text(p, 12)) for total, p in totals.law.items())
        tables["distribution"] = csv_text(["total", "probability", "decimal"], law)
    context = {
        "problem": problem,
        "rules": describe(problem, description),
        "parameter_help": parameter_help or {},
        "openings": first,
        "opening_fields": _telling_fields(first),
        "readings": readings,
        "strategies": strategies,
        "csv_file": f"{stem}-values.csv" if csv else None,
        "scores": totals,
        "check": check,
        "size": size,
        "csv_rows": rows,
    }
    headlines = [headline("Value", solution.value)]
    template = "any-model/report.html.j2"
    return Findings(stem, template, parameters or {}, answers, context, headlines, tables, solution)


def handout(problem: Problem, *, stem: str, description: str = "") -> Findings:
    """The rules alone."""
    context = {"problem": problem, "rules": describe(problem, description)}
    return Findings(stem, "any-model/handout.html.j2", {}, {}, context)


def _as_json(found: list[Opening], digits: int) -> list[dict[str, object]]:
    """Once the actions' values have filled their share of the file, the rest go without."""
    before = accumulate((opening.offered * digits for opening in found), initial=0)
    return [o.as_json(spent < MOST_OPENING_DIGITS) for o, spent in zip(found, before, strict=False)]


def _telling_fields(found: list[Opening]) -> list[str]:
    """The fields that tell the opening decisions apart, if one rule makes them all."""
    rules = {rule_of(opening.position) for opening in found}
    if len(rules) != 1:
        return []
    columns = zip(*(opening.position for opening in found), strict=True)
    return [
        f for f, values in zip(rules.pop().fields, columns, strict=True) if len(set(values)) > 1
    ]
