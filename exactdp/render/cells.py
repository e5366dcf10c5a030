"""How the things in a table read: values, best actions, and the headings of merged rows."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from numbers import Real
from re import split
from typing import Any

from exactdp.render.language import ENGLISH, Language
from exactdp.render.words import label, labels
from exactdp.support.numbers import decimal_text

NO_CHOICE = "–"
_SHORT = 10**4  # Fractions with a smaller denominator still read well in a table.
_HUGE = 10**15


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
    return isinstance(thing, Real | Decimal) and not isinstance(thing, bool)


def in_order(things: Iterable[Hashable]) -> list[Any]:
    """Each once: numbers by size, `s2` before `s10`, and other names as they came."""
    place: dict[Any, int] = {}

    def rank(thing: Any) -> tuple[Any, ...]:
        if isinstance(thing, Span):
            return rank(thing.values[0])
        if isinstance(thing, Enum):
            members = list(type(thing))
            return 1, members.index(thing) if thing in members else len(members)
        if isinstance(thing, Real | Decimal):
            return 0, thing
        if isinstance(thing, tuple):
            return 2, [rank(part) for part in thing]
        if isinstance(thing, frozenset):
            return 3, len(thing), sorted(map(rank, thing))
        stem, *rest = split("([0-9]{1,18})", thing) if isinstance(thing, str) else [thing]
        if stem == "" and rest[1:] == [""]:
            return 0, int(rest[0])
        return 4, place.setdefault(stem, len(place)), [int(number) for number in rest[::2]]

    return sorted(dict.fromkeys(things), key=rank)


def are_short(numbers: Iterable[Any]) -> bool:
    """Whether a table of these values can show them as fractions."""
    finite = (Fraction(number) for number in numbers if abs(number) != math.inf)
    return all(x.denominator < _SHORT and abs(x.numerator) < _HUGE for x in finite)


def number_text(number: Any, places: int | None) -> str:
    """The fraction, or with `places` the decimal. Only 0 reads as 0."""
    if abs(number) == math.inf:
        return "∞" if number > 0 else "−∞"
    if places is None or not number:
        return label(Fraction(number))
    text = decimal_text(number, places)
    if not text.strip("0.") or abs(number) >= _HUGE:
        top, bottom = number.as_integer_ratio()
        text = f"{Decimal(top) / bottom:.{max(1, min(places, 3))}e}"
    return text.replace("-", "−")


def cell_text(cell: Any, places: int | None = None, say: Language = ENGLISH) -> str:
    """A tuple holds best actions, and a number is a value."""
    if isinstance(cell, tuple):
        return labels(cell, "or", say=say).unescape() if cell else NO_CHOICE
    return number_text(cell, places) if is_number(cell) else label(cell)
