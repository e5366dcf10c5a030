import math
import pickle
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import product

import pytest

from exactdp import ImportNotice, Law, ModelError, binomial, coin, die, highest_of, sum_of, uniform


def by_enumeration(function, values, repeat):
    counts = Counter(map(function, product(values, repeat=repeat)))
    return {outcome: Fraction(n, counts.total()) for outcome, n in counts.items()}


@pytest.mark.parametrize(("dice", "faces"), list(product([1, 2, 4], [1, 2, 6])))
def test_dice_agree_with_enumeration(dice, faces):
    assert highest_of(dice, faces) == by_enumeration(max, range(1, faces + 1), dice)
    assert sum_of(dice, faces) == by_enumeration(sum, range(1, faces + 1), dice)


def test_coins_agree_with_enumeration():
    assert binomial(4, Fraction(1, 3)) == by_enumeration(sum, [0, 0, 1], 4)
    assert coin(Decimal("0.4")) == {True: Fraction(2, 5), False: Fraction(3, 5)}
    assert coin(1) == {True: 1}
    assert uniform("aab") == {"a": Fraction(2, 3), "b": Fraction(1, 3)}


def test_a_law_from_floats():
    with pytest.warns(ImportNotice, match="as 1/6") as notices:
        assert Law.from_floats({0: 0.0} | dict.fromkeys(range(1, 7), 1 / 6)) == die()
    assert [notice.filename for notice in notices] == [__file__]
    pmf = {k: math.exp(-3) * 3**k / math.factorial(k) for k in range(40)}
    with pytest.warns(ImportNotice, match="largest change"):
        law = Law.from_floats(pmf)
    assert sum(law.values()) == 1
    assert law == pytest.approx(pmf, rel=1e-12, abs=0)


def test_summaries():
    means = [highest_of(dice).mean for dice in (1, 2, 3)]
    assert means == [Fraction(7, 2), Fraction(161, 36), Fraction(119, 24)]
    assert die().variance == Fraction(35, 12)
    assert [die().cdf(x) for x in (0, 2, 9)] == [0, Fraction(1, 3), 1]
    assert [die().quantile(q) for q in (0, Fraction(1, 2), Fraction(51, 100), 1)] == [1, 3, 4, 6]
    assert die().map(lambda face: face > 4) == coin(Fraction(1, 3))


def test_equal_laws_hash_alike_and_cannot_change():
    law = Law({1: Fraction(1, 2), 3: 0, 2: Decimal("0.5")})
    assert len({law, Law.from_weights({2: 7, 1: 7}), die(2), pickle.loads(pickle.dumps(law))}) == 1
    with pytest.raises(TypeError):
        law[1] = 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Law({}), "sum to 0"),
        (lambda: Law({1: 2, 2: -1}), "negative"),
        (lambda: Law([1, 2]), "uniform"),
        (lambda: Law.from_weights({1: 0}), "at least one outcome"),
        (lambda: (coin(Fraction(1, 2)), coin(0.5)), r"Fraction\(1, 2\)"),
        (lambda: Law({0: math.exp(-3), 1: 1 - math.exp(-3)}), r"exact\. Make .*Law\.from_floats"),
        (lambda: Law({0: 1 / 6, 1: 5 / 6}), r"Fraction\(1, 6\).*Law\.from_floats"),
        (lambda: Law.from_floats({0: 0.5, 1: 0.4999}), "the probabilities sum to 9999/10000"),
        (lambda: Law.from_floats({0: math.nan}), "not a finite"),
        (lambda: Law.from_floats([0.5, 0.5]), "enumerate"),
        (lambda: coin(2), "from 0 to 1"),
        (lambda: die(0), "faces must be"),
        (lambda: highest_of(-1), "dice must be"),
        (lambda: die(10**9), "3,000,000 outcomes"),
        (lambda: uniform(range(10**10)), "3,000,000 outcomes"),
        (lambda: uniform(6), "list or range"),
        (lambda: highest_of(10**9), "fewer dice"),
        (lambda: sum_of(10**5), "fewer dice"),
        (lambda: binomial(10**6), "or trials"),
        (lambda: die().quantile(2), "from 0 to 1"),
    ],
)
def test_bad_laws_are_refused(make, message):
    with pytest.raises(ModelError, match=message):
        make()


def test_a_notebook_shows_outcomes_as_text():
    html = uniform(["<b>", "x"])._repr_html_()
    assert "<td>&lt;b&gt;</td><td>1/2</td>" in html
