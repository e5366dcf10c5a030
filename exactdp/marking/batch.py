"""Marking submissions: each one's exact value, its regret, and the mistakes that cost most."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from fractions import Fraction
from functools import cache, partial
from pathlib import Path
from typing import Any

from exactdp.marking.adapters import read_adapter
from exactdp.marking.hand_ins import HandIn, gathered
from exactdp.marking.marker import Marker
from exactdp.marking.verdicts import Mark
from exactdp.model.problem import Problem
from exactdp.support.errors import InputError
from exactdp.support.jobs import run_each

TIME_LIMIT = 10
TOLERANCE = Fraction(1, 10**6)
_LONGEST_LIMIT = 10**6
_worker = threading.local()

Name = str | os.PathLike[str]


def mark(
    model: Problem | Callable[[], Problem],
    files: Iterable[Name],
    *,
    adapter: Name | Callable[[Any], Any] | None = None,
    time_limit: float | Fraction = TIME_LIMIT,
    tolerance: float | Fraction = TOLERANCE,
    executor: Executor | None = None,
) -> list[Mark]:
    """Mark scripts, notebooks, arrays and tables, or folders and archives of them.

    Each program runs in its own process, with `time_limit` seconds to load and as many to answer.
    That is no sandbox. `adapter` is a function `adapt(work)` that returns a strategy, or its file.
    `tolerance` is the error allowed in a table of floats, as a share of its largest value.
    For an `executor` with processes, `model` must be a function that returns the problem.
    """
    names = [os.fspath(f) for f in ([files] if isinstance(files, str | os.PathLike) else files)]
    skipped = [Path(adapter).resolve()] if adapter and not callable(adapter) else []
    with gathered(names, skipped) as hand_ins:
        return mark_each(model, hand_ins, adapter, time_limit, tolerance, executor)[0]


def mark_each(
    model: Problem | Callable[[], Problem],
    hand_ins: list[HandIn],
    adapter: Name | Callable[[Any], Any] | None,
    time_limit: float | Fraction,
    tolerance: float | Fraction,
    executor: Executor | None,
    with_pages: bool = False,
) -> tuple[list[Mark], list[str]]:
    """The marks, and a page of feedback for each if that is asked for."""
    if not 0 < time_limit <= _LONGEST_LIMIT:
        raise InputError(
            f"The time limit must be above 0 and at most {_LONGEST_LIMIT:,} seconds.",
            f"Leave it out for {TIME_LIMIT}.",
        )
    if not 0 <= tolerance < 1:
        raise InputError(
            "The tolerance must be at least 0 and below 1.",
            "Give it as a share of the largest value, such as 1e-6.",
        )
    if not callable(model) and not isinstance(executor, ThreadPoolExecutor | None):
        raise InputError(
            "A problem cannot go to another process.", "Pass the function that makes it."
        )
    adapt = None if adapter is None else read_adapter(adapter)
    make = partial(Marker, model, float(time_limit), Fraction(tolerance), adapt)
    marker = partial(_on_worker, make, os.urandom(16)) if executor else cache(make)
    task = partial(_mark_one, marker, with_pages)
    results = run_each(task, hand_ins, executor, "Marking", "submissions")
    return [each for each, _ in results], [page for _, page in results if with_pages]


def _mark_one(marker: Callable[[], Marker], with_page: bool, hand_in: HandIn) -> tuple[Mark, str]:
    judged = marker().mark(hand_in)
    if not with_page:
        return judged.mark, ""
    from exactdp.marking.feedback import feedback_page

    return judged.mark, feedback_page(marker().judge, judged)


def _on_worker(make: Callable[[], Marker], batch: bytes) -> Marker:
    """A worker solves the game once for a batch of files."""
    if getattr(_worker, "batch", None) != batch:
        _worker.marker, _worker.batch = make(), batch
    marker: Marker = _worker.marker
    return marker
