"""What a student's file makes: the module of a script or a notebook, or an array."""

import __future__

import _thread
import ast
import inspect
import os
import re
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType, ModuleType
from typing import Any

from exactdp.marking.host.magics import parse_cell
from exactdp.support.errors import InputError

SHOWN = 200  # Characters of a submission's text.
_FIELDS = " A position is no number: read its fields by name, as x.field."
_MISREAD = re.compile(r"Position\b|names a position")
_AGAIN_SECONDS = 0.02
_UNSTOPPED = (__name__, "contextlib")


class OutOfTime(BaseException):
    """Passes through a submission's `except Exception`."""


class Work:
    def __init__(self, path: str) -> None:
        self.path = path
        self.made: Any = None
        self.places = {path: ""}  # How a remark names each file or cell that holds code.
        self.failures: list[str] = []  # What a notebook raised, and went on from.
        self.stopped_at: str | None = None  # Where it was when its time to load ran out.

    def load(self, code: str | bytes | list[str] | None, limit: float) -> None:
        """`code` is a script, a notebook's cells, or None for an array."""
        if code is None:
            self.made = _array(self.path)
            return
        # A notebook is the main program, as it was for its author.
        name = "__main__" if isinstance(code, list) else "submission"
        self.made = sys.modules[name] = ModuleType(name)
        self.made.__file__ = self.path
        with suppress(OutOfTime), _stopped_after(limit, self._note_stop):
            if isinstance(code, list):
                self._run_cells(code)
            else:
                if "get_ipython()." in str(code):  # A notebook that was saved as a script.
                    self._stand_in_for_ipython()
                exec(compile(code, self.path, "exec"), vars(self.made))

    def _note_stop(self, frame: FrameType) -> None:
        if self.stopped_at is None:
            self.stopped_at = self._place(reversed(traceback.extract_stack(frame)))

    def _run_cells(self, cells: list[str]) -> None:
        """A statement that fails, such as the import of a plotting library, stops no other."""
        self._stand_in_for_ipython()
        flags = 0
        for number, cell in enumerate(cells, 1):
            name = f"<cell {number}>"
            self.places[name] = f"code cell {number}, "
            statements: list[ast.stmt] = []
            with self._going_on():
                statements = parse_cell(cell, name).body
            for statement in statements:
                with self._going_on():
                    code = compile(ast.Module([statement], []), name, "exec", flags)
                    flags |= code.co_flags & __future__.annotations.compiler_flag
                    exec(code, vars(self.made))

    def _stand_in_for_ipython(self) -> None:
        self.made.display, self.made.get_ipython = _Nothing(), _Nothing()

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            self.failures.append(self.describe(error))

    def describe(self, error: BaseException) -> str:
        """`raises KeyError: 3 (line 7).`"""
        frames: list[Any] = [*traceback.extract_tb(error.__traceback__)]
        place = self._place(frames + [error] * isinstance(error, SyntaxError))
        if isinstance(error, SystemExit):
            return f"calls exit({error.code!r:.80}){place}."
        text = error.msg if isinstance(error, SyntaxError) else str(error)
        hint = _FIELDS * (isinstance(error, TypeError) and bool(_MISREAD.search(text)))
        if hint and isinstance(error, InputError):  # Its own remedy is for one who writes rules.
            text = error.cause
        if isinstance(error, EOFError) and "reading a line" in text:
            hint = " Nobody answers input() during marking."
        text = text.replace(os.path.dirname(self.path) + os.sep, "")[:SHOWN].rstrip(".")
        return f"raises {type(error).__name__}{': ' * bool(text)}{text}{place}.{hint}"

    def _place(self, frames: Iterable[Any]) -> str:
        own = [frame for frame in frames if frame.filename in self.places and frame.lineno]
        return f" ({self.places[own[-1].filename]}line {own[-1].lineno})" if own else ""

    def contents(self) -> tuple[dict[str, list[str]], dict[str, list[tuple[int, ...]]]]:
        """Its functions' parameters and its tables' shapes, by name, the last defined first."""
        if not isinstance(self.made, ModuleType):
            return {}, {"": _shapes(self.made)}
        functions, tables = {}, {}
        for name, thing in reversed(list(vars(self.made).items())):
            with suppress(Exception):
                if name[0] == "_" or inspect.isclass(thing):
                    continue
                if callable(thing):
                    given = inspect.signature(thing).parameters.values()
                    functions[name] = [p.name for p in given if p.default is p.empty]
                elif shapes := _shapes(thing):
                    tables[name] = shapes
        return functions, tables


class _Nothing:
    """Takes any call, and does nothing."""

    def __call__(self, *_: object, **__: object) -> "_Nothing":
        return self

    def __getattr__(self, name: str) -> "_Nothing":
        if name.startswith("_"):
            raise AttributeError(name)
        return self


def _shapes(thing: Any) -> list[tuple[int, ...]]:
    """For each pair of brackets that it takes to reach an item, the sizes. 0 is for any size."""
    if isinstance(thing, list | tuple) and thing:
        return [(len(thing),), *_shapes(thing[0])]
    if isinstance(thing, dict) and thing:
        key, item = next(iter(thing.items()))
        return [(0,) * (len(key) if isinstance(key, tuple) else 1), *_shapes(item)]
    return [tuple(map(int, thing.shape))] if getattr(thing, "ndim", 0) else []


def _array(path: str) -> Any:
    import numpy as np

    try:
        with open(path, "rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except Exception:
        raise InputError(
            "it is no whole NumPy array of numbers or text.",
            "Save it again with numpy.save, from an array whose dtype is not object.",
        ) from None


@contextmanager
def _stopped_after(seconds: float, note: Callable[[FrameType], None]) -> Iterator[None]:
    """Raise OutOfTime in the code inside, again and again in case it is caught."""
    done, main = threading.Event(), threading.get_ident()

    def stop(_: int, frame: FrameType | None) -> None:
        # Not in this file or in contextlib, which may be dealing with the last one.
        if frame and not done.is_set() and frame.f_globals.get("__name__") not in _UNSTOPPED:
            note(frame)
            raise OutOfTime

    def watch() -> None:
        wait = seconds
        while not done.wait(wait):
            wait = _AGAIN_SECONDS
            if sys.platform == "win32":
                _thread.interrupt_main(signal.SIGTERM)
            else:  # A real signal also ends a sleep.
                signal.pthread_kill(main, signal.SIGTERM)

    signal.signal(signal.SIGTERM, stop)
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
