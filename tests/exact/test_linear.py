import random
from fractions import Fraction

import numpy as np
import pytest

from exactdp.exact.linear import approximate, refinement
from exactdp.exact.linear.refinement import solve_linear


def leaky_rows(size, stay, seed=0):
    """The equations of a random chain that goes on with probability `stay`."""
    rng = random.Random(seed)
    rows = []
    for i in range(size):
        odds = {j: rng.randint(1, 5) for j in rng.sample(range(size), min(size, 3))}
        row = {j: -weight * stay.numerator for j, weight in odds.items()}
        row[i] = row.get(i, 0) + sum(odds.values()) * stay.denominator
        rows.append(row)
    return rows


def assert_solves(rows, rhs):
    x, denominator = solve_linear(rows, rhs)
    assert denominator > 0
    assert all(type(n) is int for n in [*x, denominator])
    assert [sum(a * x[j] for j, a in row.items()) for row in rows] == [denominator * b for b in rhs]


@pytest.fixture
def no_fractions(monkeypatch):
    """Elimination in Fractions would hide a failure of the quicker routes."""
    monkeypatch.setattr(refinement, "fraction_free", None)


@pytest.mark.parametrize("size", [1, 2, 8, 9, 40])
@pytest.mark.parametrize("digits", [0, 1, 9, 14, 16, 30, 400])
@pytest.mark.parametrize("reward", [0, 10, 10**400], ids=["zero", "small", "huge"])
def test_any_conditioning_and_size_of_reward(size, digits, reward):
    size = min(size, 12) if digits > 30 else size
    rng = random.Random(size)
    rows = leaky_rows(size, 1 - Fraction(1, 10**digits))
    assert_solves(rows, [rng.randint(-reward, reward) for _ in rows])


@pytest.mark.usefixtures("no_fractions")
@pytest.mark.parametrize("leak", [20, 10**30])
def test_refinement_needs_no_help(leak):
    assert_solves(leaky_rows(60, 1 - Fraction(1, leak)), list(range(60)))


@pytest.mark.usefixtures("no_fractions")
def test_unknowns_with_unrelated_denominators():
    assert_solves([{i: i + 1} for i in range(500)], [1] * 500)


def test_rows_of_very_different_sizes():
    rows = leaky_rows(30, Fraction(1, 2))
    rows[3] = {j: a * 10**350 + 1 for j, a in rows[3].items()}
    assert_solves(rows, list(range(30)))


@pytest.mark.parametrize("size", [5, 20])
def test_zeros_on_the_diagonal(size):
    assert_solves([{(i + 1) % size: 3, (i + 2) % size: 1} for i in range(size)], [*range(size)])


@pytest.mark.usefixtures("no_fractions")
def test_iteration_and_its_fallback(monkeypatch):
    monkeypatch.setattr(approximate, "_ITERATE_FROM", 0)
    assert_solves(leaky_rows(200, Fraction(19, 20)), [1] + [0] * 199)
    walk = [{j: 2 if j == i else -1 for j in (i - 1, i, i + 1) if 0 <= j < 400} for i in range(400)]
    assert_solves(walk, [1] * 400)


@pytest.mark.parametrize("lie", [np.zeros_like, np.negative, lambda b: b * np.nan, np.sin])
def test_useless_floats_cost_only_time(monkeypatch, lie):
    monkeypatch.setattr(approximate, "float_solvers", lambda matrix: [lie])
    assert_solves(leaky_rows(20, Fraction(9, 10)), list(range(20)))


@pytest.mark.parametrize("bits", [40, 72, 300])
def test_long_multiplication_in_limbs(bits):
    rng = random.Random(bits)
    extremes = [2**bits - 1, 1 - 2**bits]
    rows = [
        {j: rng.choice([*extremes, rng.randint(*extremes[::-1])]) for j in range(60)}
        for _ in range(60)
    ]
    rows[0] = dict.fromkeys(range(60), extremes[0])
    matrix = approximate.Matrix(rows)
    assert matrix._limbs is not None
    most = 2**matrix.digit_bits - 1
    for x in [most] * 60, [-most] * 60, [rng.randint(-most, most) for _ in range(60)]:
        assert (matrix.times(np.array(x)) == matrix.times(np.array(x, dtype=object))).all()
