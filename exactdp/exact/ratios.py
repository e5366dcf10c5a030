"""Fractions as bare pairs of integers. Reducing long ones would cost more than solving for them."""

from math import gcd
from typing import TypeAlias

from exactdp.model.arrays import Coded
from exactdp.model.graph import Graph

Ratio: TypeAlias = tuple[int, int]  # A numerator and a positive denominator.
Pay: TypeAlias = Coded[Ratio]  # What each edge pays.
ZERO = (0, 1)


def rewards_of(graph: Graph) -> Pay:
    return Coded([reward.as_integer_ratio() for reward in graph.rewards.table], graph.rewards.codes)


def add(x: Ratio, y: Ratio) -> Ratio:
    (a, b), (c, d) = x, y
    if b == d:
        return a + c, b
    shared = gcd(b, d)
    return a * (d // shared) + c * (b // shared), b * (d // shared)


def subtract(x: Ratio, y: Ratio) -> Ratio:
    return add(x, (-y[0], y[1]))


def sign(x: Ratio) -> int:
    return (x[0] > 0) - (x[0] < 0)
