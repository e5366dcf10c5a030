"""The look that all figures share, and saving them. matplotlib's own settings are left alone."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from exactdp.render.colours import INK
from exactdp.render.embedding import data_uri
from exactdp.render.words import label

WIDTH, PHONE_WIDTH = (
    6.2,
    4.2,
)  # Inches: the text on paper, and what keeps labels legible on a phone.

_STYLE: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 10.5,
    "text.color": INK,
    "text.parse_math": False,  # A $ in a user's label is a dollar.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.xmargin": 0.02,
    "axes.formatter.useoffset": False,
    "grid.color": "#e2e5e9",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.2,
    "legend.frameon": False,
    "svg.hashsalt": "exactdp",  # The same figure gives the same bytes.
    "savefig.dpi": 200,
}
_NO_DATE: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
}
_CHARACTERS_AN_INCH = 14.5
_SVG = "image/svg+xml"
_NO_GLYPH = "Glyph .* missing|Matplotlib currently does not support"
_BOXES = (
    "A figure's labels have characters that its fonts lack, and show boxes there. "
    "Figures can show Latin, Greek and Cyrillic names."
)


@dataclass(frozen=True)
class Picture:
    """A figure that can be drawn at any width. In a template it prints as an image."""

    draw: Callable[[Figure], None]  # It also sets the height.
    description: str

    def drawn(self, width: float = WIDTH) -> Figure:
        with _styled():
            figure = Figure(figsize=(width, width), layout="constrained")
            self.draw(figure)
        return figure

    def saved_as(self, kind: str, width: float = WIDTH) -> bytes:
        """The content of an `svg`, `png` or `pdf` file."""
        file, figure = io.BytesIO(), self.drawn(width)
        with _styled():
            figure.savefig(file, format=kind, metadata=_NO_DATE.get(kind))
        return file.getvalue()

    def __html__(self) -> Markup:
        small, large = (data_uri(_SVG, self.saved_as("svg", w)) for w in (PHONE_WIDTH, WIDTH))
        return Markup(
            '<picture><source media="screen and (max-width: 36rem)" srcset="{}">'
            '<img class="picture" alt="{}" src="{}"></picture>'
        ).format(small, self.description, large)


def labelled_axes(figure: Figure, x: str, y: str, height: float) -> Axes:
    """The one pair of axes of a figure that is `height` inches high."""
    figure.set_figheight(height)
    axes = figure.add_subplot()
    axes.set(xlabel=cut(x, _line(figure)), ylabel=textwrap.fill(cut(y, 90), int(13 * height)))
    return axes


def legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    """A key above the axes, where it hides nothing. The figure grows to make room for it."""
    if not names:
        return
    line = _line(figure)
    labels = [cut(name, line - 10) for name in names]
    fits_one_line = sum(len(text) + 7 for text in labels) <= line
    columns = len(labels) if fits_one_line else max(1, line // (max(map(len, labels)) + 7))
    figure.set_figheight(figure.get_figheight() + 0.22 * math.ceil(len(labels) / columns))
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, columnspacing=1.4)


def name_ticks(axis: Axis, names: Sequence[Any], share: float = 1) -> None:
    """Label the places 0, 1, 2... with as many of `names` as fit that share of the figure."""
    labels = [cut(label(name), 24) for name in names]
    across = axis is axis.axes.xaxis
    room = share * (_line(axis.axes.figure) / (max(map(len, labels)) + 3) if across else 12)
    needed = math.ceil(len(labels) / room)
    step = next((nice for nice in (1, 2, 5, 10, 20, 50, 100) if nice >= needed), needed)
    places = [i for i, name in enumerate(names) if type(name) is int and not name % step]
    if not 0.7 * len(labels) <= step * len(places) <= len(labels) + 2 * step:
        places = list(range(0, len(labels), step))
    axis.set_ticks(places, [labels[i] for i in places])


def _line(figure: Any) -> int:
    """The characters that fit across."""
    return int(_CHARACTERS_AN_INCH * figure.get_figwidth())


def real(number: Any) -> float:
    """A float to draw. A value that is missing, infinite or too large leaves a gap."""
    return float(number) if number is not None and abs(number) < 1e300 else math.nan


@contextmanager
def _styled() -> Iterator[None]:
    """Our style, and one plain warning in place of matplotlib's for each character it lacks."""
    style = matplotlib.style.context(["default", _STYLE])
    with style, warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _NO_GLYPH)
        yield
    for message in {_BOXES if re.match(_NO_GLYPH, str(w.message)) else w.message for w in caught}:
        warnings.warn(message, stacklevel=1)


def cut(name: object, width: int) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= width else f"{text[: width - 1]}…"
