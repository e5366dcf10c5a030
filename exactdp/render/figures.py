"""Bars, lines and dots, drawn from plain data.

Colour is never the only signal: series differ in fill, dash or marker.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from exactdp.render.canvas import Picture, labelled_axes, legend, name_ticks, real
from exactdp.render.cells import is_number
from exactdp.render.colours import COLOURS, INK, TINTS

# A name for the legend -> x -> y. An x is a number or a name; a lone series may be named "".
Series: TypeAlias = Mapping[str, Mapping[Any, Any]]
Marks: TypeAlias = Mapping[str, Any] | None

_DASHES = ["-", "--", "-.", ":"]
_MARKERS = "osD^vP"
_MOST_MARKERS = 40
_MOST_BARS = 200  # Beyond this, bars are thinner than a line.


def bars(
    series: Series,
    x: str,
    y: str,
    *,
    percent: bool = False,
    at_x: Marks = None,
    height: float = 2.5,
) -> Picture:
    """Bars side by side, such as laws. `at_x` names vertical lines, such as a mean."""

    def draw(axes: Axes, place: dict[Hashable, float]) -> list[Any]:
        width = 0.8 * _spacing(sorted(place.values())) / len(series)
        handles = []
        for i, points in enumerate(series.values()):
            xs, ys = [], []
            for key, value in points.items():
                left, top = place[key] + (i - len(series) / 2) * width, real(value)
                if not math.isnan(top):
                    xs += [left, left, left + width, left + width]
                    ys += [0, top, top, 0]
            colour = COLOURS[i % len(COLOURS)]
            fill = [colour, TINTS[i % len(TINTS)], "white"][i % 3] if len(series) > 1 else TINTS[5]
            # One outline for all the bars: thousands of rectangles are slow to draw.
            handles += axes.fill(xs or [0], ys or [0], facecolor=fill, edgecolor=colour, lw=0.6)
        axes.set_ylim(bottom=0 if axes.dataLim.y0 >= 0 else None)
        return handles

    return _picture(draw, series, x, y, height, percent, at_x, None)


def lines(
    series: Series,
    x: str,
    y: str,
    *,
    percent: bool = False,
    at_x: Marks = None,
    at_y: Marks = None,
    height: float = 2.5,
) -> Picture:
    """One line for each series. `at_x` and `at_y` name vertical and horizontal lines."""

    def draw(axes: Axes, place: dict[Hashable, float]) -> list[Any]:
        handles = []
        for i, points in enumerate(series.values()):
            few = len(points) <= _MOST_MARKERS
            handles += axes.plot(
                [place[key] for key in points],
                [real(value) for value in points.values()],
                color=COLOURS[i % len(COLOURS)],
                linestyle=_DASHES[i % len(_DASHES)],
                marker=_MARKERS[i % len(_MARKERS)] if few else "",
            )
        return handles

    return _picture(draw, series, x, y, height, percent, at_x, at_y)


def dots(points: Sequence[tuple[Any, Any]], x: str, y: str, *, height: float = 2.5) -> Picture:
    """A dot at each (x, y)."""

    def draw(axes: Axes, place: dict[Hashable, float]) -> list[Any]:
        xs, ys = [place[key] for key, _ in points], [real(value) for _, value in points]
        axes.yaxis.set_major_locator(_locator(ys, 8))
        return axes.plot(xs, ys, "o", color=COLOURS[0], markersize=1.8)

    return _picture(draw, {"": dict(points)}, x, y, height, False, None, None)


def _places(axes: Axes, series: Series, width: float) -> dict[Hashable, float]:
    """Where each x stands: numbers at their value, and names evenly spaced."""
    keys = list(dict.fromkeys(key for points in series.values() for key in points))
    if not all(map(is_number, keys)):
        name_ticks(axes.xaxis, keys)
        return {key: i for i, key in enumerate(keys)}
    axes.xaxis.set_major_locator(_locator(keys, round(2.3 * width)))
    return {key: real(key) for key in keys}


def _locator(numbers: Iterable[Any], most: int) -> MaxNLocator:
    whole = all(real(number).is_integer() for number in numbers)
    return MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)


def _spacing(spots: list[float]) -> float:
    if len(spots) < 2:
        return 1
    return max(min(b - a for a, b in pairwise(spots)), (spots[-1] - spots[0]) / _MOST_BARS)


def _picture(
    draw: Callable[[Axes, dict[Hashable, float]], list[Any]],
    series: Series,
    x: str,
    y: str,
    height: float,
    percent: bool,
    at_x: Marks,
    at_y: Marks,
) -> Picture:
    """The axes, marks and key around what `draw` puts there. It returns a handle a series."""

    def whole(figure: Figure) -> None:
        axes = labelled_axes(figure, x, y, height)
        handles = draw(axes, _places(axes, series, figure.get_figwidth()))
        if percent:
            axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        key = {name: handle for name, handle in zip(series, handles, strict=True) if name != ""}
        rules: list[Any] = [(axes.axvline, *mark) for mark in (at_x or {}).items()]
        rules += [(axes.axhline, *mark) for mark in (at_y or {}).items()]
        for i, (rule, name, value) in enumerate(rules):
            key[name] = rule(real(value), color=INK, linewidth=0.8, linestyle=_DASHES[1 + i % 3])
        legend(figure, list(key.values()), list(key))

    return Picture(whole, f"A chart of {y} against {x}")
