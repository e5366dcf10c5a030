"""One task for each item, here or on any `concurrent.futures.Executor`."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import TypeVar

from exactdp.support.progress import progress

T = TypeVar("T")
R = TypeVar("R")


def run_each(
    task: Callable[[T], R], items: Sequence[T], executor: Executor | None, doing: str, unit: str
) -> list[R]:
    """The results, in the order of the items."""
    if executor is None:
        return [task(item) for item in progress(items, doing, unit)]
    futures = [executor.submit(task, item) for item in items]
    try:
        return [future.result() for future in progress(futures, doing, unit)]
    except BaseException:
        for future in futures:
            future.cancel()
        raise
