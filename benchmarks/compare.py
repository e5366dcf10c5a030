"""Run solvers side by side, check that they agree, and print a Markdown table."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import click

from benchmarks.measure import PEERS, RECURSIONS

HERE = str(Path(__file__).parents[1])
# BLAS threads that wait for work would be counted as CPU time.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class Row(NamedTuple):
    name: str
    workload: Sequence[str]  # The family, and its arguments.
    solvers: Sequence[str]  # The others' times are divided by the first one's.
    published: str = "None"


class Run(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    value: str


def options(command: Callable[..., None]) -> Any:
    for option in (
        click.option("--limit", default=300, help="Seconds allowed for each run."),
        click.option("--repeat", default=3, help="Runs of each; the fastest counts."),
        click.option("--against", metavar="DIR", help="Also run the exactdp in this checkout."),
    ):
        command = option(command)
    return command


def measure(solver: str, workload: Sequence[str], limit: int, checkout: str = HERE) -> Run | str:
    """Make one run, or say why there is none."""
    command = [sys.executable, "-m", "benchmarks.measure", checkout, solver, *workload]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=limit, env=os.environ | ONE_THREAD
        )
    except subprocess.TimeoutExpired:
        return f"over {limit}"
    if done.returncode:
        return "failed: " + (done.stderr.strip().splitlines() or ["no message"])[-1]
    return Run(*json.loads(done.stdout.splitlines()[-1]))


def fastest(row: Row, limit: int, repeat: int, against: str | None) -> dict[Any, Run | str]:
    """By solver and checkout. They take turns, so that a slow spell hits them alike."""
    runs: dict[tuple[str, str], list[Any]] = {(solver, HERE): [] for solver in row.solvers}
    if against:
        runs |= {(solver, against): [] for solver in row.solvers if _is_ours(solver)}
    for _ in range(repeat):
        for (solver, checkout), made in runs.items():
            if not made or isinstance(made[0], Run):
                made.append(measure(solver, row.workload, limit, checkout))
    return {key: min(x for x in made if type(x) is type(made[0])) for key, made in runs.items()}


def _is_ours(solver: str) -> bool:
    return solver not in (*PEERS, *RECURSIONS)


def agree(values: Iterable[str]) -> bool:
    """Whether the fractions are equal, and the floats as near as Storm's precision allows."""
    given = [value for value in values if value != "None"]
    exact = {Fraction(value) for value in given if value.lstrip("-").replace("/", "").isdigit()}
    near = [*map(Fraction, given)]  # Some are too large for floats.
    return len(exact) < 2 and all(abs(x - near[0]) <= abs(x) / 500_000 for x in near)


def compare(rows: Iterable[Row], limit: int, repeat: int, against: str | None) -> None:
    """Fail if values differ, a solver fails, or ours passes the limit. `against` may do both."""
    sys.set_int_max_str_digits(0)
    heads = ["workload", "solver", "CPU s", "wall s", "MB", "CPU / the first's"]
    heads += ["other CPU s", "wall s", "MB", "other CPU / ours"] * bool(against)
    _print(heads)
    _print(["---"] * 2 + ["--:"] * (len(heads) - 2))
    faults = []
    for row in rows:
        runs = fastest(row, limit, repeat, against)
        for solver in row.solvers:
            run = runs[solver, HERE]
            cells = [row.name, solver, *_cells(run, runs[row.solvers[0], HERE])]
            _print(
                cells + (_cells(runs[solver, against], run) if (solver, against) in runs else [])
            )
            if isinstance(run, str) and (_is_ours(solver) or run.startswith("failed")):
                faults.append(f"{row.name}, {solver}: {run}")
        if not agree([row.published, *(x.value for x in runs.values() if isinstance(x, Run))]):
            faults.append(f"{row.name}: the values differ")
    if faults:
        raise click.ClickException("\n".join(faults))


def _cells(run: Run | str, base: Run | str) -> list[str]:
    if isinstance(run, str):
        return [run, "", "", ""]
    ratio = f"{run.cpu / base.cpu:.3g}" if isinstance(base, Run) else ""
    return [f"{run.cpu:.3g}", f"{run.wall:.3g}", f"{run.megabytes:.0f}", ratio]


def _print(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
