import csv
import io
import json
from fractions import Fraction

import pytest
from example_models import example
from random_models import random_model
from viewers import PHONE, chromium_page, html_text, need_pango, pdf_text
from zoo import TOTALS

from exactdp import ModelError, chance, choose, die, explore, phase, solve, turn
from exactdp.games import dice_trading, shut_the_box
from exactdp.report import any_model
from exactdp.report.files import write_report
from exactdp.report.page import report_html
from exactdp.support.numbers import exact_text


@pytest.fixture(autouse=True)
def _few_runs(monkeypatch):
    monkeypatch.setattr(any_model, "RUNS", 50)


def study_of(name):
    module = example(name)
    return any_model.study(module.problem(), stem=name, description=module.__doc__)


def text_of(problem):
    return html_text(report_html(any_model.study(problem, stem="game")))


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        ("inventory", ["67/16 = 4.1875", "the best action is 3", "cannot be reached"]),
        ("secretary", ["459/1120", "Choose pass when number ≤ 3. Otherwise choose hire."]),
        ("gambler", ["capital ≤ 50. Otherwise choose 100 − capital", "64 tie: 11, 14 or 36"]),
        ("five_alike", ["347897/7558272", "It is 1 with probability 4.60%"]),
        ("forest", ["6561/250", "discounted by a factor of 9/10", "choose wait"]),
        ("frozen_lake", ["14/17", "play has no bound on its length"]),
        ("exploding_die", ["The expected total is 21/5", "nothing to decide"]),
    ],
)
def test_examples(name, phrases):
    text = html_text(report_html(study_of(name)))
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_the_files_of_a_report(tmp_path):
    need_pango()
    module = example("inventory")
    findings = any_model.study(
        module.problem(),
        stem="inventory",
        description=module.__doc__,
        parameters={"price": Fraction(8)},
        parameter_help={"price": "Revenue for each unit sold."},
    )
    write_report(findings, tmp_path)
    text = pdf_text(tmp_path / "inventory.pdf")
    assert text.startswith("Inventory How much should a shop order each month?")
    for phrase in ["67/16", "Order as many units as fit", "price = 8 Revenue for each unit sold."]:
        assert phrase in text
    answers = json.loads((tmp_path / "inventory.json").read_text())["answers"]
    assert answers["value"] == answers["opening"][0]["action_values"]["3"] == "67/16"
    law = list(csv.DictReader(io.StringIO(findings.tables["distribution"])))
    mean = sum(Fraction(row["total"]) * Fraction(row["probability"]) for row in law)
    assert mean == Fraction(67, 16)


def test_every_awkward_model_gets_a_report_with_its_value():
    for name, (problem, value) in TOTALS.items():
        findings = any_model.study(problem, stem="game")
        assert json.loads(findings.json_text())["answers"]["value"] == exact_text(value), name


@pytest.mark.parametrize("seed", range(8))
def test_random_models_with_loops_get_a_report(seed):
    problem = random_model(seed).problem(minimize=seed % 2 == 1)
    try:
        value = solve(problem).value
    except ModelError:
        with pytest.raises(ModelError, match="no total"):
            text_of(problem)
    else:
        shown = exact_text(value).replace("-inf", "−∞").replace("inf", "+∞").replace("-", "−")
        assert f"expected total is {shown}" in text_of(problem)


def test_words_never_recommend_a_tied_action_that_circles():
    @turn
    def room():
        return choose({"circle": room(), "go": Fraction(1, 2)})

    text = text_of(explore(room()))
    assert "choose go" in text
    assert "choose circle" not in text
    assert "tie: circle or go" in text


def test_a_position_without_a_total_is_named_as_such():
    @turn
    def swing(pay):
        if pay == 0:
            return choose({"enter": swing(1), "leave": 5})
        return choose({"on": pay + swing(-pay), "also on": pay + swing(-pay)})

    findings = any_model.study(explore(swing(0)), stem="game")
    assert "swing,1,,,on," in findings.tables["values"]
    text = html_text(report_html(findings))
    assert "(no total)" in text
    assert "the best 1 of 2 actions" in text


def test_a_threshold_that_moves_with_the_turn():
    @turn
    def wait():
        return chance(die(100), offer)

    @phase
    def offer(price):
        return choose({"sell": price, "hold": wait()})

    text = text_of(explore(wait(), turns=8))
    assert "Choose sell once price reaches a threshold that depends on t" in text
    assert "6 51 7 always" in text


def test_order_up_to_levels_are_tabled_as_amounts():
    @turn
    def order(stock):
        return choose({q: (9 if q else 0) + q + sell(stock + q) for q in range(30 - stock)})

    @phase
    def sell(stock):
        def serve(demand):
            return Fraction(stock, 4) + 6 * max(demand - stock, 0) + order(max(stock - demand, 0))

        return chance(die(12), serve)

    problem = explore(order(0), turns=8, minimize=True)
    assert f"{solve(problem).strategy(0, order(0))} − stock" in text_of(problem)


def test_a_large_model_is_summarised_with_the_rest_in_csv():
    findings = any_model.study(shut_the_box.problem(tiles=8), stem="box")
    text = html_text(report_html(findings))
    assert "The choices nearest the start" in text
    assert "box-values.csv" in text
    assert findings.tables["values"].count("\n") == 1 + findings.context["size"]


def test_every_limit_is_stated_when_it_binds(monkeypatch):
    monkeypatch.setattr("exactdp.analysis.checks.MOST_VERIFIED", 3)
    for limit in ["MOST_READ", "MOST_CSV_ROWS"]:
        monkeypatch.setattr(any_model, limit, 20)
    monkeypatch.setattr("exactdp.report.any_model.distribution.MOST_WORK", 20)
    text = text_of(dice_trading.problem())
    for phrase in [
        "too large to summarise",
        "No Bellman check",
        "first 20 of",
        "too many possible",
    ]:
        assert phrase in text


def test_markup_stays_text_and_long_names_fit_a_phone(tmp_path):
    markup, long = r"<b>$\oops$</b>", "long" * 15

    @turn
    def room(name):
        """<script>document.title = 'changed'</script>"""
        return choose({markup: room(long) if name == markup else 1, long: 0})

    findings = any_model.study(explore(room(markup)), stem="game", description="<i>Title</i>")
    write_report(findings, tmp_path, ["html"])
    with chromium_page(tmp_path / "game.html", viewport=PHONE) as page:
        assert page.title() == "<i>Title</i>"
        assert f"the best action is {markup}" in page.inner_text("main")
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
