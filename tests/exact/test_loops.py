"""Games with loops and no horizon: known values, and the cases that other solvers get wrong."""

import math
import random
import sys
from fractions import Fraction

import pytest
import zoo

from exactdp import (
    ModelError,
    chance,
    choose,
    coin,
    evaluate,
    explore,
    phase,
    solve,
    turn,
    uniform,
    verify,
)
from exactdp.exact.infinite import policy_iteration
from exactdp.model import reach


@pytest.mark.parametrize("name", zoo.TOTALS)
def test_value_and_a_strategy_that_attains_it(name):
    problem, value = zoo.TOTALS[name]
    solution = solve(problem)
    assert solution.value == value
    assert evaluate(problem, solution.strategy).value == value


@pytest.mark.parametrize(
    ("name", "loop"),
    [
        ("seesaw", r"seesaw\(reward=1.*seesaw\(reward=-1"),
        ("seesaw with a poor way out", r"seesaw\(reward=1.*seesaw\(reward=-1"),
        ("heaven or hell", r"for_ever\(reward=1\)"),
    ],
)
def test_no_total_names_the_loop_and_the_remedy(name, loop):
    with pytest.raises(ModelError, match=f"no total exists.*{loop}.*long_run.*discount"):
        solve(zoo.NO_TOTAL[name])


def test_a_tied_action_that_circles_is_not_played():
    start = zoo.circle_or_go()
    solution = solve(explore(start))
    assert solution.best_actions(start) == ("circle", "go")
    assert solution.strategy(0, start) == "go"
    assert evaluate(solution.problem, lambda t, at: "circle").value == 0


@pytest.mark.parametrize("least", [0, 1])
def test_gambler(least):
    solution = solve(explore(zoo.gambler(51, least)))
    assert solution.value_at(zoo.gambler(50, least)) == Fraction(2, 5)
    assert solution.value_at(zoo.gambler(25, least)) == Fraction(4, 25)
    assert solution.best_actions(zoo.gambler(51, least)) == (0, 1, 49)[least:]
    assert solution.best_actions(zoo.gambler(64, least)) == (0, 11, 14, 36)[least:]
    assert all(solution.strategy(0, zoo.gambler(capital, least)) for capital in range(1, 100))


def test_stay_or_quit():
    start = zoo.stay_or_quit()
    most, least = solve(explore(start)), solve(explore(start, minimize=True))
    assert most.action_values(start) == {"stay": math.inf, "quit": 5}
    assert (most.strategy(0, start), least.strategy(0, start)) == ("stay", "quit")


def test_a_free_loop_does_not_distract_from_one_that_pays():
    @turn
    def idle():
        return choose({"idle": idle(), "go": zoo.stay_or_quit() - 1000})

    solution = solve(explore(idle()))
    assert solution.best_actions(idle()) == ("idle", "go")
    assert solution.strategy(0, idle()) == "go"


def test_grid():
    problems = [explore(zoo.grid(0, column)) for column in range(4)]
    at_random = dict.fromkeys(zoo.MOVES, Fraction(1, 4))
    assert [solve(problem).value for problem in problems] == [0, -1, -2, -3]
    assert [evaluate(p, lambda t, at: at_random).value for p in problems] == [0, -14, -20, -22]
    assert evaluate(problems[1], lambda t, at: "up").value == -math.inf


def test_with_no_rewards_every_action_ties_and_play_ends():
    solution = solve(explore(zoo.nothing()))
    assert solution.best_actions(zoo.nothing()) == ("stay", "cross", "quit")
    assert solution.strategy(0, zoo.nothing()) == "quit"


def test_ties_are_exact():
    assert solve(explore(zoo.near_tie())).best_actions(zoo.near_tie()) == ("more",)
    tie = solve(explore(zoo.two_states(), discount=Fraction(10, 11)))
    assert tie.best_actions(zoo.two_states()) == ("safe", "grab")


def test_a_way_out_must_match_the_average_of_the_swings():
    assert solve(explore(zoo.seesaw(way_out=zoo.HALF))).value == zoo.HALF
    with pytest.raises(ModelError, match="no total exists"):
        solve(explore(zoo.seesaw(way_out=Fraction(49, 100))))


def test_an_avoided_loop_has_no_total_of_its_own():
    start = zoo.seesaw_or(5)
    solution = solve(explore(start))
    assert solution.best_actions(start) == ("quit",)
    with pytest.raises(ModelError, match="no total exists"):
        solution.value_at(zoo.seesaw())
    with pytest.raises(ModelError, match="no total exists"):
        evaluate(solution.problem, lambda t, at: "seesaw")


def test_a_lottery_between_infinities_is_beaten_only_by_infinity():
    @turn
    def offer(other):
        return choose({"lottery": zoo.heaven_or_hell(), "other": other})

    start = offer(zoo.for_ever(1))
    solution = solve(explore(start))
    assert (solution.value, solution.best_actions(start)) == (math.inf, ("other",))
    with pytest.raises(ModelError, match="no total exists"):
        solve(explore(offer(5)))


def test_turns_that_are_worth_nothing_total_nothing():
    @turn
    def fair_coin():
        return chance(uniform([1, -1]), lambda win: win + fair_coin())

    @turn
    def borrow():
        return 1 + repay()

    @phase
    def repay():
        return borrow() - 1

    assert solve(explore(fair_coin())).value == solve(explore(borrow())).value == 0


