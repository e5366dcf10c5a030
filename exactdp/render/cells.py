"""What a table's cell can hold, and how it reads.

A number is a value, and a tuple holds best actions. The classes here are the other kinds of cell.
"""

import math
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache
from numbers import Real
from typing import Any

from exactdp.render.numbers import HUGE, is_approximate, localised, rounded
from exactdp.render.words import label, labels

NO_CHOICE = "–"
_SHORT_DENOMINATOR = 10**4  # Below this, fractions still read well in a table.


class Forced(tuple[Any, ...]):
    """The only action allowed at a position. It equals the plain tuple, and shows in brackets."""

    __slots__ = ()

    def __new__(cls, action: Hashable) -> "Forced":
        return super().__new__(cls, (action,))

    def __getnewargs__(self) -> tuple[Any, ...]:
        return tuple(self)


@dataclass(frozen=True)
class Valued:
    """A position's value with its best actions, as a grid world shows them."""

    value: Any
    best: tuple[Any, ...]


@dataclass(frozen=True)
class Cell:
    """A cell whose maker says how it reads. `style` names classes of the report's style sheet.

    It may also head a row or a column, and these then stay in the order given.
    """

    text: str
    style: str = ""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Span:
    """Neighbouring values of a field, whose rows or columns were merged."""

    values: tuple[Any, ...]

    def __str__(self) -> str:
        low, high = self.values[0], self.values[-1]
        return f"{label(low)}{' to ' if low < 0 else '–'}{label(high)}"


def is_number(thing: object) -> bool:
    """Whether it is an amount. True and False are names."""
    return isinstance(thing, Real | Decimal) and not isinstance(thing, bool)


def is_choice(cell: object) -> bool:
    """Whether the cell holds actions that were chosen from several."""
    return type(cell) is tuple and bool(cell)


def numbers_in(cells: Iterable[Any]) -> list[Any]:
    """The values that the cells hold."""
    return list(filter(is_number, (c.value if isinstance(c, Valued) else c for c in cells)))


def actions_in(cells: Iterable[Any]) -> list[tuple[Any, ...]]:
    """The tuples of actions that the cells hold."""
    held = (c.best if isinstance(c, Valued) else c for c in cells)
    return [actions for actions in held if isinstance(actions, tuple)]


def in_order(things: Iterable[Hashable]) -> list[Any]:
    """Sort without repeats: numbers by size, `s2` before `s10`, and other names as they came."""
    place: dict[Any, int] = {}

    def rank(thing: Any) -> tuple[Any, ...]:
        if type(thing) is int:  # The usual cases come first, as the tests below are slow.
            return 0, thing
        if type(thing) is str:
            return rank_of_name(thing)
        if isinstance(thing, Enum):
            members = list(type(thing))
            return 1, members.index(thing) if thing in members else len(members)
        if isinstance(thing, tuple):
            return 2, [*map(rank, thing)]
        if isinstance(thing, Span):
            return rank(thing.values[0])
        if isinstance(thing, frozenset):
            return 3, len(thing), sorted(map(rank, thing))
        return (0, thing) if isinstance(thing, Real | Decimal) else rank_of_name(thing)

    @cache
    def rank_of_name(name: Any) -> tuple[Any, ...]:
        stem, *rest = re.split("([0-9]{1,18})", name) if isinstance(name, str) else [name]
        if stem == "" and rest[1:] == [""]:
            return 0, int(rest[0])
        return 4, place.setdefault(stem, len(place)), [int(number) for number in rest[::2]]

    return sorted(dict.fromkeys(things), key=rank)


def are_short(numbers: Iterable[Any]) -> bool:
    """Whether a table can show these values as fractions: all are exact, and none is long."""
    return all(
        not is_approximate(x) and Fraction(x).denominator < _SHORT_DENOMINATOR and abs(x) < HUGE
        for x in numbers
        if abs(x) != math.inf
    )


def cell_text(cell: Any, places: int | None = None) -> str:
    """Write a cell. A value is its fraction or, with `places`, its decimal."""
    if isinstance(cell, Valued):
        value = cell_text(cell.value, places)
        return f"{value} {cell_text(cell.best)}" if cell.best else value
    if isinstance(cell, Forced):
        return f"({label(cell[0])})"
    if isinstance(cell, tuple):
        return labels(cell, "or").unescape() if cell else NO_CHOICE
    if not is_number(cell):
        return "" if cell == "" else label(cell)
    if not cell or (places is None and not isinstance(cell, float)):
        return label(Fraction(cell))
    places = 6 if places is None else places
    return localised(rounded(cell, places, tiny_digits=min(places or 1, 3) + 1))
