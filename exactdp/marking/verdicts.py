"""What marking can say of a submission."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from exactdp.support.numbers import Value, brief

Verdict: TypeAlias = Literal[
    # A strategy with a value.
    "optimal",
    "suboptimal",
    "prints",
    "varies",
    # A submission that failed.
    "crashes",
    "hangs",
    "exits",
    "illegal move",
    "incomplete",
    "ambiguous",
    "unreadable",
    "no value",
    # A table of values.
    "right values",
    "wrong values",
]


@dataclass(frozen=True)
class Mark:
    """`value` and `regret` are None for a submission that failed, and for a table of values."""

    file: str
    verdict: Verdict
    value: Value | None = None
    regret: Value | None = None
    remarks: tuple[str, ...] = ()
    student: str = ""  # Empty for a file that is in no student's folder.

    @property
    def optimal(self) -> bool | None:
        """Whether its play is optimal, whatever the verdict. None if it has no one way to play."""
        return None if self.regret is None or self.verdict == "varies" else not self.regret


class SubmissionError(Exception):
    """A submission cannot be valued. The message goes on from "At this position, ..."."""

    def __init__(self, verdict: Verdict, message: str) -> None:
        super().__init__(message)
        self.verdict: Verdict = verdict


def illegal(played: str, actions: Iterable[Hashable]) -> SubmissionError:
    return SubmissionError(
        "illegal move", f"{played}, which is not allowed. Choose from {brief(list(actions), 200)}."
    )
