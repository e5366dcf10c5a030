"""Run exactdp and its peers side by side, check that they agree, and print a Markdown table."""

import json
import math
import os
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction

import click

# Each row: our solver, then its peers.
ROWS = {
    "trading-100": ("exactdp", "Storm", "Fraction", "mpq"),
    "trading-200": ("exactdp", "mpq"),
    "inventory-200": ("exactdp", "Storm", "Fraction", "mpq"),
    "box-16": ("exactdp", "Storm", "Fraction", "mpq"),
    "cards-200": ("exactdp", "Fraction", "mpq"),
    "discounted-100": ("exactdp", "Storm", "FLINT"),
    "discounted-1000": ("exactdp", "FLINT"),
    "average-30": ("exactdp", "Storm"),
    "average-1000": ("exactdp",),
    "floats-200": ("solve_float", "QuantEcon"),
    "reports-10": ("exactdp report",),
    "euler-12": ("exactdp", "exactdp with gmpy2"),
    "jack-20": ("exactdp", "exactdp solve", "exactdp report", "exactdp report with gmpy2"),
    "runaway-3000000": ("exactdp",),
    "law-7": ("exactdp",),
    "law-100": ("exactdp",),
    "pig-100": ("exactdp",),
    "piglet-14": ("exactdp",),
    "discounts-40": ("exactdp",),
    # Growth: each pair is a usual size and ten times that.
    "sheet-10": ("exactdp report",),
    "sheet-100": ("exactdp report",),
    "inventory-2000": ("exactdp",),
    "chain-100000": ("exactdp",),
    "chain-1000000": ("exactdp",),
    "ring-1000": ("exactdp",),
    "ring-10000": ("exactdp",),
}
NEW = {"pig-100", "piglet-14", "discounts-40"}  # Version 1.0 cannot do these.
OTHER = "the other version"
# BLAS threads that wait for work would be counted as CPU time.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    value: str


def measure(solver: str, workload: str, limit: int, checkout: str = "") -> Run | str:
    """One run, or why there is none."""
    command = [sys.executable, "-m", "benchmarks.measure", solver, workload, checkout]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=limit, env=os.environ | ONE_THREAD
        )
    except subprocess.TimeoutExpired:
        return f"over {limit}"
    if done.returncode:
        return "failed: " + (done.stderr.strip().splitlines() or ["no message"])[-1]
    return Run(**json.loads(done.stdout.splitlines()[-1]))


def best_runs(workload: str, limit: int, repeat: int, against: str) -> dict[str, Run | str]:
    """The solvers take turns, so that a slow spell of the machine hits them alike."""
    best: dict[str, Run | str] = {}
    for _ in range(repeat):
        for solver in ROWS[workload] + (OTHER,) * bool(against and workload not in NEW):
            earlier = best.get(solver)
            if not isinstance(earlier, str):
                name, checkout = (ROWS[workload][0], against) if solver == OTHER else (solver, "")
                run = measure(name, workload, limit, checkout)
                if earlier is None or (isinstance(run, Run) and run.seconds < earlier.seconds):
                    best[solver] = run
    return best


def agree(workload: str, ours: Run, theirs: Run) -> bool:
    if workload.startswith("floats"):
        return math.isclose(float(ours.value), float(theirs.value), rel_tol=1e-9)
    return "None" in (ours.value, theirs.value) or Fraction(ours.value) == Fraction(theirs.value)


@click.command()
@click.argument("workloads", nargs=-1, type=click.Choice(list(ROWS)), metavar="[WORKLOAD]...")
@click.option("--limit", default=300, show_default=True, help="Seconds allowed for each run.")
@click.option("--repeat", default=3, show_default=True, help="Runs of each; the fastest counts.")
@click.option("--against", default="", metavar="DIR", help="Also run the exactdp in this checkout.")
def main(workloads: tuple[str, ...], limit: int, repeat: int, against: str) -> None:
    """Time exactdp beside its peers. Needs the extra `peers`."""
    sys.set_int_max_str_digits(0)
    print("| workload | solver | CPU seconds | peak MB | its time / ours |\n|---|---|--:|--:|--:|")
    failed = False
    for workload in workloads or ROWS:
        runs = best_runs(workload, limit, repeat, against)
        ours = runs[ROWS[workload][0]]
        for solver, run in runs.items():
            name = workload if solver == ROWS[workload][0] else ""
            if isinstance(run, str):
                failed |= run is ours or run.startswith("failed")
                print(f"| {name} | {solver} | {run} | | |", flush=True)
                continue
            ratio = ""
            if isinstance(ours, Run) and run is not ours:
                ratio = f"{run.seconds / ours.seconds:.3g}"
                if not agree(workload, ours, run):
                    ratio, failed = "THE VALUES DIFFER", True
            cells = name, solver, f"{run.seconds:.3g}", f"{run.megabytes:.0f}", ratio
            print(f"| {' | '.join(cells)} |", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
