"""A problem in floats, as pairs (low, high) that no rounding error can escape.

Minimising is maximising with the signs changed, so a node's value is the largest, or the sum, of

    reward + weight * V(target)        over its edges,

where reward and weight include the edge's probability, and the weight its discount. This rises
with V, so bounds on the targets give bounds on the node, but for the errors of floats:

- Rounding. From the exact inputs to a sum of k edges, a term is rounded at most k + 7 times, each
  time by 2**-53 of its size. Every reward and value is first moved outward by `slack`, which is
  (k + 8) * 2**-52 of its size for the largest k.
- Overflow. A bound past ±HUGE is moved outward to infinity, or back to ±HUGE if that is outward.
  So no sum overflows, and infinities of opposite signs never meet.
- Underflow costs at most 2**-1074 an operation, and every reward is moved outward by TINY. A
  weight that underflows is off by at most 2**-1073, so its reward is moved by FAINT, which is
  more than that times 2 * HUGE.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from exactdp.model.graph import CHOICE, Graph
from exactdp.model.problem import Problem
from exactdp.support.numbers import Exact

Floats: TypeAlias = NDArray[np.float64]

LOW, HIGH = 0, 1  # The rows of an array of bounds.
HUGE = 1e304
TINY = 1e-280
FAINT = 1e-18
_LEAST_FLOAT = 2.0**-1074
_LEAST_NORMAL = 2.0**-1022


class Rounded:
    """`weight[edge]` is a float above 0; `reward[:, edge]` and `end[:, node]` are bounds."""

    def __init__(self, problem: Problem) -> None:
        graph = self.graph = problem.graph
        self.sign = problem.sign
        self.adds = graph.kind != CHOICE
        self.slack = (int(graph.degree[self.adds].max()) + 8) * 2.0**-52
        share = np.maximum(_shares(graph), _LEAST_FLOAT)
        discount = np.where(graph.ticks, float(problem.discount), 1)
        self.weight: Floats = np.maximum(share * discount, _LEAST_FLOAT)
        self.reward = share * self._bounds(edge_rewards(graph))
        margin = np.where(self.weight < _LEAST_NORMAL, FAINT, TINY)
        self.reward += [-margin, margin]
        self.end = self._bounds(end_values(problem)) + np.array([[-TINY], [TINY]])

    def _bounds(self, numbers: Floats) -> Floats:
        return self.widened(np.tile(self.sign * numbers, (2, 1)))

    def widened(self, bounds: Floats) -> Floats:
        """Move `bounds` outward, in place, enough for one more step of the equation."""
        size = np.abs(bounds)
        if size.max(initial=0) > HUGE:
            low, high = bounds
            bounds[LOW] = np.where(low < -HUGE, -np.inf, np.minimum(low, HUGE))
            bounds[HIGH] = np.where(high > HUGE, np.inf, np.maximum(high, -HUGE))
            size = np.abs(bounds)
        size *= self.slack
        bounds[LOW] -= size[LOW]
        bounds[HIGH] += size[HIGH]
        return bounds


def nearest(numbers: Sequence[Exact]) -> Floats:
    """The nearest floats, with an infinity for a number that is too large for one."""
    try:
        return np.array(numbers, dtype=float)
    except OverflowError:
        return np.array([_float_or_infinity(number) for number in numbers])


def edge_rewards(graph: Graph) -> Floats:
    return nearest(graph.rewards.table)[graph.rewards.codes]


def end_values(problem: Problem) -> Floats:
    """What each node pays when it is entered with no turn left."""
    values = np.zeros(len(problem.graph))
    values[list(problem.end_values)] = nearest(list(problem.end_values.values()))
    return values


def _float_or_infinity(number: Exact) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _shares(graph: Graph) -> Floats:
    """Each edge's probability, and 1 for an action."""

    @cache
    def probabilities(odds: tuple[int, ...]) -> list[float]:
        total = sum(odds)
        return [weight / total for weight in odds]  # Correctly rounded, at any length.

    is_random = (graph.kind != CHOICE) & (graph.degree > 1)
    laws = (probabilities(graph.odds[node]) for node in np.flatnonzero(is_random).tolist())
    share = np.ones(len(graph.target))
    share[is_random[graph.source]] = np.fromiter(chain.from_iterable(laws), float)
    return share
