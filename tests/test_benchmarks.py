"""The benchmarks compare like with like. Nothing here looks at a time."""

from fractions import Fraction

import pytest
from example_models import example

from benchmarks.__main__ import Run, agree, measure
from benchmarks.measure import load
from exactdp import solve

NEEDS = {"Storm": "stormpy", "mpq": "gmpy2", "FLINT": "flint", "Fraction": "fractions"}
SMALL = {"trading": 12, "inventory": 3, "box": 8, "cards": 9, "discounted": 12, "average": 7}
FAMILIES = {
    "Storm": ["trading", "inventory", "box", "discounted", "average"],
    "Fraction": ["trading", "inventory", "box", "cards"],
    "mpq": ["trading", "inventory", "box", "cards"],
    "FLINT": ["discounted"],
}


@pytest.mark.parametrize("peer", FAMILIES)
def test_each_exact_peer_solves_the_same_models(peer):
    pytest.importorskip(NEEDS[peer])
    for family in FAMILIES[peer]:
        theirs = getattr(load(peer), family)(SMALL[family])
        assert Fraction(str(theirs)) == getattr(load("exactdp"), family)(SMALL[family]), family


def test_the_float_solvers_solve_the_same_model():
    pytest.importorskip("quantecon")
    exact = pytest.approx(float(load("exactdp").trading(12)), rel=1e-12)
    assert load("QuantEcon").floats(12)() == exact
    assert load("solve_float").floats(12)() == exact


def test_a_run_reports_its_value_and_a_difference_is_noticed():
    pytest.importorskip("resource")
    run = measure("Fraction", "cards-1", limit=60)
    assert run.value == "1/2"
    assert agree("cards-1", run, Run(0, 0, "2/4"))
    assert not agree("cards-1", run, Run(0, 0, "1/3"))


def test_the_outside_workloads_are_the_problems_that_they_name():
    ours = load("exactdp")
    assert round(float(ours.euler(4)), 6) == 5.673651  # Project Euler's own small case.
    assert ours.jack(3) == solve(example("jacks_car_rental").problem(room=3)).value
    assert ours.pig(10) == Fraction(7776, 10961)
    assert ours.piglet(3) == 3  # Pieces.
    assert ours.law(3) == 6**3
