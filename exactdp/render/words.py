"""Counts, lists and the names in a model, as words."""

from collections.abc import Iterable, Sequence
from enum import Enum
from fractions import Fraction
from itertools import groupby
from typing import Any

from markupsafe import Markup, escape

from exactdp.render.language import ENGLISH, Language
from exactdp.render.numbers import digits, integer
from exactdp.support.numbers import Exact, brief, exact_text

_CARDINALS = "no one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth"


def plural(count: Exact, one: str, many: str | None = None) -> Markup:
    """`1 die`, `5,566 rows`."""
    number = integer(count) if count.denominator == 1 else digits(count)
    return Markup("{}&nbsp;{}").format(number, one if abs(count) == 1 else many or f"{one}s")


def spelled(count: int, one: str = "", many: str | None = None) -> str:
    """`three`, or with a noun `one die`, `no dice`; figures from 13 on."""
    names = _CARDINALS.split()
    number = names[count] if 0 <= count < len(names) else integer(count)
    return f"{number} {one if count == 1 else many or f'{one}s'}" if one else number


def ordinal(place: int) -> str:
    """`second`, `21st`."""
    names = _ORDINALS.split()
    if 0 <= place < len(names):
        return names[place]
    ending = "th" if 11 <= place % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(place % 10, "th")
    return f"{integer(place)}{ending}"


def listing(items: Iterable[object], last: str = "and") -> Markup:
    """`a`, `a and b`, `a, b and c`."""
    parts = [escape(item) for item in items]
    if len(parts) < 2:
        return Markup("").join(parts)
    return Markup("{} {} {}").format(Markup(", ").join(parts[:-1]), last, parts[-1])


def spans(integers: Iterable[int], last: str = "and", say: Language = ENGLISH) -> Markup:
    """`0 to 4, 6 and 7`."""
    parts: list[str] = []
    for _, pairs in groupby(enumerate(sorted(set(integers))), lambda pair: pair[1] - pair[0]):
        run = [integer(number) for _, number in pairs]
        parts += [say.text("{first} to {last}", first=run[0], last=run[-1])] if run[2:] else run
    return listing(parts, say.text(last))


def label(thing: object, width: int = 60) -> str:
    """An action, or the value of a field, as its author would write it: `buy`, `1/2`, `{1, 9}`."""
    if isinstance(thing, int | Fraction) and not isinstance(thing, bool):
        text = exact_text(thing).replace("-", "−")
    elif isinstance(thing, frozenset):
        items = sorted(map(label, thing), key=lambda item: (len(item), item))
        text = "{" + ", ".join(items) + "}"
    elif type(thing) is tuple:
        text = "(" + ", ".join(map(label, thing)) + "," * (len(thing) == 1) + ")"
    elif isinstance(thing, Enum):
        text = str(thing.name)
    else:
        text = str(thing) if str(thing).strip() else brief(thing)
    # Long names often differ only at the end.
    return text if len(text) <= width else f"{text[: width - 13]}…{text[-12:]}"


def labels(
    things: Sequence[Any], last: str = "and", most: int = 6, say: Language = ENGLISH
) -> Markup:
    """`keep and double`, `1 to 40`, or the first few and how many more there are."""
    if (
        all(type(thing) is int for thing in things)
        and (runs := spans(things, last, say)).count(",") < most
    ):
        return runs
    names = [label(thing) for thing in things[: most + 1]]
    if len(things) > most + 1:
        names[most] = say.text("{count} more", count=say.count(len(things) - most))
    return listing(names, say.text(last))
