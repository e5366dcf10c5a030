"""exactdp beside Storm on DRN files, such as those of the Quantitative Verification Benchmark Set.

    python -m benchmarks.qvbs FOLDER [FILE]...

FOLDER holds the files, `published.json` with the exact value of each by its name, and `README.md`
with a line for each that has its name and its question, such as `R{"time"}min=? [ F "goal" ]`.
Neither loading libraries nor unpacking is timed, as stormpy reads no packed file.
"""

import json
import os
import re
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import click

from benchmarks.__main__ import ONE_THREAD

QUESTION = re.compile(r'([PR])(?:\{"(\w*)"\})?(min|max)?=\? *\[ *F *"(\w+)" *\]')
COLUMNS = (
    "file",
    "states",
    "our read",
    "our solve",
    "Storm's read",
    "Storm's check",
    "ours / Storm's: read",
    "solve",
    "both",
)


class Run(NamedTuple):
    read: float
    solve: float
    value: str
    states: int | None


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def ours(path: str, question: str) -> Run:
    from exactdp import ImportNotice, read_model, solve

    for late in (
        "scipy.sparse.csgraph",
        "scipy.sparse.linalg",
        "exactdp.exact.infinite.total_reward",
    ):
        import_module(late)
    kind, rewards, aim, label = QUESTION.findall(question)[0]
    options = {"reach": label} if kind == "P" else {"until": label, "rewards": rewards or None}
    with warnings.catch_warnings(action="ignore", category=ImportNotice):
        reading, problem = timed(lambda: read_model(path, minimize=aim == "min", **options))
    solving, value = timed(lambda: solve(problem).value)
    return Run(reading, solving, str(value), None)


def storm(path: str, question: str) -> Run:
    import stormpy

    goal, exact = stormpy.parse_property(question), stormpy.environments.exact()
    reading, model = timed(lambda: stormpy.build_model_from_drn[stormpy.Rational](path))
    solving, result = timed(lambda: stormpy.model_checking(model, goal, environment=exact))
    return Run(reading, solving, str(result[model.initial_states[0]].value), model.nr_states)


def measure(solver: str, path: Path, question: str) -> Run:
    """One run, in a process of its own."""
    code = "import json, sys, benchmarks.qvbs as q; print(json.dumps(q.{}(*sys.argv[1:])))"
    command = [sys.executable, "-c", code.format(solver), str(path), question]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    if done.returncode:
        cause = (done.stderr.strip().splitlines() or ["no message"])[-1]
        raise click.ClickException(f"{solver} failed on {path.name}: {cause}")
    return Run(*json.loads(done.stdout.splitlines()[-1]))


def fastest(path: Path, question: str, repeat: int) -> list[Run]:
    """Ours and Storm's. They take turns, so that a slow spell of the machine hits them alike."""
    from exactdp.formats.text import read_bytes

    with TemporaryDirectory() as folder:
        plain = Path(folder, path.name.partition(".drn")[0] + ".drn")
        plain.write_bytes(read_bytes(path))
        rounds = [[measure(s, plain, question) for s in ("ours", "storm")] for _ in range(repeat)]
    return [min(runs, key=lambda run: run.read + run.solve) for runs in zip(*rounds, strict=True)]


def instances(folder: Path, names: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """The question and the published value of each file."""
    try:
        published = json.loads((folder / "published.json").read_text("utf-8"))
        lines = (folder / "README.md").read_text("utf-8").splitlines()
    except (OSError, ValueError) as error:
        raise click.UsageError(f"FOLDER needs published.json and README.md: {error}") from None
    found = {}
    for name in names or published:
        asked = [match for line in lines if name in line and (match := QUESTION.search(line))]
        if not asked or name not in published:
            raise click.UsageError(f"{name} needs a question in README.md, and a published value.")
        found[name] = asked[0][0], published[name]
    return found


def row(*cells: object) -> None:
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, metavar="[FILE]...")
@click.option("--repeat", default=3, type=click.IntRange(1), help="Runs; the fastest counts.")
def main(folder: Path, names: tuple[str, ...], repeat: int) -> None:
    """Time reading and solving each file, in CPU seconds, beside Storm. Needs the extra `peers`."""
    sys.set_int_max_str_digits(0)
    asked, ratios, wrong = instances(folder, names), [], []
    row(*COLUMNS)
    print("|---|" + "--:|" * (len(COLUMNS) - 1))
    for name, (question, published) in asked.items():
        we, they = fastest(folder / name, question, repeat)
        both = (we.read + we.solve) / (they.read + they.solve)
        ratios.append((we.read / they.read, we.solve / they.solve, both))
        row(name.partition(".drn")[0], f"{they.states:,}", *we[:2], *they[:2], *ratios[-1])
        if len({x if x == "inf" else Fraction(x) for x in (we.value, they.value, published)}) > 1:
            wrong.append(name)
    row("geometric mean", *[""] * 5, *map(geometric_mean, zip(*ratios, strict=True)))
    if wrong:
        raise click.ClickException(f"The values differ on {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
