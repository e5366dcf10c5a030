"""A finite horizon: start from V[T] = final, and sweep back one turn at a time.

The best actions are kept for every turn, at one bit an edge. Values are long, so they are kept for
every sqrt(T)-th turn only, and the rest are computed again when they are asked for.
"""

import math
from bisect import bisect_left
from fractions import Fraction

import numpy as np

from exactdp.exact.finite.backup import Backup, Scaled
from exactdp.exact.values import Values
from exactdp.model.arrays import Indices
from exactdp.model.graph import END, START
from exactdp.model.problem import Problem
from exactdp.support.cache import Cache
from exactdp.support.long_numbers import fraction
from exactdp.support.numbers import Exact
from exactdp.support.progress import progress

_OPENING = -1  # The phases before the first turn are swept last, like a turn with no discount.
_BYTES_A_VALUE = 120  # For the caches, which then hold half a million.


class Horizon(Values):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.backup = Backup(self.game.graph)
        self.last = problem.layers.turns_played
        self.stride = math.isqrt(self.last) + 1
        self.best_bits: dict[int, tuple[int, bytes]] = {}
        later = checkpoint = self._end_values()
        self.checkpoints = {self.last: checkpoint}
        turns = range(self.last - 1, _OPENING - 1, -1)
        for t in progress(turns, "Solving", "turns", growth=self._growth()):
            later = self._entering_from(t, later)
            self.best_bits[t] = self._pack_best(t)
            if t % self.stride == 0:
                later = checkpoint = self.checkpoints[t] = _reduced(later, checkpoint.scale)
        self._blocks: Cache[int, dict[int, Scaled]] = Cache()
        self._turns: Cache[int, dict[int, tuple[Exact, int] | Fraction]] = Cache()

    def maximum(self, node: int, t: int) -> Fraction:
        if node == END:
            return Fraction(0)
        t = self._clock(node, t)
        values = self._turns.get(t) or self._sweep_turn(t)
        value = values[node]
        if isinstance(value, tuple):  # Reduced when first asked for.
            top, bottom = value
            value = values[node] = fraction(top.numerator, top.denominator * bottom)
        return value

    def covers(self, node: int, t: int) -> bool:
        if node < self.problem.graph.opening:
            return True
        layer = self.problem.layers[t].data
        place = bisect_left(layer, node)
        return place < len(layer) and layer[place] == node

    def best(self, node: int, t: int) -> list[int]:
        low, bits = self.best_bits[self._clock(node, t)]
        edges = self.problem.graph.edges(node)
        places = range(edges.start - low, edges.stop - low)
        return [action for action, i in enumerate(places) if bits[i // 8] >> i % 8 & 1]

    def _growth(self) -> float:
        """Roughly how much slower each turn is than the one before, as its numbers are longer."""
        widest = max(self.backup.planner.totals) * self.problem.discount.denominator
        edges = len(self.problem.graph.target)
        return math.log2(max(widest, 1)) * (edges + 30) / (1_000 * (edges + 2_000))

    def _clock(self, node: int, t: int) -> int:
        return _OPENING if node < self.problem.graph.opening else t

    def _layer(self, t: int) -> Indices:
        if t == _OPENING:
            return np.arange(START, self.problem.graph.opening)
        return self.problem.layers[t]

    def _end_values(self) -> Scaled:
        nodes = self._layer(self.last)
        values = [self.game.end_values.get(node, 0) for node in nodes.tolist()]
        scale = math.lcm(*(value.denominator for value in values))
        return Scaled(nodes, np.array([int(v * scale) for v in values], dtype=object), scale)

    def _back_up(self, t: int, later: Scaled) -> list[Scaled]:
        discount = 1 if t == _OPENING else self.problem.discount
        return self.backup.back_up(self._layer(t), later, discount)

    def _entering_from(self, t: int, later: Scaled) -> Scaled:
        """The values on entering turn `t`, which are those of its last stage."""
        return (self._back_up(t, later) or [later])[-1]

    def _pack_best(self, t: int) -> tuple[int, bytes]:
        layer, first = self._layer(t), self.problem.graph.first
        low, high = (first.item(layer[0]), first.item(layer[-1] + 1)) if len(layer) else (0, 0)
        return low, np.packbits(self.backup.is_best[low:high], bitorder="little").tobytes()

    def _entering(self, t: int) -> Scaled:
        return self.checkpoints.get(t) or self._block(t - t % self.stride)[t]

    def _block(self, start: int) -> dict[int, Scaled]:
        if known := self._blocks.get(start):
            return known
        stop = min(start + self.stride, self.last)
        block = {stop: self.checkpoints[stop]}
        for t in range(stop - 1, start, -1):
            block[t] = self._entering_from(t, block[t + 1])
        size = sum(len(part.nodes) for part in block.values())
        return self._blocks.keep(start, block, size * _BYTES_A_VALUE)

    def _sweep_turn(self, t: int) -> dict[int, tuple[Exact, int] | Fraction]:
        parts = [self.checkpoints[t]] if t == self.last else self._back_up(t, self._entering(t + 1))
        values: dict[int, tuple[Exact, int] | Fraction] = {
            node: (numerator, part.scale)
            for part in parts
            for node, numerator in zip(part.nodes.tolist(), part.numerators, strict=True)
        }
        return self._turns.keep(t, values, len(values) * _BYTES_A_VALUE)


def _reduced(part: Scaled, earlier_scale: int) -> Scaled:
    """Without any needless factor that the scale has gained: a full gcd would be slow."""
    needless = part.scale // math.gcd(part.scale, earlier_scale)
    for numerator in part.numerators:
        needless = math.gcd(needless, numerator) if type(numerator) is int else 1
        if needless == 1:
            return part
    return Scaled(part.nodes, part.numerators // needless, part.scale // needless)
