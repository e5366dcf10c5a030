"""Places, actions and amounts as plain text, for marks, sweeps and the terminal."""

import math
import sys
from collections.abc import Hashable, Sequence
from decimal import Decimal
from fractions import Fraction

from exactdp.model.position import Position
from exactdp.model.problem import Problem
from exactdp.render.numbers import digit_count
from exactdp.support.numbers import Value, decimal_text, exact_text

_MOST_ACTIONS = 4
_SHORT = 30  # Digits.
_LONGEST_IN_HEADLINE = 60
_LONGEST_ON_SCREEN = 800  # Digits. More would push the decimal out of sight.


def place(problem: Problem, t: int, position: Position) -> str:
    """`shop(points=6, dice=1) in turn 1`. With no horizon, the turn does not matter."""
    return repr(position) if problem.turns is None else f"{position!r} in turn {t}"


def either(actions: Sequence[Hashable]) -> str:
    """`keep or double`."""
    more = len(actions) - _MOST_ACTIONS
    return " or ".join(map(str, actions[:_MOST_ACTIONS])) + f" or {more:,} more" * (more > 0)


def approximate(value: Value) -> str:
    """`37.621528`, or `6.4e-7`: only 0 reads as 0."""
    if isinstance(value, float) or not value or Fraction(1, 10**5) <= abs(value) < 10**15:
        return decimal_text(value)
    return f"{Decimal(value.numerator) / value.denominator:.3e}"


def in_a_line(value: Value, longest: float = math.inf) -> str:
    """`35` or `10835/288 (about 37.621528)`. A long number comes after its decimal.

    Past `longest` digits the decimal stands alone. So it does on a screen, but not in a pipe, where
    the digits would fill pages.
    """
    if digit_count(value) > longest:
        return f"about {approximate(value)}"
    if digit_count(value) <= _SHORT:
        text = exact_text(value)
        return f"{text} (about {approximate(value)})" if "/" in text else text
    if digit_count(value) > _LONGEST_ON_SCREEN and sys.stdout.isatty():
        return f"about {approximate(value)} (--json has all {digit_count(value):,} digits)"
    return f"about {approximate(value)} (exactly {exact_text(value)})"


def headline(label: str, value: Value) -> str:
    """One of a report's answers, for the terminal."""
    return f"{label}: {in_a_line(value, _LONGEST_IN_HEADLINE)}"
