"""The table of workloads, and who runs each."""

from typing import Any

import click

from benchmarks.compare import Row, compare, options

# "exactdp" goes from the rules to the fraction, and "exactdp ..." is a command. The other solvers
# are the tasks in `ours`, and the peers in `measure`.
ROWS = [
    ("trading-100", "exactdp", "Storm", "Fraction", "mpq"),
    ("trading-200", "exactdp", "mpq"),
    ("inventory-200", "exactdp", "Storm", "Fraction", "mpq"),
    ("box-16", "exactdp", "Storm", "Fraction", "mpq"),
    ("cards-200", "exactdp", "Fraction", "mpq"),
    ("discounted-100", "exactdp", "Storm", "FLINT"),
    ("discounted-1000", "exactdp", "FLINT"),
    ("average-30", "long_run", "Storm"),
    ("average-1000", "long_run"),
    # Floats.
    ("trading-200", "solve_float", "QuantEcon"),
    ("pig-100", "explore", "solve_float", "exactdp"),
    ("ur-3", "explore", "solve_float"),
    # Markov chains.
    ("chutes", "length"),
    ("sparse-1000", "stationary", "FLINT, stationary", "Storm, stationary"),
    ("sparse-1000", "hitting", "FLINT, hitting", "Storm, hitting"),
    *(("sparse-2000", task, f"FLINT, {task}") for task in ("stationary", "hitting")),
    # Larger tasks.
    ("studies", "exactdp report"),
    ("euler-12", "exactdp", "verify"),
    ("jack-20", "exactdp", "exactdp solve", "exactdp report", "exactdp report --float"),
    ("piglet-14", "piecewise"),
    ("discounted-40", "piecewise"),
    ("law-7", "distribution"),
    ("law-100", "refusal"),
    ("runaway-3000000", "refusal"),
    # Growth: each pair is a usual size and ten times that.
    *((f"sheet-{turns}", "exactdp report") for turns in (10, 100)),
    ("inventory-2000", "exactdp"),
    *((f"chain-{length}", "exactdp") for length in (100_000, 1_000_000)),
    *((f"ring-{states}", "exactdp") for states in (1_000, 10_000)),
    *((f"banded-{n}", task) for task in ("stationary", "hitting") for n in (1_000, 10_000)),
    ("sparse-10000", "stationary"),
    *((f"drift-{n}", task) for task in ("stationary", "hitting") for n in (1_000, 10_000)),
]
NAMES = click.Choice(list(dict.fromkeys(row[0] for row in ROWS)))


@click.command()
@click.argument("names", nargs=-1, type=NAMES, metavar="[WORKLOAD]...")
@options
def main(names: tuple[str, ...], **how: Any) -> None:
    """Time exactdp beside its peers. Needs the extra `peers`."""
    rows = [Row(name, name.split("-"), solvers) for name, *solvers in ROWS]
    compare([row for row in rows if not names or row.name in names], **how)


if __name__ == "__main__":
    main()
