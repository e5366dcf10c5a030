from fractions import Fraction
from functools import cache, partial

import pytest
from example_models import EXAMPLES, example

from exactdp import InputError, choose, explore, mark, sweep, turn
from exactdp.games import dice_trading


def test_values_and_the_change_of_opening():
    points = sweep(dice_trading.problem, {"turns": range(5, 8)})
    assert [point.value for point in points] == [Fraction(35, 2), 21, Fraction(887, 36)]
    assert [point.changes for point in points] == [
        {},
        {},
        {"turns": "from wait to buy, at shop(points=6, dice=1) in turn 1"},
    ]


def test_a_parameter_that_is_unknown_or_missing_is_named():
    with pytest.raises(InputError, match=r"no parameter 'prise'. Choose from turns, price"):
        sweep(dice_trading.problem, {"prise": [3]})
    with pytest.raises(InputError, match="needs more than turns"):
        sweep(lambda turns, price: dice_trading.problem(turns, price), {"turns": [3]})
    assert sweep(cache(dice_trading.problem), {"turns": [6]})[0].value == 21


def test_a_tie_is_a_change():
    @turn
    def pick(prize):
        return choose({"prize": prize, "two": 2})

    points = sweep(lambda prize: explore(pick(prize)), {"prize": [0, 1, 2, 3]})
    assert points[2].opening == {"pick(prize=2)": ("prize", "two")}
    changes = [point.changes.get("prize") for point in points]
    assert changes == [None, None, "from two to prize or two", "from prize or two to prize"]


def test_refused_parameters_are_recorded_unless_all_are():
    gambler = partial(example("gambler").problem, goal=4)
    fine, refused = sweep(gambler, {"capital": [2, 5]})
    assert (fine.value, fine.error, refused.value) == (Fraction(2, 5), None, None)
    assert "capital must be" in refused.error
    with pytest.raises(InputError, match="capital must be"):
        sweep(gambler, {"capital": [5, 6]})


@pytest.mark.parametrize("values", [[], 3, "abc"])
def test_a_parameter_needs_a_list(values):
    with pytest.raises(InputError, match="list of values"):
        sweep(dice_trading.problem, {"price": values})


def test_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")

    def local_game(prize):  # As in a notebook, a worker cannot import this.
        return explore(pick(prize))

    @turn
    def pick(prize):
        return choose({"prize": prize, "two": 2})

    over = {"price": [4, 5, 8], "doubling": [False, True]}
    game = partial(dice_trading.problem, turns=5)
    files = [EXAMPLES / "submissions" / name for name in ("best_play.py", "prints.py")]
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        executor = client.get_executor()
        assert sweep(game, over, executor=executor) == sweep(game, over)
        assert [p.value for p in sweep(local_game, {"prize": [1, 3]}, executor=executor)] == [2, 3]
        marks = mark(dice_trading.problem, files, executor=executor)
    assert [each.value for each in marks] == [Fraction(10835, 288), 35]


def test_values_without_a_name_are_refused():
    with pytest.raises(InputError, match="Name what to sweep over"):
        sweep(lambda price: None, [1, 2])
