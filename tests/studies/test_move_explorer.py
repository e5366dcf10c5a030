import random
from fractions import Fraction

import pytest
from box_recursion import Box
from viewers import PHONE, chromium_page

from exactdp.report.files import write_report
from exactdp.studies.shut_the_box import study, variants


def written(folder, **rules):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(variants, "_QUICK", 0)
        return write_report(study(games=1000, **rules), folder, ["html"]).paths[0]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return written(tmp_path_factory.mktemp("report"))


def tile(page, number):
    return page.get_by_role("checkbox", name=str(number), exact=True)


def throw(page, number):
    return page.get_by_role("radio", name=str(number), exact=True)


def moves(page):
    return [row.split("\t") for row in page.locator("#moves tbody tr:visible").all_inner_texts()]


def said(page):
    return " ".join(page.locator("#explorer [data-when]:visible").all_inner_texts())


def test_by_mouse(report):
    with chromium_page(report) as page:
        assert "chance to win is 17.3543%. Pick a throw" in said(page)
        throw(page, 10).click()
        assert [row[:3] for row in moves(page)[:2]] == [
            ["1", "1+9", "14.2118%"],
            ["2", "4+6", "13.3302%"],
        ]
        tile(page, 1).click()
        assert "No game under these rules leaves just these tiles open" in said(page)
        page.get_by_role("button", name="Open every tile").click()
        for number, move in [(12, "3+9"), (12, "4+8"), (12, "5+7")]:
            throw(page, number).click()
            page.get_by_role("button", name=move, exact=True).click()
        throw(page, 5).click()
        assert "A throw of 5 allows no move: the game is lost" in said(page)
        assert moves(page) == []
        tile(page, 6).click()
        assert said(page) == "The game is won."
        assert throw(page, 5).is_disabled()


def test_by_keyboard_and_by_touch_on_a_phone(report):
    with chromium_page(report, viewport=PHONE, has_touch=True) as page:
        tile(page, 8).focus()
        for key in ["Tab", "Space", "Tab", "Space", "ArrowRight"]:  # Shut the 9, and throw a 3.
            page.keyboard.press(key)
        assert [row[1] for row in moves(page)] == ["3", "1+2"]
        for key in ["Tab", "Enter"]:
            page.keyboard.press(key)
        assert not tile(page, 3).is_checked()
        assert page.evaluate("document.activeElement.name") == "throw"

        for control in (tile(page, 3), tile(page, 9), throw(page, 12)):
            control.tap()
            assert min(control.bounding_box()[side] for side in ("width", "height")) >= 44
        assert moves(page)[0][1] == "3+9"
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


@pytest.mark.parametrize(
    "rules",
    [
        {"tiles": 7, "one_die": "optional", "max_tiles": 2, "score": "count"},
        {"tiles": 6, "one_die": "low-sum", "winning_sum": 1},
    ],
)
def test_whole_games_show_the_moves_and_values_of_the_recursion(tmp_path, rules):
    box, rng, seen = Box(**rules), random.Random(0), set()
    with chromium_page(written(tmp_path, **rules)) as page:
        for _ in range(2):
            page.locator("#reopen").click()
            tiles = tuple(range(1, rules["tiles"] + 1))
            while sum(tiles) > box.goal:
                enabled = page.locator("#throws :enabled").evaluate_all("x => x.map(y => +y.value)")
                is_low = rules["one_die"] == "low-sum" and sum(tiles) <= 6
                may_choose = rules["one_die"] == "optional" and max(tiles) <= 6
                assert enabled == list(range(1 if is_low or may_choose else 2, 7 if is_low else 13))
                seen.add(enabled[0])
                if not (playable := [k for k in enabled if box.moves(tiles, k)]):
                    break
                values = box.moves(tiles, number := rng.choice(playable))
                throw(page, number).click()
                rows = moves(page)
                shown = {tuple(map(int, row[1].split("+"))): Fraction(row[3]) for row in rows}
                assert shown == values
                ranked = sorted(values.values(), reverse=box.best is max)
                ranks = [f"{ranked.index(v) + 1}{' (tie)' * (ranked.count(v) > 1)}" for v in ranked]
                assert (list(shown.values()), [row[0] for row in rows]) == (ranked, ranks)
                page.locator("#moves button").first.click()
                tiles = tuple(t for t in tiles if t not in next(iter(shown)))
    assert seen == {1, 2}
