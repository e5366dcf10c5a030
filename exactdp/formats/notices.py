"""What the readers tell their users."""

from collections.abc import Sequence

from exactdp.support.notices import ImportNotice, notify
from exactdp.support.numbers import brief

__all__ = ["ImportNotice", "listed", "notify"]


def listed(things: Sequence[object], most: int = 10) -> str:
    """`'a', 'b' and 12 more`."""
    rest = f" and {len(things) - most:,} more" if len(things) > most else ""
    return ", ".join(brief(thing, 40) for thing in things[:most]) + rest
