"""Whole commands, with everything that they import on the way."""

import io
from contextlib import chdir, redirect_stdout
from tempfile import TemporaryDirectory

from benchmarks.workloads import EXAMPLES
from exactdp.cli.main import main


class Command:
    def __init__(self, name: str) -> None:
        self.name = name

    def jack(self, room: int) -> None:
        self._run(str(EXAMPLES / "jacks_car_rental.py"), "--room", str(room))

    def reports(self, turns: int) -> None:
        self._run("dice-trading", "--turns", str(turns))
        self._run("shut-the-box")

    def sheet(self, turns: int) -> None:
        self._run("dice-trading", "--turns", str(turns), "--format", "json")

    def _run(self, *words: str) -> None:
        with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
            try:
                main([self.name, *words])
            except SystemExit as end:
                if end.code:
                    raise
