"""One solver on one workload, in its own process: `python -m benchmarks.measure SOLVER NAME`."""

import json
import resource
import sys
import time
from fractions import Fraction
from importlib import import_module
from pkgutil import walk_packages
from typing import Any

OURS = "exactdp", "solve_float"
WITH_GMPY2 = " with gmpy2"


def load(solver: str) -> Any:
    """Import only what this solver needs, so that the peak memory is its own."""
    if solver in ("Fraction", "mpq"):
        ratio = Fraction if solver == "Fraction" else import_module("gmpy2").mpq
        return import_module("benchmarks.recursions").Recursions(ratio)
    if solver in ("solve_float", "QuantEcon"):
        floats = import_module("benchmarks.floats")
        return floats.SolveFloat() if solver == "solve_float" else floats.QuantEcon()
    if solver.startswith("exactdp "):
        return import_module("benchmarks.commands").Command(solver.split()[1])
    modules = {"exactdp": "ours", "Storm": "storm", "FLINT": "flint_policy"}
    return import_module(f"benchmarks.{modules[solver]}")


def import_what_comes_late(needs_scipy: bool) -> None:
    """No solver's imports are timed."""
    solvers = import_module("exactdp.exact")
    for module in walk_packages(solvers.__path__, "exactdp.exact."):
        if not module.name.endswith("closed_form"):  # Which loads sympy.
            import_module(module.name)
    import_module("numpy.random")
    for name in ("csgraph", "linalg") if needs_scipy else ():
        import_module(f"scipy.sparse.{name}")


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def main(solver: str, workload: str, checkout: str = "") -> None:
    """`checkout` is a folder with another version of exactdp."""
    if checkout:
        sys.path.insert(0, checkout)
    if solver.startswith(OURS) and not solver.endswith(WITH_GMPY2):
        sys.modules["gmpy2"] = sys.modules["flint"] = None  # type: ignore[assignment]
    solver = solver.removesuffix(WITH_GMPY2)
    sys.setrecursionlimit(100_000)
    sys.set_int_max_str_digits(0)
    family, size = workload.split("-")
    run = getattr(load(solver), family)
    if solver == "exactdp":
        import_what_comes_late(needs_scipy=family != "box")
    started = time.process_time()
    value = run(int(size))
    if callable(value):
        started = time.process_time()
        value = value()
    seconds = time.process_time() - started
    print(json.dumps({"seconds": seconds, "megabytes": peak_megabytes(), "value": str(value)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
