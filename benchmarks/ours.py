"""exactdp, from the rules to the Fraction. Only public names are used, so any version can run."""

import math
import runpy
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from itertools import product

from benchmarks.workloads import DEMANDS, EXAMPLES, STOCKS, random_model
from exactdp import (
    Law,
    ModelError,
    Position,
    Problem,
    Step,
    chance,
    choose,
    die,
    distribution,
    explore,
    long_run,
    phase,
    solve,
    turn,
    uniform,
    verify,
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


def euler(cards: int) -> Fraction | float:
    two_dice = uniform(tuple(sorted(pair)) for pair in product(range(1, cards // 2 + 1), repeat=2))

    @turn
    def throw(face_up: int) -> Step:
        return chance(two_dice, lambda dice: flip(face_up, *dice)) if face_up else 0

    @phase
    def flip(face_up: int, x: int, y: int) -> Step:
        return choose({card: 1 + throw(face_up ^ 1 << card - 1) for card in (x, y, x + y)})

    best = solve(explore(throw(2**cards - 1), minimize=True))
    verify(best)
    return best.value


def jack(room: int) -> Fraction | float:
    def counts(mean: int) -> Law[int]:
        return Law.from_weights({k: Fraction(mean**k, math.factorial(k)) for k in range(21)})

    @cache
    def day(cars: int, requests: int, returns: int) -> tuple[Fraction, Law[int]]:
        rented, at_night = counts(requests).map(lambda wanted: min(wanted, cars)), Counter()
        for (out, p), (back, q) in product(rented.items(), counts(returns).items()):
            at_night[min(cars - out + back, room)] += p * q
        return 10 * rented.mean, Law(at_night)

    @turn
    def move(a: int, b: int) -> Step:
        moves = range(-min(b, 5), min(a, 5) + 1)
        return choose({n: first(min(a - n, room), min(b + n, room)) - 2 * abs(n) for n in moves})

    @phase
    def first(a: int, b: int) -> Step:
        takings, cars = day(a, 3, 3)
        return chance(cars, lambda left: takings + second(left, b))

    @phase
    def second(a: int, b: int) -> Step:
        takings, cars = day(b, 4, 2)
        return chance(cars, lambda left: takings + move(a, left))

    return solve(explore(move(0, 0), discount=Fraction(9, 10))).value


def pig(goal: int) -> Fraction | float:
    return solve(runpy.run_path(str(EXAMPLES / "pig.py"))["problem"](goal)).value


def _count_pieces(model: Callable[..., Problem]) -> int:
    from exactdp import piecewise  # Version 1.0 has none.

    return len(piecewise(model, "p", 0, 1))


def piglet(goal: int) -> int:
    return _count_pieces(partial(runpy.run_path(str(EXAMPLES / "piglet.py"))["problem"], goal))


def discounts(states: int) -> int:
    decide = _random_rules(states)
    return _count_pieces(lambda p: explore(decide(0), discount=p))


def runaway(most: int) -> None:
    try:
        explore(dice_trading.DiceTrading().shop(0, 1), max_positions=most)
    except ModelError:
        return
    raise AssertionError("A game with no end was explored.")


def law(turns: int) -> int | None:
    @turn
    def throw() -> Step:
        return chance(die(6), lambda face: face + throw())

    try:
        return len(distribution(explore(throw(), turns=turns, discount=Fraction(9, 10)), print))
    except ModelError:
        return None
