"""The workloads, named FAMILY-SIZE, and the data that every solver shares.

trading-T     dice trading with doubling and at most 5 dice, over T turns
inventory-T   stock 0..99, start empty; an order of q costs 30 + 2q and arrives at once; demand is
              uniform on 0..19; 1/4 for each unit left, 10 for each sale lost; minimise over T turns
box-N         Shut the Box with N tiles and three dice, every tile to be shut
discounted-N  a random model of N states, with 4 actions of 5 successors each, at discount 19/20
average-N     the same model with no discount: the best gain
cards-N       N red cards (+1) and N black (-1) are drawn without replacement; stop at will
chain-N       N positions, one after another, each with a choice of two rewards
ring-N        as discounted-N, but each successor lies within 10 states, round a ring
euler-N       Project Euler 640 with N cards
jack-N        Jack's car rental with room for N cars at each site
pig-N         Pig for two players, to N points
ur-N          the Royal Game of Ur by Finkel's rules, with N pieces each
piglet-N      Piglet alone to N points
chutes        Chutes and Ladders for one player
sparse-N      a Markov chain: each state leads to the next, round a ring, and to 3 at random
banded-N      the same, but these 3 lie within 10 states
drift-N       a walk between two walls, which steps away from state 0 with probability 2/3
runaway-N     dice trading with no horizon, until it is refused for having over N positions
law-T         one die a turn over T turns, at discount 9/10
studies       both built-in reports and all their files
sheet-T       the dice trading report with T turns, as JSON
"""

import random
from collections import Counter
from functools import cache
from itertools import combinations, pairwise, product
from pathlib import Path
from typing import Any

# An action: its reward, and each successor's probability in twelfths.
Action = tuple[int, dict[int, int]]

EXAMPLES = Path(__file__).parents[1] / "examples"
QUESTION = r'([PR])(?:\{"(\w*)"\})?(min|max)?=\? *\[ *F *"(\w+)" *\]'  # Of a DRN file.
STOCKS, DEMANDS = 100, 20
REACH = 10  # Of a move in `ring` and `banded`.
THREE_DICE = Counter(map(sum, product(range(1, 7), repeat=3)))


def draw_ahead(family: str, *arguments: Any) -> None:
    """Draw the numbers of a random workload before any clock starts: that is no solver's work."""
    reach = REACH if family in ("ring", "banded") else None
    if family in ("discounted", "average", "ring"):
        random_model(arguments[0], reach)
    elif family in ("sparse", "banded"):
        sparse_chain(arguments[0], reach)


@cache
def random_model(states: int, reach: int | None) -> list[list[Action]]:
    rng = random.Random(states)

    def action(state: int) -> Action:
        cuts = [0, *sorted(rng.sample(range(1, 12), 4)), 12]
        near = range(states) if reach is None else range(state - reach, state + reach + 1)
        successors = [successor % states for successor in sorted(rng.sample(near, 5))]
        twelfths = [high - low for low, high in pairwise(cuts)]
        return rng.randint(0, 10), dict(zip(successors, twelfths, strict=True))

    return [[action(state) for _ in range(4)] for state in range(states)]


@cache
def sparse_chain(states: int, reach: int | None) -> list[Counter[int]]:
    """Each state's successors, with their odds."""
    rng, rows = random.Random(states), []
    for state in range(states):
        near = range(states) if reach is None else range(state - reach, state + reach + 1)
        rows.append(Counter({(state + 1) % states: 1}))
        rows[-1].update({after % states: rng.randint(1, 4) for after in rng.sample(near, 3)})
    return rows


def box_moves(tiles: int) -> dict[int, list[tuple[int, ...]]]:
    """The sets of tiles that sum to each throw. Six different tiles sum to more than 18."""
    sets = [move for size in range(1, 6) for move in combinations(range(1, tiles + 1), size)]
    return {throw: [move for move in sets if sum(move) == throw] for throw in THREE_DICE}


def highest_odds(dice: int) -> dict[int, int]:
    """The number of throws, out of 6**dice, with each highest face."""
    return {roll: roll**dice - (roll - 1) ** dice for roll in range(1, 7)}
