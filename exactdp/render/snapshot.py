"""A user's matplotlib figure as it is now, since it may be cleared before it is shown."""

import io
from dataclasses import dataclass
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from exactdp.render.canvas import PHONE_WIDTH, WIDTH
from exactdp.render.embedding import data_uri

_LARGEST_SVG = 400_000  # Bytes. A cloud of points is smaller and quicker as pixels.
_TALLEST = 7.5  # Inches, which leave room on a page for the caption.


@dataclass(frozen=True)
class Snapshot:
    title: str
    x: str
    y: str
    share: float  # Of the line's width.
    large: str
    small: str | None

    def __html__(self) -> Markup:
        source = Markup('<source media="screen and (max-width: 36rem)" srcset="{}">')
        return Markup(
            '<picture>{}<img class="picture own" alt="{}" style="--share: {:.0%}" src="{}">'
            "</picture>"
        ).format(
            source.format(self.small) if self.small else "",
            ", ".join(filter(None, [self.title, self.x, self.y])) or "Figure",
            self.share,
            self.large,
        )


def snapshot(figure: Figure) -> Snapshot:
    width, height = size = figure.get_size_inches().copy()
    large, small, title, x, y = _address(figure), None, figure.get_suptitle(), "", ""
    if len(figure.axes) == 1:
        [axes] = figure.axes
        title, x, y = title or axes.get_title(), axes.get_xlabel(), axes.get_ylabel()
        # On a phone it is drawn smaller, so that its labels need not shrink.
        figure.set_size_inches(PHONE_WIDTH, max(2.2, height * PHONE_WIDTH / width), forward=False)
        try:
            small = _address(figure)
        finally:
            figure.set_size_inches(size[0], size[1], forward=False)
    share = min(1, 0.85 * width / WIDTH, _TALLEST * width / height / WIDTH)
    return Snapshot(title, x, y, share, large, small)


def _address(figure: Figure) -> str:
    def saved(**options: Any) -> bytes:
        file = io.BytesIO()
        with matplotlib.rc_context({"svg.hashsalt": "exactdp", "svg.fonttype": "path"}):
            figure.savefig(file, bbox_inches="tight", dpi=200, **options)
        return file.getvalue()

    svg = saved(format="svg", metadata={"Date": None})
    if len(svg) <= _LARGEST_SVG:
        return data_uri("image/svg+xml", svg)
    return data_uri("image/png", saved(format="png"))
