"""One run, in its own process: `python -m benchmarks.measure CHECKOUT SOLVER FAMILY [SIZE]`."""

import json
import resource
import sys
import time
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from importlib import import_module
from pkgutil import walk_packages
from typing import Any

from benchmarks.workloads import draw_ahead

# A peer's module has a function for each family, unless one is named here.
PEERS = {
    "Storm": "storm",
    "Storm's check": "storm.exact_check",
    "Storm's sound floats": "storm.sound_floats",
    "Storm, stationary": "storm.stationary",
    "Storm, hitting": "storm.hitting",
    "FLINT": "flint_dense",
    "FLINT, stationary": "flint_dense.stationary",
    "FLINT, hitting": "flint_dense.hitting",
    "QuantEcon": "quantecon_floats",
}
RECURSIONS = "Fraction", "mpq"
WITH_GMPY2 = " with gmpy2"


def task(solver: str, family: str, *arguments: Any) -> Callable[[], Any]:
    """Import only what this solver needs, so that the peak memory is its own."""
    if solver in RECURSIONS:
        ratio = Fraction if solver == "Fraction" else import_module("gmpy2").mpq
        recursions = import_module("benchmarks.recursions").Recursions(ratio)
        return partial(getattr(recursions, family), *arguments)
    if solver in PEERS:
        module, _, name = PEERS[solver].partition(".")
        return partial(getattr(import_module(f"benchmarks.{module}"), name or family), *arguments)
    ours = import_module("benchmarks.ours")
    if solver.startswith("exactdp "):
        return partial(ours.command, solver.removeprefix("exactdp "), family, *arguments)
    if family != "box":  # Which needs none of these, and whose memory is compared.
        _import_what_comes_late()
    build = partial(getattr(import_module("benchmarks.models"), family), *arguments)
    return partial(ours.from_the_rules if solver == "exactdp" else getattr(ours, solver), build)


def _import_what_comes_late() -> None:
    for folder in map(import_module, ("exactdp.exact", "exactdp.check")):
        for module in walk_packages(folder.__path__, f"{folder.__name__}."):
            if not module.name.endswith(("closed_form", "long_games")):  # Sympy, in release 1.1.
                import_module(module.name)
    for name in "numpy.random", "scipy.sparse.csgraph", "scipy.sparse.linalg":
        import_module(name)


def _usage() -> tuple[float, float, float]:
    """CPU seconds, worker processes included; seconds by the clock; the largest process in MB."""
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    peak = max(each.ru_maxrss for each in both) / (2**20 if sys.platform == "darwin" else 2**10)
    return sum(each.ru_utime + each.ru_stime for each in both), time.perf_counter(), peak


def main(checkout: str, solver: str, family: str, *words: str) -> None:
    """`checkout` is the folder from which exactdp is imported."""
    sys.path.insert(0, checkout)
    if solver not in (*PEERS, *RECURSIONS) and not solver.endswith(WITH_GMPY2):
        sys.modules["gmpy2"] = sys.modules["flint"] = None  # type: ignore[assignment]
    sys.setrecursionlimit(100_000)
    sys.set_int_max_str_digits(0)
    arguments = [int(word) if word.isdigit() else word for word in words]
    draw_ahead(family, *arguments)
    value = task(solver.removesuffix(WITH_GMPY2), family, *arguments)
    while callable(value):  # Only the last call is timed.
        before = _usage()
        value = value()
    cpu, wall, peak = _usage()
    print(json.dumps([cpu - before[0], wall - before[1], peak, str(value)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
