"""Markov chains, against published values and against plain matrix calculations."""

import math
import random
import runpy
from fractions import Fraction as F  # noqa: N817
from pathlib import Path

import pytest
import sympy

from exactdp import (
    CheckError,
    InputError,
    ModelError,
    chance,
    choose,
    coin,
    die,
    distribution,
    evaluate,
    explore,
    from_arrays,
    markov_chain,
    phase,
    solve,
    turn,
    uniform,
)
from exactdp.analysis import chains, durations
from exactdp.exact import chains as equations
from exactdp.games import dice_trading

pytestmark = pytest.mark.filterwarnings("error")
EXAMPLES = Path(__file__).parents[2] / "examples"
HALF, QUARTER = F(1, 2), F(1, 4)
OZ = [[HALF, QUARTER, QUARTER], [HALF, 0, HALF], [QUARTER, QUARTER, HALF]]


def by_state(law):
    return {None if at is None else at.state: p for at, p in law.items()}


def test_the_land_of_oz():
    chain = markov_chain(from_arrays(OZ))
    assert list(chain.stationary.values()) == [F(2, 5), F(1, 5), F(2, 5)]
    assert [chain.hitting_time(0, start).mean for start in range(3)] == [0, F(8, 3), F(10, 3)]
    assert chain.return_time(1).mean == 5
    assert [[chain.matrix[a, b] for b in chain.states] for a in chain.states] == OZ
    assert (chain.length.mean, chain.endings) == (math.inf, {None: 1})


@turn
def walk(place):
    return chance(coin(F(2, 3)), lambda up: walk(place + 2 * up - 1)) if 0 < place < 4 else 0


def test_a_walk_with_two_endings():
    chain = markov_chain(explore(walk(2)))
    ends, starts = [walk(0), walk(4)], [walk(1), walk(2), walk(3)]
    assert [chain.hitting_chance(walk(4), x) for x in starts] == [F(8, 15), F(4, 5), F(14, 15)]
    assert [chain.hitting_time(ends, x).mean for x in starts] == [F(17, 5), F(18, 5), F(11, 5)]
    assert chain.hitting_time(lambda at: at.place % 4 == 0).mean == chain.length.mean
    assert chain.endings == {walk(0): F(1, 5), walk(4): F(4, 5)}
    assert chain.law_at(2) == {walk(2): F(4, 9), None: F(5, 9)}
    assert chain.stationary == {None: 1}
    assert [(len(c.states), c.recurrent, c.period) for c in chain.classes] == [
        (1, False, None),
        (3, False, 2),
        (1, False, None),
    ]
    time = chain.hitting_time(walk(4))
    assert (time.mean, time.variance, time[math.inf]) == (math.inf, math.inf, F(1, 5))
    assert [time.quantile(q) for q in (0, HALF, F(4, 5), 1)] == [2, 4, math.inf, math.inf]


def test_two_heads_in_a_row():
    @turn
    def toss(run):
        return chance(coin(), lambda heads: toss(run + 1 if heads else 0)) if run < 2 else 0

    length = markov_chain(explore(toss(0))).length
    assert (length.mean, length.variance) == (6, 22)
    assert [length[n] for n in range(7)] == [0, 0, QUARTER, F(1, 8), F(1, 8), F(3, 32), F(5, 64)]


def test_chutes_and_ladders():
    problem = runpy.run_path(str(EXAMPLES / "chutes_and_ladders.py"))["problem"]()
    length = markov_chain(problem).length
    assert [round(float(x), 9) for x in (length.mean, length.variance)] == [
        39.225122308,
        636.298461345,
    ]
    assert (length.quantile(HALF), max(range(100), key=length.__getitem__)) == (32, 22)
    assert length[7] == F(47, 31104)
    assert evaluate(problem).variance == length.variance
    with pytest.raises(ModelError, match=r"\.variance.*\.length"):
        distribution(problem)
    for ask in length.cdf, markov_chain(problem).law_at:
        with pytest.raises(ModelError, match="too long to work out"):
            ask(10**9)


def test_a_drift_that_is_too_strong_for_floats_and_for_short_decimals():
    @turn
    def queue(n):
        return chance(coin(F(2, 3)), lambda up: queue(min(max(n + 2 * up - 1, 0), 700)))

    stationary = markov_chain(explore(queue(0))).stationary
    assert list(stationary.values()) == [F(2**n, 2**701 - 1) for n in range(701)]


def random_matrix(rng):
    size = rng.randint(1, 6)
    rows = []
    for _ in range(size):
        weights = [0] * size
        for _ in range(rng.choice([1, 1, 2, 3])):
            weights[rng.randrange(size)] += rng.randint(1, 3)
        rows.append([F(weight, sum(weights)) for weight in weights])
    return rows


