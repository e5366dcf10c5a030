"""A folder imports only from the floors below its own."""

import ast
import subprocess
import sys
from pathlib import Path

import exactdp

PACKAGE = Path(exactdp.__file__).parent
FLOORS = [
    {"support"},
    {"model", "render"},
    {"exact", "check", "games", "formats"},
    {"analysis"},
    {"marking"},
    {"report"},
    {"studies"},
    {"cli"},
    {"__init__", "__main__"},
]
FLOOR = {part: number for number, parts in enumerate(FLOORS) for part in parts}


def imported_parts(source):
    for node in ast.walk(ast.parse(source)):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, "imports are absolute"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        for package, part, *_ in (f"{name}.__init__".split(".") for name in names):
            if package == "exactdp":
                yield part if part in FLOOR else "__init__"


def forbidden(part, source):
    return {
        other for other in imported_parts(source) if other != part and FLOOR[other] >= FLOOR[part]
    }


def test_each_folder_imports_only_from_below():
    files = {path.relative_to(PACKAGE): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
    found = {str(path): forbidden(Path(path.parts[0]).stem, text) for path, text in files.items()}
    assert len(found) > 20
    assert {path: parts for path, parts in found.items() if parts} == {}


def test_upward_and_sideways_imports_are_noticed():
    assert forbidden("check", "def f():\n from exactdp.exact.finite.backup import Sweep") == {
        "exact"
    }
    assert forbidden("model", "import exactdp.cli.main") == {"cli"}
    assert forbidden("games", "from exactdp import solve") == {"__init__"}


def test_importing_the_package_loads_no_heavy_library():
    heavy = {"sympy", "jinja2", "matplotlib", "weasyprint", "ziamath", "click", "scipy"}
    code = "import sys, exactdp; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "exactdp.model.law" in loaded.stdout.split()
    assert heavy.isdisjoint(loaded.stdout.split())
