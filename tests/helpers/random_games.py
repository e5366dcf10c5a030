"""Small games of two as plain data, and their values by trying every pair of strategies.

The brute force shares nothing with exactdp. A seat is (node, side), and values are side 0's.
"""

import random
from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple

from exactdp import chance, choose, explore, phase, turn


class Node(NamedTuple):
    is_turn: bool
    branches: tuple  # Each is (reward, the next node or None, whether play is handed over).
    odds: tuple | None


class Game:
    def __init__(self, seed):
        rng = random.Random(seed)
        turns = rng.randint(1, 3)
        size = turns + rng.randint(0, 2)
        rewards = rng.choice([[0], [0, 0, 1, -1], [0, 1, 2, Fraction(-1, 2)], None, None])

        def branch(number):
            if rng.random() < 0.3:
                return rng.choice([0, 1, Fraction(1, 2)]), None, False
            after = rng.choice([*range(turns), *range(max(turns, number + 1), size)])
            hands_over = rng.random() < 0.75
            return rng.choice(rewards) if rewards else int(hands_over), after, hands_over

        def node(number):
            branches = tuple(branch(number) for _ in range(rng.choice([1, 2, 2, 2, 3])))
            odds = tuple(rng.randint(1, 2) for _ in branches) if rng.random() < 0.45 else None
            return Node(number < turns, branches, odds)

        self.nodes = [node(number) for number in range(size)]
        self.reached = [0]
        for i in self.reached:
            self.reached += {after for _, after, _ in self.nodes[i].branches} - {
                None,
                *self.reached,
            }

    def at(self, number):
        return self.begin(number) if self.nodes[number].is_turn else self.go_on(number)

    def problem(self, **question):
        return explore(self.at(0), players=2, **question)

    @turn
    def begin(self, number):
        return self._step(self.nodes[number])

    @phase
    def go_on(self, number):
        return self._step(self.nodes[number])

    def _step(self, node):
        branches = [
            r if after is None else r - self.at(after) if hands_over else r + self.at(after)
            for r, after, hands_over in node.branches
        ]
        if node.odds is None:
            return choose(dict(enumerate(branches)))
        law = {i: Fraction(weight, sum(node.odds)) for i, weight in enumerate(node.odds)}
        return chance(law, branches.__getitem__)

    def strategies(self):
        nodes = [self.nodes[i] for i in self.reached]
        counts = [1 if node.odds else len(node.branches) for node in nodes]
        return [dict(zip(self.reached, x, strict=True)) for x in product(*map(range, counts))]

    def steps(self, number, action):
        node = self.nodes[number]
        if node.odds is None:
            return [(Fraction(1), *node.branches[action])]
        pairs = zip(node.odds, node.branches, strict=True)
        return [(Fraction(weight, sum(node.odds)), *branch) for weight, branch in pairs]

    def outcome(self, pair, discount):
        """By node, with side 0 to move. None if play may never end, from any seat."""
        seats = list(product(self.reached, (0, 1)))
        rows = [[Fraction(seat == other) for other in seats] + [Fraction(0)] for seat in seats]
        for row, (number, side) in zip(rows, seats, strict=True):
            for p, reward, after, hands_over in self.steps(number, pair[side][number]):
                row[-1] += p * reward * (1 - 2 * side)
                if after is not None:
                    weight = discount if self.nodes[after].is_turn else 1
                    row[seats.index((after, side ^ hands_over))] -= p * weight
        for i in range(len(rows)):
            if not rows[i][i]:
                return None
            rows[i] = [a and a / rows[i][i] for a in rows[i]]
            for k, row in enumerate(rows):
                if k != i and row[i]:
                    rows[k] = [
                        a - row[i] * b if b else a for a, b in zip(row, rows[i], strict=True)
                    ]
        return {
            number: row[-1] for row, (number, side) in zip(rows, seats, strict=True) if not side
        }

    def guarantee(self, strategy, discount=1, minimize=False):
        """By node; None unless the strategy ends the game whatever the other does."""
        results = [self.outcome((strategy, reply), discount) for reply in self.strategies()]
        if None in results:
            return None
        return {i: (max if minimize else min)(x[i] for x in results) for i in self.reached}

    def values(self, discount=1, minimize=False):
        """By node, or None: the most that a side can guarantee, if the other holds it to that."""
        every, best = self.strategies(), min if minimize else max
        ending = [(x, g) for x in every if (g := self.guarantee(x, discount, minimize))]
        if not ending:
            return None
        lower = {i: best(g[i] for _, g in ending) for i in self.reached}
        for strategy in (x for x, guaranteed in ending if guaranteed == lower):
            results = [self.outcome((reply, strategy), discount) for reply in every]
            if all(best(x[i] for x in results) == lower[i] for i in self.reached):
                return lower
        return None

    def with_horizon(self, turns, discount, minimize, fixed=(None, None)):
        """Side 0's value, where a side may be fixed to a function of (t, node)."""

        @cache
        def value(t, number, side):
            node = self.nodes[number]
            if t == turns:
                return number

            def worth(action):
                total = 0
                for p, reward, after, hands_over in self.steps(number, action):
                    ticks = after is not None and self.nodes[after].is_turn
                    rest = 0 if after is None else value(t + ticks, after, side ^ hands_over)
                    total += p * (reward + (-rest if hands_over else rest) * discount**ticks)
                return total

            if node.odds or len(node.branches) == 1:
                return worth(0)
            if fixed[side]:
                return worth(fixed[side](t, number))
            return (min if minimize else max)(map(worth, range(len(node.branches))))

        return value
