"""exactdp, from the rules to the Fraction."""

from collections.abc import Callable
from fractions import Fraction

import scipy.sparse.csgraph
import scipy.sparse.linalg  # noqa: F401  exactdp imports SciPy late, and no solver's imports count.

import exactdp.exact.infinite.total_reward  # noqa: F401
from benchmarks.workloads import DEMANDS, STOCKS, random_model
from exactdp import (
    Law,
    Position,
    Step,
    chance,
    choose,
    explore,
    long_run,
    phase,
    solve,
    turn,
    uniform,
)
from exactdp.games import dice_trading, shut_the_box


def trading(turns: int) -> Fraction | float:
    return solve(dice_trading.problem(turns, max_dice=5, doubling=True)).value


def box(tiles: int) -> Fraction | float:
    return solve(shut_the_box.problem(tiles, dice=3, winning_sum=0)).value


def inventory(turns: int) -> Fraction | float:
    demand = uniform(range(DEMANDS))

    @turn
    def order(stock: int) -> Step:
        return choose({q: (q and 30 + 2 * q) + sell(stock + q) for q in range(STOCKS - stock)})

    @phase
    def sell(stock: int) -> Step:
        def cost_and_rest(wanted: int) -> Step:
            left = max(stock - wanted, 0)
            return Fraction(left, 4) + 10 * max(wanted - stock, 0) + order(left)

        return chance(demand, cost_and_rest)

    return solve(explore(order(0), turns=turns, minimize=True)).value


def cards(each: int) -> Fraction | float:
    @turn
    def decide(red: int, black: int) -> Step:
        return choose({"stop": 0, "draw": draw(red, black)}) if red + black else 0

    @phase
    def draw(red: int, black: int) -> Step:
        deck = Law.from_weights({1: red, -1: black})
        return chance(deck, lambda card: card + decide(red - (card > 0), black - (card < 0)))

    return solve(explore(decide(each, each))).value


def chain(length: int) -> Fraction | float:
    @turn
    def step(n: int) -> Step:
        return choose({"a": n % 3 + step(n - 1), "b": 1 + step(n - 1)}) if n else 0

    return solve(explore(step(length))).value


def _random_rules(states: int, reach: int | None = None) -> Callable[[int], Position]:
    model = random_model(states, reach)

    @turn
    def decide(state: int) -> Step:
        return choose({a: reward + move(state, a) for a, (reward, _) in enumerate(model[state])})

    @phase
    def move(state: int, action: int) -> Step:
        return chance(Law.from_weights(model[state][action][1]), decide)

    return decide


def discounted(states: int, reach: int | None = None) -> Fraction | float:
    return solve(explore(_random_rules(states, reach)(0), discount=Fraction(19, 20))).value


def ring(states: int) -> Fraction | float:
    return discounted(states, reach=10)


def average(states: int) -> Fraction:
    return long_run(explore(_random_rules(states)(0))).gain
