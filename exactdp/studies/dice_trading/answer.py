"""What the function of each question returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exactdp.analysis.checks import Check
    from exactdp.exact.solution import Solution


@dataclass(frozen=True)
class Answer:
    """The question's template sees `data` as `a`, and `context` as `c`."""

    data: Mapping[str, Any]  # Its entry in the JSON.
    context: Mapping[str, Any] = field(default_factory=dict)
    checks: Sequence["Check"] = ()
    headline: str = ""  # A line for the terminal.
    playable: "Solution | None" = None  # Best play that a reader may want advice from.
