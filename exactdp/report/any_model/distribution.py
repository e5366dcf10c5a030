"""The law of the total under best play, where play is bounded and the law is of a bearable size."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import Literal

import numpy as np

from exactdp.analysis.checks import confirm
from exactdp.exact.distribution import distribution
from exactdp.exact.solution import Solution
from exactdp.model.graph import START
from exactdp.model.law import Law
from exactdp.model.play import play
from exactdp.model.problem import Problem
from exactdp.support.errors import ModelError
from exactdp.support.numbers import Exact

MOST_WORK = 10_000_000  # Pairs of a branch and a total so far.
_POINTS_ON_A_CURVE = 400
_LEVELS = [Fraction(level, 100) for level in (0, 5, 25, 50, 75, 95, 100)]


@dataclass(frozen=True)
class Scores:
    law: Law[Exact]
    variance: Fraction
    deviation: Fraction  # Rounded down, far below the decimals that are shown.
    quantiles: dict[Fraction, Exact]
    cumulative: dict[Exact, float]  # Enough points of the distribution function to draw it.


def scores(solution: Solution) -> Scores | Literal["unbounded", "too large"]:
    """The law and its summary, or the reason why there is none."""
    chain = play(solution.problem, solution.strategy).chain
    if chain.graph.has_loops:
        return "unbounded"
    if _work(chain) > MOST_WORK:
        return "too large"
    try:
        law = distribution(chain, solution.strategy)
    except ModelError:
        return "too large"
    confirm("The mean of the total", law.mean, solution.value)
    variance = law.variance
    scale = 10**30 * variance.denominator
    deviation = Fraction(math.isqrt(int(variance * scale**2)), scale)
    curve = list(zip(law, accumulate(map(float, law.values())), strict=True))
    stride = math.ceil(len(curve) / _POINTS_ON_A_CURVE)
    quantiles = {level: law.quantile(level) for level in _LEVELS}
    return Scores(law, variance, deviation, quantiles, dict(curve[::stride] + curve[-1:]))


def _work(chain: Problem) -> int:
    """A bound on the work: no more totals reach a node than routes do, or than fit their range."""
    graph = chain.graph
    rewards, which = graph.rewards.table, graph.rewards.codes
    scale = math.lcm(*(reward.denominator for reward in rewards))
    units = [int(reward * scale) for reward in rewards]
    step = math.gcd(*units) or 1
    steps = [units[i] // step for i in which.tolist()]
    arrivals = {START: (1, 0, 0)}  # The number of totals, the lowest and the highest.
    work = 0
    for node in np.argsort(-graph.component).tolist():
        count, low, high = arrivals.pop(node, (0, 0, 0))
        if chain.discount == 1:
            count = min(count, high - low + 1)
        for edge in graph.edges(node):
            target, lowest, highest = graph.target.item(edge), low + steps[edge], high + steps[edge]
            known = arrivals.get(target, (0, lowest, highest))
            arrivals[target] = (known[0] + count, min(known[1], lowest), max(known[2], highest))
            work += count
        if work > MOST_WORK:
            break
    return work
