"""The benchmarks compare like with like. Nothing here looks at a time."""

from fractions import Fraction

import pytest

pytest.importorskip("resource")

from benchmarks.compare import agree, measure
from benchmarks.measure import task

NEEDS = {"Storm": "stormpy", "mpq": "gmpy2", "FLINT": "flint", "Fraction": "fractions"}
SMALL = {"trading": 12, "inventory": 3, "box": 8, "cards": 9, "discounted": 12, "average": 7}
FAMILIES = {
    "Storm": ["trading", "inventory", "box", "discounted", "average"],
    "Fraction": ["trading", "inventory", "box", "cards"],
    "mpq": ["trading", "inventory", "box", "cards"],
    "FLINT": ["discounted"],
}


def value(solver, family, *size):
    found = task(solver, family, *size)()
    return found() if callable(found) else found


@pytest.mark.parametrize("peer", FAMILIES)
def test_each_exact_peer_solves_the_same_models(peer):
    pytest.importorskip(NEEDS[peer])
    for family in FAMILIES[peer]:
        ours = value("long_run" if family == "average" else "exactdp", family, SMALL[family])
        assert Fraction(str(value(peer, family, SMALL[family]))) == ours, family


@pytest.mark.parametrize("peer", ["Storm", "FLINT"])
@pytest.mark.parametrize("question", ["stationary", "hitting"])
def test_each_exact_peer_answers_for_the_same_chain(peer, question):
    pytest.importorskip(NEEDS[peer])
    assert value(f"{peer}, {question}", "sparse", 20) == value(question, "sparse", 20)


def test_the_float_solvers_solve_the_same_model():
    pytest.importorskip("quantecon")
    exact = pytest.approx(float(value("exactdp", "trading", 12)), rel=1e-12)
    assert value("QuantEcon", "trading", 12) == exact
    assert value("solve_float", "trading", 12) == exact


def test_a_run_reports_its_value_and_a_difference_is_noticed():
    assert measure("Fraction", ["cards", "1"], limit=60).value == "1/2"
    assert agree(["1/2", "2/4", "0.5000001", "None"])
    assert agree([str(10**400)] * 2)
    assert not agree(["1/2", "0.5001"])
    assert not agree(["1/2", f"{10**20 + 1}/{2 * 10**20}"])


def test_the_outside_workloads_have_their_published_values():
    assert round(float(value("exactdp", "euler", 4)), 6) == 5.673651  # Project Euler's small case.
    assert value("exactdp", "pig", 10) == Fraction(7776, 10961)
    assert round(value("solve_float", "ur", 2), 11) == 0.51857290750  # From RoyalUr.net.
    assert round(float(value("length", "chutes")), 9) == 39.225122308
    assert value("piecewise", "piglet", 3) == 3  # Pieces.
    assert value("distribution", "law", 3) == 6**3
