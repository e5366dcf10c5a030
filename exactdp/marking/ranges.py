"""A cell that stands for many numbers: `0..4`, `0 to 4`, `0-4`, `5..`, `5+`, `<5` or `>=5`."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from exactdp.formats.cells import numeral
from exactdp.support.numbers import parse_number

_FORMS = [
    r"(?P<ge>\S+?)?\s*(?:\.\.\.?|…|\bto\b)\s*(?P<le>\S+)?",
    r"(?P<ge>0|[1-9]\d*)\s*[-\u2013]\s*(?P<le>[1-9]\d*)",  # With a leading 0, it may be a date.
    r"(?P<ge>\d+)\s*\+",
    r"(?:>=|≥)\s*(?P<ge>\S+)|(?:<=|≤)\s*(?P<le>\S+)|>\s*(?P<gt>\S+)|<\s*(?P<lt>\S+)",
]
_PATTERNS = [re.compile(form) for form in _FORMS]


@dataclass(frozen=True)
class Bounds:
    tests: list[tuple[Callable[[Any, Fraction], bool], Fraction]]

    def __contains__(self, number: Any) -> bool:
        return all(holds(number, bound) for holds, bound in self.tests)


def read_range(text: str) -> Bounds | None:
    """None if the text is no range."""
    for pattern in _PATTERNS:
        if found := pattern.fullmatch(text):
            ends = [(getattr(operator, name), x) for name, x in found.groupdict().items() if x]
            return Bounds([(holds, parse_number(numeral(x, "."))) for holds, x in ends])
    return None
