"""The look that all figures share, and saving them. matplotlib's own settings are left alone."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from exactdp.render.embedding import data_uri

INK, GREY = "#1c2128", "#f0f0f0"
# Told apart by readers with any common colour blindness.
COLOURS = ["#1f4e79", "#c8551b", "#2a8a6e", "#8a4f9e", "#a88400", "#5a6470"]
TINTS = ["#c9dcf0", "#f5b98c", "#9fd3bf", "#d9c2e6", "#f3e08f", "#8fb0d6", "#e8a3ad", "#c5cfa0"]
WIDTH = 6.2  # Inches: the width of the text on paper.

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
_LINE = 90  # Characters that fit across a figure.
_NO_GLYPH = "Glyph .* missing|Matplotlib currently does not support"
_BOXES = (
    "A figure's labels have characters that its fonts lack, and show boxes there. "
    "Figures can show Latin, Greek and Cyrillic names."
)


@dataclass(frozen=True)
class Picture:
    """A finished figure. In a template it prints as an image."""

    axes: Axes
    description: str

    def saved_as(self, kind: str) -> bytes:
        """The content of an `svg`, `png` or `pdf` file."""
        file = io.BytesIO()
        assert isinstance(self.axes.figure, Figure)
        with _styled():
            self.axes.figure.savefig(file, format=kind, metadata=_NO_DATE.get(kind))
        return file.getvalue()

    def __html__(self) -> Markup:
        address = data_uri("image/svg+xml", self.saved_as("svg"))
        return Markup('<img class="picture" alt="{}" src="{}">').format(self.description, address)


@contextmanager
def canvas(x: str, y: str, height: float) -> Iterator[Axes]:
    """Labelled axes, `height` inches high, to draw on inside the block."""
    with _styled():
        axes = Figure(figsize=(WIDTH, height), layout="constrained").add_subplot()
        axes.set(xlabel=_cut(x, _LINE), ylabel=textwrap.fill(_cut(y, _LINE), int(13 * height)))
        yield axes


def legend(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    """A key above the axes, where it hides nothing. The figure grows to make room for it."""
    if not names:
        return
    labels = [_cut(name, _LINE - 10) for name in names]
    fits_one_line = sum(len(label) + 7 for label in labels) <= _LINE
    columns = len(labels) if fits_one_line else max(1, _LINE // (max(map(len, labels)) + 7))
    figure = axes.figure
    assert isinstance(figure, Figure)
    figure.set_figheight(figure.get_figheight() + 0.22 * math.ceil(len(labels) / columns))
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, columnspacing=1.4)


def name_ticks(axis: Axis, names: Sequence[Any]) -> None:
    """Label the places 0, 1, 2... with as many of `names` as fit."""
    labels = [_cut(name, 24) for name in names]
    across = axis is axis.axes.xaxis
    room = _LINE // (max(map(len, labels)) + 3) if across else 12
    needed = math.ceil(len(labels) / room)
    step = next((nice for nice in (1, 2, 5, 10, 20, 50, 100) if nice >= needed), needed)
    round_ones = (i for i, name in enumerate(names[:step]) if type(name) is int and not name % step)
    first = next(round_ones, 0)
    axis.set_ticks(range(first, len(labels), step), labels[first::step])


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


def _cut(name: object, width: int) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= width else f"{text[: width - 1]}…"
