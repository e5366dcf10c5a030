"""`exactdp mark`."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import click

from exactdp.analysis.phrases import approximate
from exactdp.cli.command import ModelCommand, check_output
from exactdp.cli.models import Model
from exactdp.cli.readers import FILE, INTEGER, NUMBER
from exactdp.cli.terminal import in_a_cell, table
from exactdp.cli.workers import workers
from exactdp.formats.tables import csv_text
from exactdp.marking import batch
from exactdp.marking.verdicts import Mark
from exactdp.support.errors import InputError
from exactdp.support.files import cannot_read, write_whole
from exactdp.support.numbers import Value

COLUMNS = ("file", "value", "regret", "value_decimal", "regret_decimal", "verdict", "remarks")


@click.command(cls=ModelCommand, short_help="Value submitted strategies, and find their mistakes.")
@click.argument("model")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--out", type=FILE, help="Write the marks as CSV.")
@click.option(
    "--time-limit", type=NUMBER, default=batch.TIME_LIMIT, help="Seconds for each Python file."
)
@click.option(
    "--tolerance",
    type=NUMBER,
    default="1e-6",
    help="The error allowed in a table of floats, as a share of its largest value.",
)
@click.option("--jobs", type=INTEGER, default=1, help="Files to mark at once.")
def mark(
    model: Model,
    files: tuple[str, ...],
    out: Path | None,
    time_limit: Fraction,
    tolerance: Fraction,
    jobs: int,
) -> Iterator[str]:
    """Give each FILE its exact value in MODEL, its regret, and its costliest mistakes.

    A FILE is a Python file with strategy(t, x), a CSV table of actions or of values, or a folder
    of such files.

    Each Python file runs in its own process, under a time limit. That is no sandbox: it can do
    anything that you can. Mark code that you do not trust in a container or a virtual machine.
    """
    check_output(out, model, ".csv")
    paths = _submissions(files, model, out)
    if any(path.suffix.lower() == ".py" for path in paths):
        click.echo("Note: Python files run with your permissions. This is no sandbox.", err=True)
    with workers(jobs, len(paths), model) as pool:
        marks = batch.mark(model, paths, time_limit=time_limit, tolerance=tolerance, executor=pool)
    if out:
        write_whole(out, csv_text(COLUMNS, map(_row, marks)))
    yield from _lines(marks)
    if out:
        yield f"Wrote {out}"


def _submissions(files: tuple[str, ...], model: Model, out: Path | None) -> list[Path]:
    """A folder stands for its files. Neither the model nor earlier marks are submissions."""
    paths: list[Path] = []
    for path in map(Path, files):
        try:
            inside = sorted(path.iterdir()) if path.is_dir() else None
        except OSError as error:
            raise cannot_read(path, error) from None
        paths += (
            [path] if inside is None else [p for p in inside if p.is_file() and p.name[0] != "."]
        )
    written = [path for path in paths if out and path.resolve() == out.resolve()]
    if written and written[0].is_file() and b"regret" not in written[0].read_bytes()[:100]:
        raise InputError(f"--out would overwrite the submission {out}.", "Choose another name.")
    skipped = {Path(model.name).resolve(), *(path.resolve() for path in written)}
    if not (paths := [path for path in dict.fromkeys(paths) if path.resolve() not in skipped]):
        raise InputError(
            f"There is no submission in {', '.join(files)}.", "Name .py or .csv files."
        )
    return paths


def _row(each: Mark) -> list[object]:
    decimals = map(_decimal, (each.value, each.regret))
    return [each.file, each.value, each.regret, *decimals, each.verdict, " ".join(each.remarks)]


def _decimal(value: Value | None) -> str:
    return "" if value is None else approximate(value)


def _lines(marks: list[Mark]) -> Iterator[str]:
    rows = [
        [m.file, m.verdict, _decimal(m.value), _decimal(m.regret), in_a_cell(m.value)]
        for m in marks
    ]
    yield from table(["file", "verdict", "value", "regret", "exact value"], rows, "<<>><")
    for each in marks:
        if each.remarks:
            yield f"\n{each.file}"
            yield from (f"  {remark}" for remark in each.remarks)
    counts = Counter(each.verdict for each in marks)
    yield f"\nMarked {len(marks):,}: " + ", ".join(f"{n:,} {v}" for v, n in counts.most_common())
