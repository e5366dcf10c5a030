"""Random games whose numbers are formulas in p, for 0 < p < 1, and some with known pieces."""

import random
from fractions import Fraction

from exactdp import Law, chance, choose, coin, explore, phase, turn

HALF = Fraction(1, 2)
WEIGHTS = [
    lambda p: 1,
    lambda p: 2,
    lambda p: p,
    lambda p: 1 - p,
    lambda p: p**2,
    lambda p: p / (1 + p),
]
FREE = [lambda p: 0]
COSTS = [lambda p: -1, lambda p: -p, lambda p: -1 / (1 + p), lambda p: -((p - HALF) ** 2)]
PRIZES = [
    lambda p: HALF,
    lambda p: p,
    lambda p: 2 * p - 1,
    lambda p: 2 - 5 * p,
    lambda p: 1 - 2 * p**2,
    lambda p: HALF - (p - HALF) ** 2,  # It touches the first.
    lambda p: HALF + (3 * p - 1) ** 3,  # It crosses the first at a triple root.
]
DISCOUNTS = [lambda p: p, lambda p: 1 / (1 + p), lambda p: 1 - p**2, lambda p: Fraction(9, 10)]
KINDS = ["horizon", "discounted", "total"]


def varying_model(seed, kind, players):
    """A function of p that gives a problem."""
    rng = random.Random(f"{seed} {kind} {players}")
    turn_count = rng.randint(1, 4)
    size = turn_count + rng.randint(1, 3)
    tolls = rng.choice([FREE, FREE * 4 + COSTS, FREE + COSTS, COSTS + PRIZES])

    def random_branch(number, ends):
        if ends:
            return rng.choice(PRIZES), None, False, rng.choice(WEIGHTS)
        after = rng.choice([*range(turn_count), *2 * [*range(max(turn_count, number + 1), size)]])
        return rng.choice(tolls), after, players == 2 and rng.random() < 0.7, rng.choice(WEIGHTS)

    nodes = [
        [random_branch(number, k == 0 and rng.random() < 0.7) for k in range(rng.randint(2, 3))]
        for number in range(size)
    ]
    is_lottery = [rng.random() < (0.25 if number < turn_count else 0.7) for number in range(size)]
    # A potential changes no loop's gain, and makes the rewards of free loops swing.
    heights = [rng.choice(PRIZES if players == 1 and seed % 5 == 0 else FREE) for _ in nodes]
    finals = [rng.choice(PRIZES) for _ in nodes]
    has_discount = kind == "discounted" or (kind == "horizon" and rng.random() < 0.5)
    discount = rng.choice(DISCOUNTS) if has_discount else lambda p: 1
    turns = rng.randint(1, 4) if kind == "horizon" else None
    minimize, start = rng.random() < 0.3, rng.choice([0, 0, size - 1])
    sign = -1 if minimize else 1

    def model(p):
        def branch(number, k):
            reward, after, hands_over, _ = nodes[number][k]
            if after is None:
                return sign * reward(p)
            paid = reward(p) + heights[after](p) - heights[number](p)
            return sign * paid + (-at(after) if hands_over else at(after))

        def step(number):
            if not is_lottery[number]:
                return choose({k: branch(number, k) for k in range(len(nodes[number]))})
            weights = {k: weight(p) for k, (*_, weight) in enumerate(nodes[number])}
            return chance(Law.from_weights(weights), lambda k: branch(number, k))

        @turn
        def begin(number):
            return step(number)

        @phase
        def go_on(number):
            return step(number)

        def at(number):
            return begin(number) if number < turn_count else go_on(number)

        return explore(
            at(start),
            turns=turns,
            final=None if turns is None else lambda x: finals[x.number](p),
            discount=discount(p),
            minimize=minimize,
            players=players,
        )

    return model


def piglet_for_two(p):
    @turn
    def start(me, you):
        return toss(me, you, 0)

    @phase
    def toss(me, you, pot):
        won = 1 if me + pot + 1 >= 2 else decide(me, you, pot + 1)
        return chance(coin(p), lambda heads: won if heads else 1 - start(you, me))

    @phase
    def decide(me, you, pot):
        return choose({"hold": 1 - start(you, me + pot), "toss": toss(me, you, pot)})

    return explore(start(0, 0), players=2)


def one_rule(rule, start=lambda p: 0, **question):
    """The model of `rule(p, n, at)`, whose positions are `at(n)`. Options may be functions of p."""

    def model(p):
        @turn
        def at(n):
            return rule(p, n, at)

        options = {name: x(p) if callable(x) else x for name, x in question.items()}
        return explore(at(start(p)), **options)

    return model
