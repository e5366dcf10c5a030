import math
import random
from fractions import Fraction
from itertools import product

import pytest
from viewers import pdf_text

from exactdp import Table
from exactdp.render.charts import chart
from exactdp.render.colours import palette
from exactdp.render.layout import lay_out


@pytest.mark.parametrize(
    "shape", [(200,), (3, 4), (21, 21), (90, 3), (4, 70), (3, 9, 5), (9, 2, 2)]
)
def test_every_cell_is_laid_out_once_under_its_own_headings(shape):
    rng = random.Random(0)
    cells = {key: (rng.randrange(99),) for key in product(*map(range, shape)) if rng.random() < 0.9}
    fields = "abc"[: len(shape)]
    cut = max(1, len(shape) - 1)
    found = []
    for block in lay_out(Table(cells, (*fields[:cut],), (*fields[cut:],))).blocks:
        for names, shown in block.rows:
            for (column, _), cell in zip(block.head[-1], shown, strict=True):
                key = [*(value for _, value in block.heading), *names, column][: len(shape)]
                found += [(tuple(map(int, key)), (int(cell.text),))] if cell.text else []
    assert sorted(found) == sorted(cells.items())


def test_amounts_deepen_in_order_and_differ_by_sign():
    colours = palette(range(-4, 6))
    light = {n: sum(bytes.fromhex(colour[1:])) for n, colour in colours.items()}
    assert all(light[n] > light[n + 1] for n in range(5))
    assert all(light[n] > light[n - 1] for n in range(0, -4, -1))
    assert len(set(colours.values())) == 10


def test_a_chart_of_names_is_abbreviated_with_a_key():
    names = ["hit", "stand", "split"]
    cells = {(x, y): (names[(x + y) % 3],) for x in range(3) for y in range(20)}
    layout = lay_out(Table(cells, ("x",), ("y",)))
    assert [cell.text for cell in layout.blocks[0].rows[0][1][:3]] == ["H", "St", "Sp"]
    assert layout.key == ["H is hit, Sp is split and St is stand."]


def test_a_map_paints_each_cell_with_its_own_amount_and_labels_it():
    cells = {(y, x): (700 + (x + y) // 9,) for y in range(12) for x in range(y, 20)}
    picture, _ = chart(Table(cells, ("y",), ("x",)))
    [boxes] = picture.drawn().axes[0].collections
    painted = {}
    for path, colour in zip(boxes.get_paths(), boxes.get_facecolors(), strict=True):
        box = path.get_extents()
        across, up = (range(*map(math.ceil, ends)) for ends in (box.intervalx, box.intervaly))
        painted |= dict.fromkeys(product(up, across), tuple(colour))
    assert len({(cells.get(key), painted[key]) for key in product(range(12), range(20))}) == 5
    assert len(set(painted.values())) == 5
    assert pdf_text(picture.saved_as("pdf")).count("702") == 2  # On its region, and on the scale.


@pytest.mark.parametrize(
    "cell",
    [
        lambda key: Fraction(sum(key), 7) if key[0] else math.inf,
        lambda key: Fraction(3),
        lambda key: Fraction(10**400) if key[0] else "no total",
        lambda key: (key[0], 9) if key[-1] else (),
        lambda key: ("go",) if key[0] else "no total",
    ],
    ids=["values", "constant", "huge", "ties", "names"],
)
@pytest.mark.parametrize("shape", [(3,), (7, 6), (8, 2, 2)])
def test_awkward_tables_are_drawn_or_declined(cell, shape):
    fields, cut = "abc"[: len(shape)], max(1, len(shape) - 1)
    cells = {key: cell(key) for key in product(*map(range, shape))}
    table = Table(cells, (*fields[:cut],), (*fields[cut:],))
    assert lay_out(table).blocks
    if drawn := chart(table):
        assert drawn[0].drawn().axes
        assert drawn[1] == ("These are 6 of 8 maps." if len(shape) == 3 else "")