def test_a_value_too_long_for_str():
    @turn
    def ring(i):
        return (i == 0) + ring((i + 1) % 150)

    limit = sys.get_int_max_str_digits()
    value = solve(explore(ring(0), discount=zoo.ALMOST_ONE)).value
    assert value == 1 / (1 - zoo.ALMOST_ONE**150)
    assert len(str(value)) > 2 * 4300
    assert sys.get_int_max_str_digits() == limit


def test_long_runs_of_turns_and_phases_around_a_loop():
    @turn
    def before(i):
        return 1 + (before(i - 1) if i else lap())

    @turn
    def lap():
        return step(3000)

    @phase
    def step(i):
        return 1 + step(i - 1) if i else chance(uniform([lap(), after(3000)]), lambda at: at)

    @turn
    def after(i):
        return 1 + after(i - 1) if i else 0

    solution = solve(explore(before(2999)))
    assert (solution.value, solution.value_at(step(3000))) == (12_000, 9_000)


def tangle(size, seed, ends, rewards):
    """Too large for brute force: three actions a state, each a lottery over three states."""

    @turn
    def state(i):
        rng = random.Random(f"{seed} {i}")
        return choose({a: rng.choice(rewards) + move(i, a) for a in range(3)})

    @phase
    def move(i, action):
        after = random.Random(f"{seed} {i} {action}").sample(range(size), 3)
        law = dict.fromkeys(after, (1 - ends) / 3) | {None: ends}
        return chance(law, lambda j: 0 if j is None else state(j))

    return state(0)


@pytest.mark.parametrize(
    ("discount", "ends", "rewards"),
    [
        (Fraction(19, 20), Fraction(0), range(11)),
        (zoo.ALMOST_ONE, Fraction(0), range(-5, 6)),
        (1, Fraction(1, 10**40), range(-5, 6)),
        (1, Fraction(1, 10), [10**400, 10**400 + 1, -(10**400)]),
        (Fraction(1, 2), Fraction(0), [1, 1 + Fraction(1, 10**30), 1 + Fraction(1, 10**200)]),
    ],
    ids=["plain", "discount near 1", "hardly ends", "huge rewards", "near ties"],
)
def test_where_floats_are_useless_a_poor_guess_changes_nothing(
    monkeypatch, discount, ends, rewards
):
    problem = explore(tangle(20, 1, ends, rewards), discount=discount)
    solution = solve(problem)
    verify(solution)
    monkeypatch.setattr(policy_iteration, "FEW_UNKNOWNS", math.inf)
    assert solve(problem).value == solution.value


def test_values_too_small_for_floats_still_choose_the_way():
    @turn
    def corridor(i):
        if i in (0, 2400):
            return 8 if i else 1
        return choose({"stay": corridor(i), "left": corridor(i - 1), "right": corridor(i + 1)})

    solution = solve(explore(corridor(1200), discount=zoo.HALF))
    assert solution.value == Fraction(8, 2**1200)
    assert [solution.best_actions(corridor(i)) for i in (1198, 1199)] == [("left",), ("right",)]


def test_a_corridor_in_which_one_may_stand_still_is_searched_in_a_few_passes(monkeypatch):
    @turn
    def at(place):
        return place // 300 if place in (0, 300) else choose({n: step(place, n) for n in (0, 1)})

    @phase
    def step(place, n):
        return chance(coin(), lambda up: at(place + n if up else place - n))

    passes, components = [], reach.components
    monkeypatch.setattr(reach, "components", lambda *graph: passes.append(1) or components(*graph))
    assert solve(explore(at(100))).value == Fraction(1, 3)
    assert len(passes) < 30


def test_a_risky_corridor_in_which_one_may_stand_still_is_searched_in_a_few_passes(monkeypatch):
    @turn
    def walk(n):
        return (
            choose({"wait": walk(n) - 1, "bet": bet(n)}) if 0 < n < 300 else 0 if n else walk(0) - 1
        )

    @phase
    def bet(n):
        return chance({-1: Fraction(1, 2), 1: Fraction(1, 2)}, lambda step: walk(n + step))

    passes, routes = [], reach.routes
    monkeypatch.setattr(reach, "routes", lambda *search: passes.append(1) or routes(*search))
    assert solve(explore(walk(150))).value == -math.inf
    assert len(passes) < 20


@pytest.mark.parametrize(("discount", "value"), [(1, 4), (Fraction(1, 2), Fraction(8, 3))])
def test_where_no_reward_lies_ahead_every_action_ties(discount, value):
    @turn
    def mine():
        return chance(coin(), lambda gold: 4 + mine() if gold else desert())

    @turn
    def desert():
        return choose({"north": walk(Fraction(1, 2)), "south": walk(Fraction(1, 3))})

    @phase
    def walk(lost):
        return chance(coin(lost), lambda again: desert() if again else 0)

    best = solve(explore(mine(), discount=discount))
    assert (best.value, best.value_at(desert())) == (value, 0)
    assert best.best_actions(desert()) == ("north", "south")
    assert evaluate(best.problem, best.strategy).value == value
    verify(best)
