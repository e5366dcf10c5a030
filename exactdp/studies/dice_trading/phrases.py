"""The phrases from which the report's sentences are made, as HTML.

Only numbers and our own words go into them, so nothing needs escaping.
"""

import re
from collections.abc import Iterable
from fractions import Fraction

from markupsafe import Markup

from exactdp.render.numbers import briefly, integer
from exactdp.render.words import listing, ordinal, plural, spelled

_QUESTION = re.compile(r"\b([12])\(([a-h])\)(?!</a>)")


def prose(*sentences: str) -> Markup:
    """Those that are not empty, in a row. A question's label, such as 1(e), becomes a link."""
    text = " ".join(filter(None, map(str, sentences)))
    return Markup(_QUESTION.sub(r'<a href="#q\1\2">\1(\2)</a>', text))


def question(key: str) -> Markup:
    """`1e` as a link that reads 1(e)."""
    return prose(f"{key[0]}({key[1]})")


def link(text: str, anchor: str) -> str:
    return f'<a href="#{anchor}">{text}</a>'


def clauses(parts: Iterable[str]) -> str:
    """`With 3 dice, double a 6; with 4 dice, double any throw.`"""
    text = "; ".join(parts)
    return text and f"{text[0].upper()}{text[1:]}."


def series(parts: Iterable[str]) -> str:
    return listing(map(Markup, parts))


def points(value: Fraction, longest: int = 8) -> Markup:
    """A gain or a loss: `1 point`, `1/36 ≈ 0.027778 points`, `about 6.4 × 10⁻⁷ points`."""
    return prose(briefly(value, longest, "about "), "point" if value == 1 else "points")


def loses(loss: Fraction) -> Markup:
    return prose(f"loses {points(loss)} against the optimum" if loss else "attains the optimum")


def last_turns(count: int) -> str:
    return "the last turn" if count == 1 else f"the last {spelled(count, 'turn')}"


def nth_die(number: int, noun: bool = True) -> str:
    """`a second die`, `an 11th`."""
    return f"{_article(number)} {ordinal(number)}{' die' * noun}"


def dice(count: int) -> Markup:
    return plural(count, "die", "dice")


def throws(least: int, faces: int) -> str:
    """`a 6`, `an 8 or more`, `any throw`."""
    return "any throw" if least == 1 else f"{_article(least)} {least}{' or more' * (least < faces)}"


def span(first: int, last: int) -> str:
    """`4`, `2–4`, `8–6`."""
    return integer(first) if first == last else f"{integer(first)}–{integer(last)}"


def _article(number: int) -> str:
    return "an" if str(number).startswith("8") or number in (11, 18) else "a"
