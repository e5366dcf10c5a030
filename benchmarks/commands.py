"""Whole commands on an example, with everything that they import on the way."""

import io
from contextlib import chdir, redirect_stdout
from tempfile import TemporaryDirectory

from benchmarks.workloads import EXAMPLES
from exactdp.cli.main import main


class Command:
    def __init__(self, name: str) -> None:
        self.name = name

    def jack(self, room: int) -> None:
        with TemporaryDirectory() as folder, chdir(folder), redirect_stdout(io.StringIO()):
            try:
                main([self.name, str(EXAMPLES / "jacks_car_rental.py"), "--room", str(room)])
            except SystemExit as end:
                if end.code:
                    raise
