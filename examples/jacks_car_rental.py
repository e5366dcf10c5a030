"""Jack's car rental: how many cars should he move between his two sites each night?

Example 4.2 in Sutton and Barto's *Reinforcement Learning* (2018). Each Poisson count is given
that it is at most 20.
"""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Annotated

from exactdp import InputError, Law, Problem, Step, chance, choose, explore, phase, poisson, turn

FIRST, SECOND = (3, 3), (4, 2)  # The mean numbers of requests and of returns.


@dataclass(frozen=True)
class Rental:
    """A rental earns 10, and a day pays its mean takings. Cars that find no room are lost."""

    room: int
    most: int

    @turn
    def move(self, first: int, second: int) -> Step:
        """Move cars from the first site to the second, at 2 each. A negative number moves them
        the other way."""
        moves = range(-min(second, self.most), min(first, self.most) + 1)
        return choose({n: self.open(first - n, second + n) - 2 * abs(n) for n in moves})

    def open(self, first: int, second: int) -> Step:
        return self.first_site(min(first, self.room), min(second, self.room))

    @phase
    def first_site(self, first: int, second: int) -> Step:
        """Requests are Poisson with mean 3, and then returns with mean 3."""
        rented, cars = day(first, self.room, *FIRST)
        return chance(cars, lambda left: 10 * rented + self.second_site(left, second))

    @phase
    def second_site(self, first: int, second: int) -> Step:
        """Requests are Poisson with mean 4, and then returns with mean 2."""
        rented, cars = day(second, self.room, *SECOND)
        return chance(cars, lambda left: 10 * rented + self.move(first, left))


@cache
def day(cars: int, room: int, requests: int, returns: int) -> tuple[Fraction, Law[int]]:
    """The mean number of rentals at a site, and the law of its cars at night."""
    rented, at_night = poisson(requests, 20).map(lambda wanted: min(wanted, cars)), Counter()
    for out, p in rented.items():
        for back, q in poisson(returns, 20).items():
            at_night[min(cars - out + back, room)] += p * q
    return rented.mean, Law(at_night)


def problem(
    room: Annotated[int, "Cars that a site can hold."] = 20,
    most: Annotated[int, "Cars that can be moved in a night."] = 5,
    discount: Annotated[Fraction, "What tomorrow's earnings are worth today."] = Fraction(9, 10),
) -> Problem:
    if min(room, most) < 0:
        raise InputError("The numbers of cars must be 0 or more.")
    return explore(Rental(room, most).move(first=0, second=0), discount=discount)