def limit_of_mean_powers(matrix):
    """The projection onto the kernel of I - P, along its range."""
    gap = sympy.eye(matrix.rows) - matrix
    right, left = (sympy.Matrix.hstack(*x.nullspace()) for x in (gap, gap.T))
    return right * (left.T * right).inv() * left.T


@pytest.mark.parametrize("seed", range(60))
def test_random_chains_against_matrices(seed):
    rng = random.Random(seed)
    rows = random_matrix(rng)
    size, matrix = len(rows), sympy.Matrix(rows)
    first, start, goal = (rng.randrange(size) for _ in range(3))
    chain = markov_chain(from_arrays(rows, start=first))
    states, limit = range(size), limit_of_mean_powers(matrix)

    def law(row):
        return {state: p for state, p in enumerate(row) if p}

    assert [at.state for at in chain.states] == list(states)
    assert by_state(chain.law_at(5, start)) == law((matrix**5)[start, :])
    assert by_state(chain.stationary) == law(limit[first, :])

    connected = (sympy.eye(size) + matrix) ** size
    for found in chain.classes:
        i = found.states[0].state
        assert [x.state for x in found.states] == [
            j for j in states if connected[i, j] and connected[j, i]
        ]
        assert found.recurrent == bool(limit[i, i])
        returns = [n for n in range(1, 3 * size + 1) if (matrix**n)[i, i]]
        assert found.period == (math.gcd(*returns) or None)
        assert (found.stationary and by_state(found.stationary)) == (
            law(limit[i, :]) if found.recurrent else None
        )
    assert sum(len(found.states) for found in chain.classes) == size

    fundamental = (sympy.eye(size) - matrix + limit).inv()
    visits = math.inf if limit[start, goal] else fundamental[start, goal]
    assert chain.visits(goal, start) == visits
    if limit[goal, goal]:
        assert chain.return_time(goal).mean == 1 / limit[goal, goal]

    stopped = matrix.copy()
    stopped[goal, :] = sympy.eye(size)[goal, :]
    time, arrives = chain.hitting_time(goal, start), limit_of_mean_powers(stopped)[:, goal]
    assert time.chance == chain.hitting_chance({goal}, start) == arrives[start]
    assert [time.cdf(n) for n in range(5)] == [(stopped**n)[start, goal] for n in range(5)]
    if start != goal and arrives[start] == 1:
        sure = [i for i in states if arrives[i] == 1 and i != goal]
        inverse = (sympy.eye(len(sure)) - matrix[sure, sure]).inv()
        means = inverse * sympy.ones(len(sure), 1)
        i = sure.index(start)
        assert time.mean == means[i]
        assert time.variance == (2 * inverse * means - means)[i] - means[i] ** 2
    else:
        assert time.mean == time.variance == (0 if start == goal else math.inf)


@phase
def deal():
    return chance(die(2), decide)


@turn
def decide(total):
    return choose({"stop": total, "throw": throw(total)})


@phase
def throw(total):
    return chance(die(3), lambda face: 0 if face == 1 else decide(total + face))


def until_five(t, at):
    return "stop" if at.total >= 5 else "throw"


def test_phases_choices_and_a_horizon():
    chain = markov_chain(explore(deal(), turns=2, discount=HALF), until_five)
    assert chain.law_at(0) == {decide(1): HALF, decide(2): HALF}
    assert chain.visits(throw(4)) == chain.hitting_chance(throw(4)) == F(1, 3)
    assert chain.hitting_time(throw(1))[1] == HALF
    assert [chain.length[n] for n in range(4)] == [0, F(1, 3), F(2, 3), 0]
    assert chain.length.quantile(1) == 2
    assert chain.cut_off == F(1, 3) == 1 - chain.law_at(2)[None]
    assert chain.endings[throw(1)] == F(1, 6)
    assert chain.law_at(10**30) == {None: 1}
    assert chain.law_at(1, decide(3)) == {decide(5): F(1, 3), decide(6): F(1, 3), None: F(1, 3)}
    assert chain.law_at(1, decide(50)) == {None: 1}
    assert chain.matrix[decide(5), None] == 1
    for name in "classes", "stationary":
        with pytest.raises(ModelError, match="Play stops after 2 turns"):
            getattr(chain, name)


def test_a_strategy_that_changes_with_time():
    problem = from_arrays([[[1, 0], [0, 1]], [[0, 1], [1, 0]]], layout="pymdptoolbox")
    chain = markov_chain(problem, lambda t, at: int(t == 3))
    assert [by_state(chain.law_at(t)) for t in (3, 4, 99)] == [{0: 1}, {1: 1}, {1: 1}]
    assert by_state(chain.law_at(4, start=1)) == {0: 1}
    assert by_state(chain.stationary) == {1: 1}
    for name in "classes", "matrix":
        with pytest.raises(ModelError, match="depends on the turn"):
            getattr(chain, name)


