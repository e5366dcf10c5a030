"""A Python submission as a strategy. It runs in a process of its own, under a time limit.

That process only ever says which action it plays. The game, its solution and all the arithmetic
stay here, where nothing that a submission does by accident can change them. It is no sandbox.
"""

import io
import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from exactdp.marking.verdicts import SubmissionError, illegal
from exactdp.model.graph import Graph
from exactdp.model.position import Position, position_of, rule_of
from exactdp.model.rule import Rule

_HOST = Path(__file__).with_name("submission_host.py")
_SETTINGS = {"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg", "OPENBLAS_NUM_THREADS": "1"}
_STARTING_SECONDS = 60  # Not counted against the submission.
_SLACK_SECONDS = 1
_ASKED_AGAIN = 200


@contextmanager
def running(path: Path, graph: Graph, time_limit: float) -> Iterator["Submission"]:
    """Load the file in an empty working folder, and stop it and its children afterwards."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        process = subprocess.Popen(
            [sys.executable, "-P", _HOST],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env=os.environ | _SETTINGS,
            start_new_session=True,
        )
        with suppress(BrokenPipeError), process:
            submission = Submission(process, graph, time_limit)
            try:
                submission.load(path)
                yield submission
            finally:
                submission.stop()


class Submission:
    def __init__(self, process: "subprocess.Popen[bytes]", graph: Graph, limit: float) -> None:
        self.process, self.graph, self.limit = process, graph, limit
        self.printed = ""
        self._ignores_t = False
        self._answers: dict[tuple[int, int], dict[Hashable, Any]] = {}
        self._rules: dict[Rule, int] = {}  # Each is sent once, and then named by its number.
        self._needs_positions = False
        self._spent, self._deadline = 0.0, math.inf
        self._stopped = threading.Event()
        self._watch = threading.Thread(target=self._kill_when_due, daemon=True)
        self._watch.start()

    def load(self, path: Path) -> None:
        folders = [*map(os.path.abspath, sys.path), str(path.parent)]
        files = {
            name: vars(m).get("__file__")
            for name, m in sys.modules.copy().items()
            if type(m) is ModuleType
        }
        self._exchange((str(path), folders, files), grace=_STARTING_SECONDS)
        kind, self._ignores_t = self._exchange(None)
        if kind == "absent":
            raise SubmissionError("incomplete", "it has no function strategy(t, x).")

    def strategy(self, t: int, position: Position) -> dict[Hashable, Any]:
        node = self.graph.find(position, t)
        assert node is not None
        if (t, node) not in self._answers:
            self._answers[t, node] = self._ask(t, node)
        return self._answers[t, node]

    def varies(self) -> bool:
        """Ask some questions again, to find a strategy that draws lots or remembers."""
        asked = list(self._answers)
        sample = asked[:: len(asked) // _ASKED_AGAIN + 1] * (_ASKED_AGAIN // (len(asked) + 20) + 1)
        try:
            return any(self._ask(*question) != self._answers[question] for question in sample)
        except SubmissionError as error:
            return error.verdict != "hangs"  # It was within its time without these questions.

    def stop(self) -> None:
        self._stopped.set()
        self._watch.join()

    def _ask(self, t: int, node: int) -> dict[Hashable, Any]:
        actions = self.graph.labels[node]
        try:
            question = self._question(t, node)
        except (pickle.PicklingError, TypeError) as error:
            if not self._needs_positions:
                raise SubmissionError(
                    "no value", f"the position cannot be sent: {error}."
                ) from None
            self._send_positions(False)  # `self` cannot be pickled, but the fields may be.
            return self._ask(t, node)
        kind, detail = self._exchange(question)
        if kind == "needs position":
            self._send_positions(True)
            return self._ask(t, node)
        if kind == "illegal":
            hint = " (is a `return` missing?)" if detail == "None" else ""
            raise illegal(f"it plays {detail}{hint}", actions)
        return {actions[index]: probability for index, probability in detail.items()}

    def _send_positions(self, whole: bool) -> None:
        self._needs_positions = whole
        self._rules.clear()

    def _question(self, t: int, node: int) -> bytes:
        position = self.graph.position(node)
        rule, arguments, kind = rule_of(position), list(position), type(position)
        make = partial(position_of, kind=kind) if self._needs_positions else None
        described = None if rule in self._rules else rule if make else (rule.name, rule.fields)
        number = self._rules.setdefault(rule, len(self._rules))
        file = io.BytesIO()
        _pickler()(file).dump((t, self.graph.labels[node], make, number, described, arguments))
        return file.getvalue()

    def _exchange(self, message: object, grace: float = _SLACK_SECONDS) -> tuple[str, Any]:
        """Send the message, if there is one, and wait for a reply."""
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        self._deadline = time.monotonic() + self.limit - self._spent + grace
        try:
            if message is not None:
                pickle.dump(message, self.process.stdin)
                self.process.stdin.flush()
            kind, detail, seconds, printed = pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise self._silence() from None
        self._deadline, self._spent = math.inf, self._spent + seconds
        self.printed = printed.decode(errors="replace")
        if kind in ("crashes", "exits"):
            raise SubmissionError(kind, detail)
        if self._spent > self.limit:
            raise self._too_slow()
        return kind, detail

    def _silence(self) -> SubmissionError:
        status = self.process.wait()
        if time.monotonic() > self._deadline:
            return self._too_slow()
        if status < 0:
            return SubmissionError("crashes", f"its process is ended by signal {-status}.")
        return SubmissionError("exits", f"it ends its process, with status {status}.")

    def _too_slow(self) -> SubmissionError:
        return SubmissionError("hangs", f"it passes the time limit of {self.limit:g} s.")

    def _kill_when_due(self) -> None:
        while not self._stopped.wait(0.05) and time.monotonic() <= self._deadline:
            continue
        with suppress(OSError):
            if sys.platform != "win32":
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()


@cache
def _pickler() -> type[pickle.Pickler]:
    # Unlike pickle, this can send what a notebook or a script defines.
    import cloudpickle  # type: ignore[import-untyped, unused-ignore]

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, thing: object) -> Any:
            """A rule's function goes by name, so that a submission's own import of it is equal."""
            if isinstance(thing, FunctionType) and thing.__module__ != "__main__":
                named: Any = sys.modules.get(thing.__module__)
                for name in thing.__qualname__.split("."):
                    named = getattr(named, name, None)
                if getattr(named, "__wrapped__", None) is thing:
                    return getattr, (named, "__wrapped__")
            return super().reducer_override(thing)

    return Pickler
