"""Numbers, tables and notices as the terminal shows them."""

import re
from collections.abc import Iterator, Sequence

import click

from exactdp.render.numbers import digit_count
from exactdp.support.numbers import Value, exact_text

_WIDEST_CELL = 55


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """A stand-in for `warnings.showwarning`, without the line of our code that warned."""
    click.echo(harmless(f"Note: {message}"), err=True)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], align: str) -> Iterator[str]:
    """The lines of a table. `align` has a `<` or a `>` for each column."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        cells = zip(row, align, widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip()


def harmless(text: str) -> str:
    """Users' text, without the characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def in_a_cell(value: Value | None) -> str:
    """The fraction, unless it would swamp a table."""
    if value is None:
        return ""
    count = digit_count(value)
    return exact_text(value) if count < _WIDEST_CELL else f"({count:,} digits)"
