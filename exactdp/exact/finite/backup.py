"""One turn of backward induction, for all its positions at once.

    V[t](x) = best over edges, or their mean, of   reward ± V[t](phase)
                                              or   reward ± discount * V[t+1](turn)

The sign is minus where play is handed to the other player. The values of a stage are integers over
one common denominator, its scale, so the inner loops have no gcd.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from exactdp.exact.stages import NEXT_TURN, Batch, Planner, Stage
from exactdp.model.arrays import Indices, Mask, Objects
from exactdp.model.graph import Graph
from exactdp.support.numbers import Exact

# Actions are first compared on their leading bits: this many after the point, 38 before it.
_LEADING_BITS = 24
_LARGEST_LEAD = 2**62


@dataclass
class Scaled:
    """The value of `nodes[i]` is `numerators[i] / scale`."""

    nodes: Indices
    numerators: Objects
    scale: int


class Backup:
    def __init__(self, graph: Graph) -> None:
        self.planner = Planner(graph)
        # By node, for the stages that are in use.
        self.numerator: Objects = np.zeros(len(graph), dtype=object)
        self.lead: Indices = np.zeros(len(graph), dtype=np.int64)
        # By edge: whether it ties for best, in the latest turn that had its node.
        self.is_best: Mask = np.ones(len(graph.target), dtype=bool)

    def back_up(self, layer: Indices, later: Scaled, discount: Exact) -> list[Scaled]:
        """The values of `layer`, stage by stage, from the values on entering the next turn."""
        p, q = discount.as_integer_ratio()
        done = {NEXT_TURN: Scaled(later.nodes, _times(later.numerators, p), later.scale * q)}
        self.numerator[later.nodes] = done[NEXT_TURN].numerators
        for stage in self.planner.stages(layer):
            reads = [done[number] for number in stage.reads]
            scale = math.lcm(stage.reward_denominator, *(part.scale for part in reads))
            for part in reads:
                self._rescale(part, scale)
            done[stage.number] = self._stage(stage, reads, scale)
            self.numerator[stage.nodes] = done[stage.number].numerators
        for part in done.values():
            self.numerator[part.nodes] = 0
        return list(done.values())[1:]

    def _rescale(self, part: Scaled, scale: int) -> None:
        if scale != part.scale:
            part.numerators, part.scale = part.numerators * (scale // part.scale), scale
            self.numerator[part.nodes] = part.numerators

    def _stage(self, stage: Stage, reads: list[Scaled], scale: int) -> Scaled:
        common = stage.odds_denominator or 1
        parts = []
        for batch in stage.batches:
            paid = np.array([r.numerator * (scale // r.denominator) for r in batch.rewards], object)
            if batch.totals:
                q = self._edge_values(batch, paid, slice(None))
                parts.append(_means(batch, q, stage.odds_denominator))
            else:
                contenders = self._contenders(batch, paid, reads, scale)
                parts.append(_times(self._best(batch, paid, contenders), common))
        return Scaled(stage.nodes, np.concatenate(parts), scale * common)

    def _edge_values(self, batch: Batch, paid: Objects, which: Indices | slice) -> Objects:
        q: Objects = self.numerator[batch.targets[which]]
        if batch.flips is not None:
            q[batch.flips[which]] *= -1
        if any(batch.rewards):
            q += paid[batch.reward_of[which]]
        return q

    def _best(self, batch: Batch, paid: Objects, contenders: Indices) -> Objects:
        """Each node's best value. Most nodes have one contender; the others compare in full."""
        q, owner = self._edge_values(batch, paid, contenders), batch.owner[contenders]
        self.is_best[batch.edges] = False
        self.is_best[batch.edges[contenders]] = True
        is_first = np.diff(owner, prepend=-1).astype(bool)
        best: Objects = q[is_first]
        if len(best) < len(q):
            contested = (~(is_first & np.append(is_first[1:], True))).nonzero()[0]
            q, owner = q[contested], owner[contested]
            np.maximum.at(best, owner, q)
            self.is_best[batch.edges[contenders[contested]]] = q == best[owner]
        return best

    def _contenders(self, batch: Batch, paid: Objects, reads: list[Scaled], scale: int) -> Indices:
        """The edges that may be best, judged on leading bits to save long additions.

        This is exact. Cutting off the low bits of a reward and of a value loses at most one
        unit each, and less in all than two, so an edge that trails by two units is strictly worse.
        """
        everything = np.arange(len(batch.edges))
        if len(batch.edges) == len(batch.nodes):
            return everything
        shift = max(scale.bit_length() - _LEADING_BITS, 0)
        try:
            for part in reads:
                self.lead[part.nodes] = _leading(part.numerators, shift)
            lead = self.lead[batch.targets]
            if batch.flips is not None:
                lead[batch.flips] = -lead[batch.flips] - 1
            lead += _leading(paid, shift)[batch.reward_of]
        except (OverflowError, TypeError):  # Huge values, or Fractions: see `_means`.
            return everything
        ahead = lead[batch.starts]
        np.maximum.at(ahead, batch.owner, lead)
        return (lead >= (ahead - 1)[batch.owner]).nonzero()[0]


def _leading(numerators: Objects, shift: int) -> Indices:
    lead: Indices = (numerators >> shift).astype(np.int64)
    if lead.min() <= -_LARGEST_LEAD or lead.max() >= _LARGEST_LEAD:
        raise OverflowError
    return lead


def _times(numerators: Objects, factor: int) -> Objects:
    return numerators if factor == 1 else numerators * factor


def _means(batch: Batch, q: Objects, common: int | None) -> Objects:
    """Each lottery's mean, times `common`. Without one, numerators become Fractions."""
    if batch.weights is not None:
        q *= batch.weights
    sums: Objects = np.add.reduceat(q, batch.starts)
    if batch.totals != [common]:
        shares = [common // total if common else Fraction(1, total) for total in batch.totals]
        sums *= np.array(shares, dtype=object)[batch.total_of]
    return sums
