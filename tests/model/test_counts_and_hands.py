import math
from fractions import Fraction
from itertools import product

import pytest

from exactdp import ModelError, poisson, sorted_dice, uniform


@pytest.mark.parametrize("mean", [0, 3, Fraction(5, 2)])
@pytest.mark.parametrize("most", [0, 1, 20])
def test_poisson_is_conditioned_on_its_cap(mean, most):
    weights = {k: Fraction(mean**k, math.factorial(k)) for k in range(most + 1)}
    assert poisson(mean, most) == {k: w / sum(weights.values()) for k, w in weights.items() if w}


@pytest.mark.parametrize(("dice", "faces"), [(0, 6), (3, 1), (4, 6), (2, 9)])
def test_sorted_dice_against_every_throw(dice, faces):
    throws = product(range(1, faces + 1), repeat=dice)
    assert sorted_dice(dice, faces) == uniform(tuple(sorted(throw)) for throw in throws)


@pytest.mark.parametrize(
    ("make", "arguments", "message"),
    [
        (poisson, (2.5, 10), r"Fraction\(5, 2\)"),
        (poisson, (-1, 10), "0 or more"),
        (poisson, (3, 10**6), "too long"),
        (sorted_dice, (10**9, 10**9), "outcomes"),
        (sorted_dice, (10**9, 1), "too long"),
        (sorted_dice, (-1,), "whole number"),
    ],
)
def test_bad_arguments_are_refused_at_once(make, arguments, message):
    with pytest.raises(ModelError, match=message):
        make(*arguments)
