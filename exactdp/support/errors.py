"""The errors that exactdp raises on purpose. Each names the cause and the remedy."""

import copy
from pathlib import Path
from typing import Any, Self


class InputError(ValueError):
    """A file, option or argument cannot be used.

    The message is put together from the fields, so that whoever needs a part can read that part.
    """

    position: Any = None  # Where in the game the fault lies,
    route: tuple[str, ...] = ()  # and a way there from the start, step by step.
    file: Path | None = None
    line: int | None = None

    def __init__(self, cause: str = "", remedy: str = "") -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy

    def but(self, **fields: Any) -> Self:
        """A copy with these fields changed."""
        error = copy.copy(self)
        vars(error).update(vars(self) | fields)
        error.args = (error.cause,)
        return error

    @property
    def fault(self) -> str:
        """The place and the cause."""
        if self.position is not None:
            return f"At {self.position!r}: {self.cause}"
        if self.file is not None:
            return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.cause}"
        return str(self.cause)

    def __str__(self) -> str:
        way = ["A way there from the start:", *(f"  {step}" for step in self.route)]
        return "\n".join([f"{self.fault} {self.remedy}".rstrip(), *(way if self.route else [])])

    def __reduce__(self) -> tuple[Any, ...]:
        # A position of a local rule cannot be pickled, and an error must get out of any worker.
        placeless = {} if self.position is None else {"position": None, "cause": self.fault}
        return type(self), self.args, vars(self) | placeless


class ModelError(InputError):
    """The rules, or a strategy for them, cannot answer the question asked."""


class MisuseError(ModelError, TypeError):
    """Something of the wrong type in a rule, such as a float, or a position used as a number."""


class CheckError(Exception):
    """An independent check disagrees with a result."""
