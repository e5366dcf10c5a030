"""The workloads as exactdp's problems. Only public names are used, so any version can run."""

import re
import runpy
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from itertools import product

from benchmarks.workloads import (
    DEMANDS,
    EXAMPLES,
    QUESTION,
    REACH,
    STOCKS,
    random_model,
    sparse_chain,
)
from exactdp import (
    Law,
    Position,
    Problem,
    Step,
    binomial,
    chance,
    choose,
    die,
    explore,
    phase,
    read_model,
    turn,
    uniform,
)
from exactdp.games import dice_trading, shut_the_box

jack, pig, piglet, chutes = (
    runpy.run_path(str(EXAMPLES / f"{name}.py"))["problem"]
    for name in ("jacks_car_rental", "pig", "piglet", "chutes_and_ladders")
)


def trading(turns: int) -> Problem:
    return dice_trading.problem(turns, max_dice=5, doubling=True)


def box(tiles: int) -> Problem:
    return shut_the_box.problem(tiles, dice=3, winning_sum=0)


def inventory(turns: int) -> Problem:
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

    return explore(order(0), turns=turns, minimize=True)


def cards(each: int) -> Problem:
    @turn
    def decide(red: int, black: int) -> Step:
        return choose({"stop": 0, "draw": draw(red, black)}) if red + black else 0

    @phase
    def draw(red: int, black: int) -> Step:
        deck = Law.from_weights({1: red, -1: black})
        return chance(deck, lambda card: card + decide(red - (card > 0), black - (card < 0)))

    return explore(decide(each, each))


def chain(length: int) -> Problem:
    @turn
    def step(n: int) -> Step:
        return choose({"a": n % 3 + step(n - 1), "b": 1 + step(n - 1)}) if n else 0

    return explore(step(length))


@cache
def _random_rules(states: int, reach: int | None = None) -> Callable[[int], Position]:
    model = random_model(states, reach)

    @turn
    def decide(state: int) -> Step:
        return choose({a: reward + move(state, a) for a, (reward, _) in enumerate(model[state])})

    @phase
    def move(state: int, action: int) -> Step:
        return chance(Law.from_weights(model[state][action][1]), decide)

    return decide


def discounted(states: int, reach: int | None = None, p: Fraction = Fraction(19, 20)) -> Problem:
    return explore(_random_rules(states, reach)(0), discount=p)


def ring(states: int) -> Problem:
    return discounted(states, reach=REACH)


def average(states: int) -> Problem:
    return explore(_random_rules(states)(0))


def euler(cards: int) -> Problem:
    two_dice = uniform(tuple(sorted(pair)) for pair in product(range(1, cards // 2 + 1), repeat=2))

    @turn
    def throw(face_up: int) -> Step:
        return chance(two_dice, lambda dice: flip(face_up, *dice)) if face_up else 0

    @phase
    def flip(face_up: int, x: int, y: int) -> Step:
        return choose({card: 1 + throw(face_up ^ 1 << card - 1) for card in (x, y, x + y)})

    return explore(throw(2**cards - 1), minimize=True)


def ur(pieces: int) -> Problem:
    """Each side is the sorted squares of its pieces: 0 before the board, and none after it."""
    four_coins = binomial(4)

    @turn
    def throw(mine: tuple[int, ...], theirs: tuple[int, ...]) -> Step:
        return chance(four_coins, lambda steps: move(mine, theirs, steps))

    @phase
    def move(mine: tuple[int, ...], theirs: tuple[int, ...], steps: int) -> Step:
        moves = {}
        for i, square in enumerate(mine):
            to = square + steps
            if to > 15 or to in mine or (to == 8 and 8 in theirs):
                continue
            now = tuple(sorted(x for x in (*mine[:i], to, *mine[i + 1 :]) if x < 15))
            other = tuple(sorted(0 if x == to and 5 <= to <= 12 else x for x in theirs))
            after = throw(now, other) if to in (4, 8, 14) else 1 - throw(other, now)
            moves[square] = after if now else 1
        return choose(moves) if moves else 1 - throw(theirs, mine)

    return explore(throw((0,) * pieces, (0,) * pieces), players=2)


def sparse(states: int, reach: int | None = None) -> Problem:
    rows = sparse_chain(states, reach)

    @turn
    def step(state: int) -> Step:
        return chance(Law.from_weights(rows[state]), step)

    return explore(step(0))


def banded(states: int) -> Problem:
    return sparse(states, reach=REACH)


def drift(states: int) -> Problem:
    @turn
    def step(state: int) -> Step:
        up, down = step(min(state + 1, states - 1)), step(max(state - 1, 0))
        return chance(die(3), lambda face: up if face > 1 else down)

    return explore(step(0))


def runaway(most: int) -> Problem:
    return explore(dice_trading.DiceTrading().shop(0, 1), max_positions=most)


def law(turns: int) -> Problem:
    @turn
    def throw() -> Step:
        return chance(die(6), lambda face: face + throw())

    return explore(throw(), turns=turns, discount=Fraction(9, 10))


def drn(path: str, question: str) -> Problem:
    kind, rewards, aim, label = re.findall(QUESTION, question)[0]
    options = {"reach": label} if kind == "P" else {"until": label, "rewards": rewards or None}
    return read_model(path, minimize=aim == "min", **options)
