"""What the advisor's page carries, read here as its script reads it."""

import json
import random
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

import pytest
from advisor_reader import bare_page
from box_recursion import Box, random_rules

from exactdp import chance, choose, coin, explore, phase, solve, turn
from exactdp.games import dice_trading, shut_the_box
from exactdp.report.advisor import advisor, game
from exactdp.report.advisor.numerals import Numerals
from exactdp.report.advisor.words import WORDS

SIX = Numerals(6, False, ".")
LONG = Fraction(7**9000 + 1, 3 * 7**9000)


def advice_of(solution):
    """For each (t, rule, *fields): the value, and the (label, value, loss) of each action."""
    data = json.loads(advisor(solution).data)["game"]
    shared, found = data["shared"], {}
    for t, turn_ in enumerate(data["advice"]):
        for node, (value, *ranking) in turn_.items():
            rule, fields, *fork = data["positions"][node]
            labels = [shared[branch][0] for branch in shared[fork[0]][1]] if fork else []
            rows = [(labels[i], shared[q], *(shared[x] for x in loss)) for i, q, *loss in ranking]
            found[t, shared[rule][0], *(shared[x] for x in fields)] = shared[value], rows
    return found


def rounded(number):
    with localcontext(prec=60):
        exact = Decimal(number.numerator) / number.denominator
        return exact.quantize(Decimal("1e-6"), ROUND_HALF_UP)


def read(text):
    return Decimal(text.replace("−", "-"))


@pytest.mark.parametrize("seed", range(8))
def test_boxes_agree_with_the_recursion(seed):
    rules = random_rules(random.Random(seed))
    box, found = Box(**rules), advice_of(solve(shut_the_box.problem(**rules)))
    places = [key[2:] for key in found if key[1] == "shut"]
    assert places
    for tiles, throw in places:
        values = box.moves(tuple(map(int, tiles.split("+"))), int(throw))
        rows = found[0, "shut", tiles, throw][1]
        moves = [tuple(map(int, row[0].split("+"))) for row in rows]
        exact = [values[move] for move in moves]
        assert exact == sorted(values.values(), reverse=box.best is max)
        assert [Fraction(row[1][-1]) for row in rows] == exact
        assert [len(row) == 2 for row in rows] == [value == exact[0] for value in exact]


@turn
def forest(age):
    return choose({"wait": 4 * (age == 2) + grow(age), "cut": age + forest(0)})


@phase
def grow(age):
    return chance(coin(Fraction(1, 10)), lambda fire: forest(0 if fire else min(age + 1, 2)))


@turn
def duel(coins):
    return (
        choose({"take": 2 - duel(coins - 1), "again": duel(coins - 1) - 1, "pass": -duel(coins)})
        if coins
        else 0
    )


@pytest.mark.parametrize(
    "problem",
    [
        dice_trading.problem(turns=6, price=3, doubling=True),
        explore(forest(0), discount=Fraction(9, 10), minimize=True),
        explore(forest(0), turns=90, discount=Fraction(9, 10), final=lambda at: at.age),
        explore(duel(5), players=2, discount=Fraction(2, 3)),
    ],
    ids=["horizon", "loops", "long numbers", "two players"],
)
def test_every_position_has_the_solvers_numbers(problem):
    best = solve(problem)
    found = advice_of(best)
    turns = [None] if problem.turns is None else range(problem.turns + 1)
    places = [(t or 0, at) for t in turns for at in problem.positions(t)]
    assert len(found) == len(places)
    for t, at in places:
        value, rows = found[t, at.rule, *map(str, at)]
        exact, worth = best.value_at(at, t), best.action_values(at, t)
        assert read(value[0]) == rounded(exact)
        assert {row[0]: read(row[1][0]) for row in rows} == {a: rounded(worth[a]) for a in worth}
        assert {row[0]: read(row[2]) for row in rows if row[2:]} == {
            action: rounded(abs(exact - q)) for action, q in worth.items() if q != exact
        }


