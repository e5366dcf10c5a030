"""The program that runs one Python submission and answers the marker's questions about it.

It is run as a script, and imports only the standard library, so that it starts at once. Its
replies are (kind, detail, seconds spent in the submission, what that has printed).
"""

import dis
import io
import os
import pickle
import random
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import partial
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import FunctionType, ModuleType
from typing import Any

MEMORY = 4 * 2**30
_SHOWN = 200
_FIELDS = " A position is no number or tuple: read its fields by name, as x.field."


class Printed(io.RawIOBase):
    """Keeps the start of what is written, and drops the rest."""

    start = b""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.start += bytes(data[: _SHOWN - len(self.start)])
        return len(data)


class PositionNeededError(BaseException):
    """The stand-in will not do. This passes through a submission's `except Exception`."""


class Position:
    """Stands in for exactdp's Position, which would take longer to import than marking takes."""

    may_ask = True

    def __init__(self, rule: str, fields: dict[str, Any]) -> None:
        self.__dict__.update({"rule": rule} | fields, _call=(rule, *fields.items()))

    def __getattr__(self, name: str) -> Any:
        if name in ("self", "_key_") and Position.may_ask:
            raise PositionNeededError
        raise AttributeError(name if name[0] == "_" else f"{self!r} has no field {name!r}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Position) and self._call == other._call

    def __hash__(self) -> int:
        return hash(self._call)

    def __repr__(self) -> str:
        rule, *fields = self._call
        return f"{rule}({', '.join(f'{name}={value!r}' for name, value in fields)})"


class MarkersModules:
    """Finds a module that the marker loaded from a file, under a name that no path leads to."""

    def __init__(self, files: dict[str, str | None]) -> None:
        self.files = files

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, file) if (file := self.files.get(name)) else None


class Host:
    def __init__(self, path: str) -> None:
        self.path, self.rules = path, dict[int, Any]()
        self.printed = Printed()
        self.strategy: Any = None

    def load(self) -> tuple[str, Any]:
        module = sys.modules["submission"] = ModuleType("submission")
        module.__file__ = self.path
        with open(self.path, "rb") as file:
            exec(compile(_as_source(file.read()), self.path, "exec"), module.__dict__)
        self.strategy = getattr(module, "strategy", None)
        return ("loaded", _ignores_t(self.strategy)) if callable(self.strategy) else ("absent", "")

    def question(self, message: bytes) -> Callable[[], tuple[str, Any]]:
        before = self.printed.start
        t, actions, make, number, rule, arguments = pickle.loads(message)
        self.printed.start = before  # Unpickling may import the model, which may print.
        rule = self.rules[number] = self.rules[number] if rule is None else rule
        if make is None:
            position = Position(rule[0], dict(zip(rule[1], arguments, strict=True)))
        else:
            position = make((rule, *arguments))
        return partial(self.answer, t, position, actions)

    def answer(self, t: int, position: Any, actions: tuple[Any, ...]) -> tuple[str, Any]:
        """The places of the actions played, with their probabilities."""
        _refuse_stand_in()
        try:
            answer = self.strategy(t, position)
        finally:
            _refuse_stand_in()
        is_mixed = isinstance(answer, Mapping) and _index(answer, actions) is None
        played = {}
        for action, probability in answer.items() if is_mixed else [(answer, 1)]:
            if probability != 0:
                if (index := _index(action, actions)) is None:
                    return "illegal", repr(action)[:_SHOWN]
                played[index] = _plain(probability)
        return "plays", played

    def reply(self, work: Callable[[], tuple[str, Any]]) -> tuple[str, Any, float, bytes]:
        began = time.perf_counter()
        try:
            kind, detail = work()
        except PositionNeededError:
            Position.may_ask, kind, detail = False, "needs position", ""
        except SystemExit as error:
            kind, detail = "exits", f"it calls exit({error.code!r:.80}){self._line(error)}."
        except BaseException as error:
            text = error.msg if isinstance(error, SyntaxError) else str(error)[:_SHOWN]
            name = type(error).__name__ + f": {text.rstrip('.')}" * bool(text)
            hint = _FIELDS * (isinstance(error, TypeError) and "Position" in text)
            kind, detail = "crashes", f"it raises {name}{self._line(error)}.{hint}"
        return kind, detail, time.perf_counter() - began, self.printed.start

    def _line(self, error: BaseException) -> str:
        frames: list[Any] = [*traceback.extract_tb(error.__traceback__)]
        frames += [error] if isinstance(error, SyntaxError) else []
        lines = [frame.lineno for frame in frames if frame.filename == self.path]
        return f" (line {lines[-1]})" if lines else ""


def _refuse_stand_in() -> None:
    """A submission that has imported exactdp may hand its position to it."""
    if Position.may_ask and "exactdp" in sys.modules:
        raise PositionNeededError


def _as_source(data: bytes) -> str | bytes:
    """Python reads UTF-8, but editors on Windows also save UTF-16 and Windows-1252."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data if b"coding" in data[:200] else data.decode("cp1252", "replace")


def _ignores_t(strategy: object) -> bool:
    """Whether its code never reads its first parameter, which spares many questions."""
    if not isinstance(strategy, FunctionType) or not strategy.__code__.co_argcount:
        return False
    code = strategy.__code__
    operands = [instruction.argval for instruction in dis.get_instructions(code)]
    names = [name for x in operands for name in (x if isinstance(x, tuple) else [x])]
    return not any(name in names for name in (code.co_varnames[0], "locals", "vars", "eval"))


def _index(answer: object, actions: tuple[Any, ...]) -> int | None:
    with suppress(ValueError):
        return actions.index(answer)
    # A class that the marker's own script defines has a twin in this process.
    texts = [repr(action) for action in actions]
    return texts.index(repr(answer)) if repr(answer) in texts else None


def _plain(number: Any) -> Any:
    """A probability in a type that the marker can unpickle. It does the judging."""
    if hasattr(number, "denominator"):
        return Fraction(int(number.numerator), int(number.denominator))
    if isinstance(number, float):
        return float(number)
    return number if type(number) is Decimal else repr(number)[:_SHOWN]


def _stop_when_orphaned(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)


def _contain() -> None:
    """Guard the marker's machine against accidents. This stops nobody who means harm."""
    if sys.platform != "win32":
        import resource

        threading.Thread(target=_stop_when_orphaned, args=[os.getppid()], daemon=True).start()
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))


def main() -> None:
    # The pipes move to other descriptors, where neither print() nor input() can touch them.
    questions, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    path, sys.path[:], files = pickle.load(questions)
    sys.meta_path.append(MarkersModules(files))
    host, sys.argv = Host(path), [path]
    stream: Any = host.printed
    sys.stdout = sys.stderr = io.TextIOWrapper(stream, "utf-8", "replace", write_through=True)
    sys.dont_write_bytecode = True
    warnings.showwarning = lambda *_, **__: None
    random.seed(0)
    _contain()

    def send(reply: object) -> None:
        pickle.dump(reply, replies)
        replies.flush()

    send(("ready", "", 0, b""))
    send(host.reply(host.load))
    while True:
        send(host.reply(host.question(pickle.load(questions))))


if __name__ == "__main__":
    main()
