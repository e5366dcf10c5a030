import math
import random
from fractions import Fraction

import numpy as np
import pytest

from exactdp.exact.linear import approximate, float_solvers, refinement
from exactdp.exact.linear.reconstruction import (
    GUARD,
    Binary,
    ContinuedFraction,
    add_up,
    numerators_of,
)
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
    monkeypatch.setattr(float_solvers, "_ITERATE_FROM", 0)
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


@pytest.mark.parametrize("zeros", [0, 100])
def test_a_well_mixed_matrix_is_solved_by_schur_complements(zeros):
    rows = leaky_rows(600, Fraction(19, 20))
    rows[1 : zeros + 1] = rows[zeros:0:-1]  # This takes their strong entries off the diagonal.
    matrix, b = approximate.Matrix(rows).floats(), np.sin(np.arange(600))
    solve, _sparse_factors = float_solvers.float_solvers(matrix)
    assert np.abs(matrix @ solve(b) - b).max() < 1e-12
    assert len(float_solvers._independent_pivots(matrix)) > 100


@pytest.mark.parametrize("hub", [False, True])
def test_a_band_keeps_sparse_factors(hub):
    rows = [{0: -hub, max(i - 1, 0): -1, min(i + 1, 599): -1, i: 4} for i in range(600)]
    matrix = approximate.Matrix(rows).floats()
    assert not float_solvers._is_well_mixed(matrix)
    assert not float_solvers._is_well_mixed(matrix.T.tocsr())


def test_a_narrow_band_that_floats_cannot_solve_needs_no_long_decimals():
    rows = [
        {j: a for j, a in [(i - 1, -1), (i, 3), (i + 1, -2)] if 0 <= j < 999} for i in range(999)
    ]
    rows[-1][998] = 1
    assert all(x.bits <= 512 for x in approximate.approximate_solvers(approximate.Matrix(rows)))
    assert_solves(rows, [3] * 999)


@pytest.mark.parametrize("seed", range(30))
def test_a_denominator_is_found_as_soon_as_its_digits_are_in(seed):
    rng = random.Random(seed)
    x = Fraction(rng.randint(-(2**900), 2**900), rng.getrandbits(rng.randint(1, 900)) + 1)
    found, rest, places = ContinuedFraction(), x, 40
    while True:
        digits = math.floor(rest * 2**places) + rng.randint(-99, 99)
        rest -= Fraction(digits, 2**places)
        denominator = found.add(digits, -places).denominator(places - 8)
        if places - 8 >= 2 * x.denominator.bit_length() + 34:
            break
        assert not denominator
        places += rng.randint(1, 300)
    assert denominator == x.denominator


@pytest.mark.parametrize(("bits", "count", "size"), [(52, 600, 3), (30, 5, 700), (700, 4, 5)])
@pytest.mark.parametrize("factor", [1, 2**999 - 1], ids=["one", "long"])
def test_long_multiplication_by_matrices(bits, count, size, factor):
    rng, most = random.Random(bits), 2**bits - 1
    columns = [
        [most, -most, *(rng.randint(-most, most) for _ in range(size - 2))] for _ in range(count)
    ]
    terms = [Binary(np.array(x), 50 - 20 * k) for k, x in enumerate(columns)]
    sums = [sum(int(x[i]) << e + 20 * count for x, e in terms) * factor for i in range(size)]
    assert [*add_up(terms, factor, 20 * count)] == sums
    cut = zip(add_up(terms, factor, 0), sums, strict=True)
    assert all(abs(a - (b >> 20 * count)) < 2**GUARD for a, b in cut)


def test_factors_that_a_denominator_lacks_are_found():
    x = [Fraction(1, 7), Fraction(-5, 42), Fraction(3, 7 * 1009)]
    terms = [Binary(np.array([round(a * 2**200) for a in x], dtype=object), -200)]
    numerators, denominator = numerators_of(7, terms, 200)
    assert [Fraction(a, denominator) for a in numerators] == x
    assert numerators_of(7, terms, 40) == ([], 0)
