"""Marking submissions: each one's exact value, its regret, and the mistakes that cost most."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from exactdp.marking.marker import Marker
from exactdp.marking.verdicts import Mark
from exactdp.model.problem import Problem
from exactdp.support.errors import InputError
from exactdp.support.jobs import run_each

TIME_LIMIT = 10
TOLERANCE = Fraction(1, 10**6)
_LONGEST_LIMIT = 10**6
_worker = threading.local()


def mark(
    model: Problem | Callable[[], Problem],
    files: Iterable[str | os.PathLike[str]],
    *,
    time_limit: float | Fraction = TIME_LIMIT,
    tolerance: float | Fraction = TOLERANCE,
    executor: Executor | None = None,
) -> list[Mark]:
    """Mark Python files with `strategy(t, x)`, strategy tables and tables of values.

    Each Python file runs in its own process for at most `time_limit` seconds. That is no sandbox.
    `tolerance` is the error allowed in a table of floats, as a share of its largest value.
    For an `executor` with processes, `model` must be a function that returns the problem.
    """
    names = [os.fspath(f) for f in ([files] if isinstance(files, str | os.PathLike) else files)]
    if missing := [name for name in names if not os.path.isfile(name)]:
        raise InputError(
            f"There is no file {missing[0]}.", "Check the name, or list a folder's files."
        )
    if not 0 < time_limit <= _LONGEST_LIMIT:
        raise InputError(f"The time limit must be above 0 and at most {_LONGEST_LIMIT:,} seconds.")
    if not 0 <= tolerance < 1:
        raise InputError("The tolerance must be at least 0 and below 1.")
    if not callable(model) and not isinstance(executor, ThreadPoolExecutor | None):
        raise InputError(
            "A problem cannot go to another process.", "Pass the function that makes it."
        )
    make = partial(Marker, model, float(time_limit), Fraction(tolerance))
    task = make().mark if executor is None else partial(_mark_on_worker, make, os.urandom(16))
    marks = run_each(task, [Path(name).absolute() for name in names], executor, "Marking", "files")
    return [replace(each, file=name) for each, name in zip(marks, names, strict=True)]


def _mark_on_worker(make: Callable[[], Marker], batch: bytes, path: Path) -> Mark:
    """A worker solves the game once for a batch of files."""
    if getattr(_worker, "batch", None) != batch:
        _worker.marker, _worker.batch = make(), batch
    marker: Marker = _worker.marker
    return marker.mark(path)
