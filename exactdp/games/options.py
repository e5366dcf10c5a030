"""Checking the options of a game."""

import operator
from typing import Any

from exactdp import ModelError


def whole(option: Any, name: str, least: int, most: int | None = None) -> int:
    """The option as an int, if it is a whole number in range."""
    is_whole = hasattr(option, "__index__") and not isinstance(option, bool)
    if is_whole and least <= option and (most is None or option <= most):
        return operator.index(option)
    allowed = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
    raise ModelError(
        f"{name} must be a whole number {allowed}, not {quoted(option)}.",
        "Give such a number, or leave the option out.",
    )


def quoted(option: object) -> str:
    """The option as a message shows it. Python refuses to print the longest integers."""
    is_long = isinstance(option, int) and abs(option) >= 10**80
    return "<a very long number>" if is_long else f"{option!r:.80}"
