"""What every page does on a narrow screen."""

import pytest
from viewers import chromium_page

from exactdp.report.files import write_files
from exactdp.studies.shut_the_box import study, variants

# Once the page has settled: the numbers that an edge cuts, and those that are blurred though whole.
WRONGLY_SHOWN = """async () => {
  for (let frame = 0; frame < 4; frame += 1) await new Promise(requestAnimationFrame);
  return [...document.querySelectorAll(".scroll td")].filter((cell) => {
    const [box, own] = [cell.closest(".scroll"), cell].map((x) => x.getBoundingClientRect());
    const lost = Math.max(box.left - own.left, own.right - box.right);
    const isLegible = getComputedStyle(cell).color !== "rgba(0, 0, 0, 0)";
    return isLegible ? lost > 3 : lost <= 0;
  }).map((cell) => cell.textContent);
}"""
SCROLLERS = """() => [...document.querySelectorAll(".scroll, .equation, pre")].map((box) =>
  [box.scrollWidth > box.clientWidth + 1, !!box.previousElementSibling?.matches(".sideways")])"""
SHRINKING = """() => [...document.querySelectorAll(".equation img")].map((image) =>
  image.width / parseFloat(image.style.width) / parseFloat(getComputedStyle(image).fontSize))"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(variants, "_QUICK", 0)
        findings = study(tiles=7, games=1000, seeds=1)
    path = write_files(findings, tmp_path_factory.mktemp("phone"), ["html"]).paths[0]
    with chromium_page(path, viewport={"width": 390, "height": 700}, has_touch=True) as opened:
        yield opened


def test_what_scrolls_says_so_and_shows_no_number_in_part(page):
    assert page.evaluate(WRONGLY_SHOWN) == []
    assert {tuple(pair) for pair in page.evaluate(SCROLLERS)} == {(True, True), (False, False)}
    page.locator(".scroll").evaluate_all("(all) => all.forEach((box) => box.scrollBy(25, 0))")
    assert page.evaluate(WRONGLY_SHOWN) == []
    assert page.locator(".cut").count()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_an_equation_scrolls_before_it_gets_small(page):
    page.set_viewport_size({"width": 160, "height": 700})
    shares = page.evaluate(SHRINKING)
    page.set_viewport_size({"width": 390, "height": 700})
    assert 0.85 < min(shares) < 1


def test_the_contents_are_links_and_there_is_a_way_back(page):
    link = page.locator(".contents a[href='#audit']").first
    assert link.evaluate("(a) => getComputedStyle(a).textDecorationLine") == "underline"
    link.tap()
    assert 44 <= page.locator("#audit").bounding_box()["y"] < 100
    page.touchscreen.tap(40, 22)
    assert 44 <= page.locator("#contents").bounding_box()["y"] < 100


def test_the_advisor_is_one_tap_from_the_first_screen_and_from_any_other(page):
    page.evaluate("scrollTo(0, 0)")
    assert page.locator("header a[href='#advisor']").bounding_box()["y"] < 300
    page.locator("#checks").scroll_into_view_if_needed()
    page.touchscreen.tap(350, 22)
    assert 44 <= page.locator("#advisor").bounding_box()["y"] < 100
