"""Stock management: how much should a shop order each day?

The problem of Vincent Leclère's practical work on dynamic programming (2024).
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated

from exactdp import InputError, Problem, Step, binomial, chance, choose, explore, phase, turn

TENTHS = (2, 2, 4, 4, 7, 7, 2, 2, 8, 8, 5, 5, 2, 2)


@dataclass(frozen=True)
class Shop:
    """A shop sells one product, and maximises its expected profit."""

    capacity: int
    most: int

    @turn
    def order(self, day: int, stock: int) -> Step:
        """Order units at 1 each, as far as the shelf has room. They arrive at once."""
        sizes = range(min(self.most, self.capacity - stock) + 1)
        return choose({units: self.sell(day, stock + units) - units for units in sizes})

    @phase
    def sell(self, day: int, stock: int) -> Step:
        """Each of 10 customers wants a unit with chance $p_t$, which runs through 0.2, 0.4, 0.7,
        0.2, 0.8, 0.5 and 0.2, two days each. A sale earns 3, a unit left over costs 0.1, and
        unmet demand is lost."""

        def serve(demand: int) -> Step:
            left = max(stock - demand, 0)
            return 3 * (stock - left) - Fraction(left, 10) + self.order(day + 1, left)

        return chance(binomial(10, Fraction(TENTHS[day % len(TENTHS)], 10)), serve)


def problem(
    days: Annotated[int, "Days to plan for."] = 14,
    stock: Annotated[int, "Units in stock at the start."] = 10,
    capacity: Annotated[int, "Units that fit on the shelf."] = 20,
    most: Annotated[int, "Units that can be ordered in a day."] = 5,
) -> Problem:
    if not 0 <= stock <= capacity:
        raise InputError(f"The stock must be from 0 to the capacity, {capacity}.")
    return explore(Shop(capacity, most).order(day=0, stock=stock), turns=days)
