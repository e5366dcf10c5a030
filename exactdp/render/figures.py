"""Three kinds of figure, drawn from plain data: bars, lines and maps of categories.

Colour is never the only signal: series differ in fill, dash or marker, and regions carry a mark.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from exactdp.render.canvas import (
    COLOURS,
    GREY,
    INK,
    TINTS,
    Picture,
    canvas,
    legend,
    name_ticks,
    real,
)
from exactdp.render.cells import is_number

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
    with canvas(x, y, height) as axes:
        place = _places(axes, series)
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
        return _finish(axes, series, handles, percent, at_x, None)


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
    with canvas(x, y, height) as axes:
        place = _places(axes, series)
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
        return _finish(axes, series, handles, percent, at_x, at_y)


def regions(
    cells: Mapping[tuple[Any, Any], str],
    x: str,
    y: str,
    *,
    blank: str = "",
    order: Sequence[str] = (),
    height: float = 2.8,
) -> Picture:
    """A map of the category at each (x, y). `blank` says what the cells left out mean.

    Maps that are given the same `order` of categories use the same colours and letters.
    """
    with canvas(x, y, height) as axes:
        columns, rows = (_ordered([cell[i] for cell in cells]) for i in (0, 1))
        kinds = {kind: i for i, kind in enumerate(dict.fromkeys([*order, *cells.values()]))}
        grid = [[cells.get((column, row)) for column in columns] for row in rows]
        _paint(axes, grid, kinds, height)
        axes.set(
            xlim=(-0.5, len(columns) - 0.5),
            ylim=(-0.5, len(rows) - 0.5),
            facecolor=GREY if blank else "white",
        )
        axes.grid(visible=False)
        name_ticks(axes.xaxis, columns)
        name_ticks(axes.yaxis, rows)
        key = {f"{_letter(i)}: {kind}": TINTS[i % len(TINTS)] for kind, i in kinds.items()}
        if blank and len(cells) < len(columns) * len(rows):
            key[blank] = GREY
        legend(axes, [Patch(facecolor=c, edgecolor=INK, lw=0.3) for c in key.values()], list(key))
        return Picture(axes, f"A map by {x} and {y}")


def _places(axes: Axes, series: Series) -> dict[Hashable, float]:
    """Where each x stands: numbers at their value, and names evenly spaced."""
    keys = list(dict.fromkeys(key for points in series.values() for key in points))
    if not all(map(is_number, keys)):
        name_ticks(axes.xaxis, keys)
        return {key: i for i, key in enumerate(keys)}
    whole = all(real(key).is_integer() for key in keys)
    axes.xaxis.set_major_locator(MaxNLocator(14, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1))
    return {key: real(key) for key in keys}


def _spacing(spots: list[float]) -> float:
    if len(spots) < 2:
        return 1
    return max(min(b - a for a, b in pairwise(spots)), (spots[-1] - spots[0]) / _MOST_BARS)


def _finish(
    axes: Axes, series: Series, handles: Sequence[Any], percent: bool, at_x: Marks, at_y: Marks
) -> Picture:
    if percent:
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    key = {name: handle for name, handle in zip(series, handles, strict=True) if name != ""}
    rules: list[Any] = [(axes.axvline, *mark) for mark in (at_x or {}).items()]
    rules += [(axes.axhline, *mark) for mark in (at_y or {}).items()]
    for i, (rule, name, value) in enumerate(rules):
        key[name] = rule(real(value), color=INK, linewidth=0.8, linestyle=_DASHES[1 + i % 3])
    legend(axes, list(key.values()), list(key))
    return Picture(axes, f"A chart of {axes.get_ylabel()} against {axes.get_xlabel()}")


def _ordered(values: list[Any]) -> list[Any]:
    distinct = list(dict.fromkeys(values))
    return sorted(distinct) if all(map(is_number, distinct)) else distinct


def _paint(axes: Axes, grid: list[list[str | None]], kinds: dict[str, int], height: float) -> None:
    """Each category's largest rectangle carries its letter, and so does any other with room."""
    marked = set()
    boxes = [
        (k, Rectangle((a - 0.5, c - 0.5), b - a, d - c)) for k, a, b, c, d in _rectangles(grid)
    ]
    for kind, box in sorted(boxes, key=lambda pair: -pair[1].get_width() * pair[1].get_height()):
        box.set(color=TINTS[kinds[kind] % len(TINTS)], linewidth=0.3)
        axes.add_artist(box)
        roomy = box.get_width() > 0.02 * len(grid[0]) and box.get_height() * height > 0.2 * len(
            grid
        )
        if roomy or kind not in marked:
            marked.add(kind)
            x, y = box.get_center()
            axes.text(x, y, _letter(kinds[kind]), ha="center", va="center_baseline", size=8)


def _rectangles(grid: list[list[str | None]]) -> list[tuple[str, int, int, int, int]]:
    """The grid as (kind, left, right, low, high): runs in a row, joined with equal runs below."""
    done, growing = [], dict[tuple[str, int, int], int]()
    for y, row in enumerate([*grid, []]):
        starts = [i for i, kind in enumerate(row) if i == 0 or kind != row[i - 1]]
        ends = [*starts[1:], len(row)]
        runs = [(k, a, b) for a, b in zip(starts, ends, strict=False) if (k := row[a]) is not None]
        done += [(*run, low, y) for run, low in growing.items() if run not in runs]
        growing = {run: growing.get(run, y) for run in runs}
    return done


def _letter(index: int) -> str:
    return chr(ord("A") + index) if index < 26 else str(index + 1)
