"""`exactdp piecewise`, as it is typed."""

import json

import pytest
from commands import output, refusal
from example_models import EXAMPLES

PIGLET, TWO_STATES = EXAMPLES / "piglet.py", EXAMPLES / "two_states.csv"


def test_ranges_formulas_and_switches():
    text = output("piecewise", PIGLET, "--goal", 2, "--over", "p=0.1..9/10")
    assert "1/10 < p < 1/2:  2/p\n" in text
    assert "    decide(score=0, pot=1): hold -> toss\n" in text
    assert "1/2 < p < 9/10:  1/p**2\n" in text


def test_json_of_a_data_file():
    data = json.loads(output("piecewise", TWO_STATES, "--over", "discount=0..1", "--json"))
    assert (data["format"], data["parameter"]) == (1, "discount")
    first, second = data["pieces"]
    assert first["high"]["exact"] == second["low"]["exact"] == "10/11"
    assert (first["numerator"], first["denominator"]) == (["11", "-10"], ["1", "-1"])
    assert second["changes"][0]["after"] == ["run gently"]


@pytest.mark.parametrize(("kind", "mark"), [("svg", b"<svg"), ("png", b"PNG"), ("pdf", b"%PDF")])
def test_figure(tmp_path, kind, mark):
    path = tmp_path / f"value.{kind}"
    assert "Wrote" in output("piecewise", TWO_STATES, "--over", "discount=0..1", "--figure", path)
    assert mark in path.read_bytes()[:500]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["p"], "two ends of a range"),
        (["p=0..1:0.1"], "two ends of a range"),
        (["p=0..x"], "Write it like p=0..1"),
        (["p=1..0"], "lower end first"),
        (["p=0..2"], "End the range there"),
        (["q=0..1"], "Choose from goal, p"),
        (["p=0..1", "--p", "1/2"], "leave out --p"),
        (["p=0..1", "--over", "goal=1..2"], "one parameter"),
        (["p=0..1", "--figure", "value.gif"], ".svg"),
        (["goal=2..5"], "use sweep"),
    ],
)
def test_bad_options(words, message):
    assert message in refusal("piecewise", PIGLET, "--over", *words)


@pytest.mark.parametrize("words", ["dice-trading price=1..8", "shut-the-box tiles=3..6"])
def test_a_built_in_game_changes_its_shape(words):
    game, over = words.split()
    message = refusal("piecewise", game, "--over", over)
    assert message.startswith("Error: At ")
    assert "changes the shape of the game. Instead of piecewise, use sweep" in message
