import math
from fractions import Fraction

import matplotlib
import pytest
from viewers import pdf_text

from exactdp.render import figures


def test_a_dollar_in_a_label_is_a_dollar():
    name = r"pay $\oops$ or $5"
    picture = figures.lines({name: {1: 1, 2: 3}, "_b": {1: 2}}, "$x$", "y")
    shown = pdf_text(picture.saved_as("pdf"))
    assert name in shown
    assert "$x$" in shown
    assert "_b" in shown


def test_the_same_figure_gives_the_same_bytes_and_leaves_settings_alone():
    before = matplotlib.rcParams["font.family"]
    first, second = (figures.bars({"": {1: Fraction(1, 3)}}, "x", "y") for _ in range(2))
    assert first.saved_as("svg") == second.saved_as("svg")
    assert first.saved_as("png").startswith(b"\x89PNG")
    assert matplotlib.rcParams["font.family"] == before


@pytest.mark.parametrize("draw", [figures.bars, figures.lines])
@pytest.mark.parametrize(
    "points",
    [{}, {0: 0}, {1: math.inf, 2: Fraction(10**400), 3: None, 4: -2}, {"a": 1, (1, 2): 2}],
    ids=["empty", "one point", "gaps", "names"],
)
def test_awkward_data_is_drawn(draw, points):
    assert b"<svg" in draw({"": points}, "x", "y").saved_as("svg")