def first_rows(options, **question):
    @turn
    def pick():
        return choose(options(pick))

    return advice_of(solve(explore(pick(), **question)))[0, "pick"][1]


def test_ties_and_losses_are_exact_at_any_length():
    hair = Fraction(1, 10**500)
    options = {"near": LONG - hair, "far": LONG - 2, "a": LONG, "b": LONG}
    assert first_rows(lambda _: options) == [
        ("a", ["0.333333"]),
        ("b", ["0.333333"]),
        ("near", ["0.333333"], "1.0\xa0×\xa010⁻⁵⁰⁰"),
        ("far", ["−1.666667"], "2.000000"),
    ]


@pytest.mark.parametrize(("side", "text"), [(-1, "0.123456"), (1, "0.123457")])
def test_a_long_loss_is_rounded_correctly_at_a_half(side, text):
    gap = Fraction("0.1234565") + Fraction(side, 10**300)
    assert SIX.loss(LONG, LONG - gap)[1] == text


def test_of_tied_actions_the_one_that_ends_the_game_is_first():
    rows = first_rows(lambda pick: {"circle": pick(), "go": 1})
    assert rows == [("go", ["1"]), ("circle", ["1"])]


def test_infinite_and_missing_totals():
    @turn
    def swing(reward):
        return reward + swing(-reward)

    assert first_rows(lambda pick: {"quit": 5, "stay": 1 + pick()}) == [
        ("stay", ["+∞"]),
        ("quit", ["5"], "∞"),
    ]
    assert first_rows(lambda _: {"swing": swing(1), "quit": 5}) == [
        ("quit", ["5"]),
        ("swing", [], ""),
    ]


@pytest.mark.parametrize(
    ("numerals", "number", "shown"),
    [
        (SIX, 100, ("100",)),
        (SIX, Fraction(-7, 2), ("−3.5",)),
        (SIX, Fraction(1, 2) + Fraction(1, 10**7), ("0.500000", "5000001/10000000")),
        (SIX, Fraction(-1, 3 * 10**7), ("−3.3\xa0×\xa010⁻⁸", "−1/30000000")),
        (SIX, 10**5000, ("1.000000\xa0×\xa010⁵⁰⁰⁰",)),
        (Numerals(4, True, ","), Fraction(1, 6), ("16,6667%", "1/6")),
        (Numerals(4, True, "."), 1 - Fraction(1, 10**7), ("99.99999%", "9999999/10000000")),
    ],
    ids=range(7),
)
def test_numerals(numerals, number, shown):
    assert numerals.value(number) == shown


def test_long_values_make_no_large_page():
    best = solve(explore(forest(0), turns=60, discount=Fraction(10**40 - 1, 10**40)))
    assert best.value.denominator > 10**2000
    assert len(advisor(best).data) < 15_000


@pytest.mark.parametrize("limit", ["MOST_POSITIONS", "MOST_BYTES", "MOST_SQUARED_BITS"])
def test_past_a_limit_the_earliest_turns_are_covered_and_the_page_says_so(monkeypatch, limit):
    best = solve(explore(forest(0), turns=400))
    whole = advice_of(best)
    assert "too large" not in " ".join(advisor(best).notes)
    monkeypatch.setattr(game, limit, 1500)
    part = advice_of(best)
    assert 0 < len(part) < len(whole)
    assert part.items() <= whole.items()
    assert max(t for t, *_ in part) <= min(t for t, *_ in whole.keys() - part.keys())
    assert f"covers the {len(part):,} positions nearest" in advisor(best).notes[-1]


def test_a_page_without_an_advisor_has_no_trace_of_one():
    assert "advisor" in bare_page(solve(explore(forest(0), turns=1)))
    pages = bare_page(None) + bare_page(None, lang="fr")
    assert not re.search("advis|conseil", pages, re.I)


def test_both_languages_fill_in_the_same_things():
    blanks = [{k: sorted(re.findall("{.*?}", v)) for k, v in w.items()} for w in WORDS.values()]
    assert blanks[0] == blanks[1]
