"""Random small models: each solver against the best of all stationary strategies."""

from fractions import Fraction

import brute_force
import pytest
from brute_force import NO_TOTAL
from random_models import random_model

from exactdp import ModelError, evaluate, long_run, solve
from exactdp.exact.infinite import policy_iteration
from exactdp.exact.linear import refinement

SEEDS = range(120)
RARE_SEEDS = [357, 412, 448, 586, 600, 637, 645, 744, 776, 825]  # Their starts have no total.


@pytest.fixture(params=["in fractions", "with floats"])
def seeds(request, monkeypatch):
    """Models this small would never meet the guess and the refinement."""
    if request.param == "in fractions":
        return SEEDS
    monkeypatch.setattr(policy_iteration, "FEW_UNKNOWNS", 0)
    monkeypatch.setattr(refinement, "FEW_UNKNOWNS", 0)
    return range(1000, 1060)


def or_no_total(ask, *arguments):
    try:
        return ask(*arguments)
    except ModelError as error:
        if "no total exists" not in str(error):
            raise
        return NO_TOTAL


def reached(problem):
    graph = problem.graph
    return [graph.position(node).number for node in range(1, len(graph))]


def as_tuple(model, strategy, numbers):
    decides = [node.odds is None and i in numbers for i, node in enumerate(model.nodes)]
    return [strategy(0, model.at(i)) if choice else 0 for i, choice in enumerate(decides)]


def one_step_ties(node, number, values, weigh):
    worth = [
        reward if after is None else None if values[after] is None else reward + weigh(after)
        for reward, after in node.branches
    ]
    return tuple(action for action, q in enumerate(worth) if q == values[number])


def check_discounted(seed, **sizes):
    model, minimize = random_model(seed, **sizes), seed % 2 == 1
    discount = [Fraction(9, 10), Fraction(1, 2), 0, 1 - Fraction(1, 10**30), Fraction(2, 3)][
        seed % 5
    ]
    expected = brute_force.best_discounted(model.nodes, discount, minimize)
    solution = solve(model.problem(discount=discount, minimize=minimize))
    numbers = reached(solution.problem)
    assert evaluate(solution.problem, solution.strategy).value == expected[0], model

    def weigh(after):
        return expected[after] * (discount if model.nodes[after].is_turn else 1)

    for i in numbers:
        assert solution.value_at(model.at(i)) == expected[i], model
        if model.nodes[i].odds is None:
            ties = one_step_ties(model.nodes[i], i, expected, weigh)
            assert solution.best_actions(model.at(i)) == ties, model


def check_total(seed, **sizes):
    """Returns the value, so that a test can see that every kind was met."""
    model, minimize = random_model(seed, **sizes), seed % 2 == 1
    expected = brute_force.best_total(model.nodes, minimize)
    solution = or_no_total(solve, model.problem(minimize=minimize))
    assert (solution and solution.value) == expected[0], model
    if solution is NO_TOTAL:
        return NO_TOTAL
    numbers = reached(solution.problem)
    attained = brute_force.total(model.nodes, as_tuple(model, solution.strategy, numbers))
    assert evaluate(solution.problem, solution.strategy).value == expected[0], model
    for i in numbers:
        assert or_no_total(solution.value_at, model.at(i)) == expected[i], model
        if expected[i] is not NO_TOTAL:
            assert attained[i] == expected[i], model
        if expected[i] is not NO_TOTAL and model.nodes[i].odds is None:
            ties = one_step_ties(model.nodes[i], i, expected, expected.__getitem__)
            assert solution.best_actions(model.at(i)) == ties, model
    return solution.value


def check_long_run(seed, **sizes):
    model, minimize = random_model(seed, **sizes), seed % 2 == 1
    expected = brute_force.best_gain_and_bias(model.nodes, minimize)
    found = long_run(model.problem(minimize=minimize))
    numbers = reached(found.problem)
    attained = brute_force.gain_and_bias(model.nodes, as_tuple(model, found.strategy, numbers))
    assert found.gain == expected[0][0], model
    for i in numbers:
        pair = found.gain_at(model.at(i)), found.bias_at(model.at(i))
        assert pair == expected[i] == attained[i], model


def test_discounted(seeds):
    for seed in seeds:
        check_discounted(seed)


def test_total(seeds):
    values = {check_total(seed) for seed in seeds}
    assert values > {float("inf"), float("-inf"), 0}


@pytest.mark.parametrize("seed", RARE_SEEDS)
def test_no_total(seed):
    assert check_total(seed) is NO_TOTAL


def test_long_run(seeds):
    for seed in seeds:
        check_long_run(seed)