def test_strategies_by_state_and_refusals():
    problem = from_arrays(
        [[[1, 0], [0, 1]], [[0, 1], [1, 0]]], layout="pymdptoolbox", states=["a", "b"]
    )
    for strategy in [1, 1], {"a": 1, "b": {0: 0, 1: 1}}:
        assert [(c.recurrent, c.period) for c in markov_chain(problem, strategy).classes] == [
            (True, 2)
        ]
    for strategy, says in (None, "no strategy"), ([1], "2 states"), ({"a": 1}, "no entry"):
        with pytest.raises(InputError, match=says):
            markov_chain(problem, strategy)
    with pytest.raises(InputError, match="no state 'c'"):
        markov_chain(problem, [0, 0]).hitting_chance("c")
    with pytest.raises(ModelError, match="other rules"):
        markov_chain(problem, [0, 0]).visits(walk(1))
    with pytest.raises(ModelError, match="the target raised AttributeError"):
        markov_chain(problem, [0, 0]).hitting_chance(lambda at: at.square)


def test_visits_give_the_value_of_a_game():
    problem = dice_trading.problem(turns=6)
    chain = markov_chain(problem, solve(problem).strategy)
    assert sum(p * at.points for at, p in chain.endings.items()) == solve(problem).value


def test_two_players_have_their_own_positions():
    problem = runpy.run_path(str(EXAMPLES / "pig.py"))["problem"](goal=6)
    best = solve(problem)
    for strategy in best.strategy, lambda t, at: best.strategy(t, at):
        endings = markov_chain(problem, strategy).endings
        assert sum(p for at, p in endings.items() if "their" not in at.rule) == best.value


@pytest.mark.parametrize(
    ("module", "name", "wrong", "ask"),
    [
        (chains, "stationary_odds", lambda *_: [1, 1, 1], lambda x: x.stationary),
        (chains, "visits", lambda chain, _: [F(1)] * len(chain.graph), lambda x: x.visits(1)),
        (durations, "substituted", lambda law, _: law, lambda x: x.law_at(2)),
        (equations, "ZERO", (1, 9), lambda x: x.hitting_time(1).mean),
        (chains, "period", lambda *_: 2, lambda x: x.classes),
        (chains._Unfolded, "recurrent", set(), lambda x: x.classes),
    ],
)
def test_a_wrong_answer_fails_its_check(module, name, wrong, ask, monkeypatch):
    monkeypatch.setattr(module, name, wrong)
    with pytest.raises(CheckError):
        ask(markov_chain(from_arrays(OZ)))


@pytest.mark.parametrize(
    "wrong",
    [
        [([1, 2, 3, 4], True, 1)],
        [([1], False, None), ([2], False, None), ([3, 4], True, 2)],
        [([1, 2], False, 1), ([3, 4], True, 2)],
        [([1, 2], True, 2), ([3, 4], True, 2)],
    ],
    ids=["merged", "split", "period", "recurrence"],
)
def test_wrong_classes_fail_their_check(wrong):
    @turn
    def at(node):
        return chance(uniform({1: [2], 2: [1, 3], 3: [4], 4: [3]}[node]), at)

    flow = markov_chain(explore(at(1)))._own.passage().flow
    flow.check_classes([([1, 2], False, 2), ([3, 4], True, 2)])
    with pytest.raises(CheckError):
        flow.check_classes(wrong)


def between_walls(states, up):
    @turn
    def at(place):
        return chance(coin(up), lambda rises: at(min(max(place + 2 * rises - 1, 0), states - 1)))

    return markov_chain(explore(at(0))), at


def test_a_long_walk_against_its_drift():
    chain, at = between_walls(3_000, F(2, 3))
    assert chain.stationary[at(0)] == F(1, 2**3_000 - 1)
    assert chain.hitting_time(at(0), at(1)).mean == 3 * (2**2_999 - 1)


@pytest.mark.parametrize("up", [F(1, 3), F(2, 3)])
def test_a_stationary_law_past_the_limit_is_refused_unless_it_is_short(up, monkeypatch):
    monkeypatch.setattr(equations, "MAX_LAW_DIGITS", 1_000)
    with pytest.raises(ModelError, match=r"each of 500 states may need 239 digits.* 1,000 in all"):
        _ = between_walls(500, up)[0].stationary
    assert set(between_walls(500, HALF)[0].stationary.values()) == {F(1, 500)}
