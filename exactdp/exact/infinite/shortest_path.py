"""The best total reward of play that ends or stops, one strongly connected part at a time.

    V(x) = max over edges, or their mean, of   pay + discount**ticks * V(target)
    V(x) >= stops[x]                           where the player may stop instead

A node outside every loop takes one such step. A loop takes policy iteration.
"""

from collections.abc import Mapping
from math import gcd

import numpy as np

from exactdp.exact.infinite.component import Component, SubMDP
from exactdp.exact.infinite.policy_iteration import Evaluated, best_total
from exactdp.exact.infinite.reach import NO_EDGE, sources
from exactdp.exact.ratios import ZERO, Ratio, add
from exactdp.model.explore import collector_paused
from exactdp.model.graph import CHOICE
from exactdp.support.progress import progress


class ShortestPath:
    """Without a discount, no loop may gain, and from each node play must be able to end or stop.

    `choice` is a strategy that attains the values; NO_EDGE at a turn means stopping. `is_best`
    marks every edge that ties, the outcomes of lotteries included.
    """

    @collector_paused()
    def __init__(self, mdp: SubMDP, stops: Mapping[int, Ratio] = {}) -> None:
        self.mdp, graph = mdp, mdp.graph
        self.choice = np.full(len(graph), NO_EDGE)
        self.is_best = mdp.allowed & ((graph.kind != CHOICE) | (graph.degree == 1))[graph.source]
        is_inner = mdp.label[graph.source] == mdp.label[graph.target]
        in_loop = sources(graph, mdp.allowed & is_inner).data
        # The phases inside a loop's actions are None until they are asked for.
        self._values: list[Ratio | None] = [None if looping else ZERO for looping in in_loop]
        for part in progress(mdp.parts(), "Solving", "positions"):
            if in_loop[part[0]]:
                component = mdp.component(part, self.value, stops)
                self._record(component, best_total(component))
            else:
                self._back_up(part[0])

    def value(self, node: int) -> Ratio:
        if (known := self._values[node]) is not None:
            return known
        graph, pending = self.mdp.graph, [node]
        for phase in pending:
            targets = map(graph.target.item, graph.edges(phase))
            pending += [after for after in targets if self._values[after] is None]
        return [self._back_up(phase) for phase in reversed(pending)][-1]

    def _record(self, component: Component, optimum: Evaluated) -> None:
        for node, numerator in zip(component.nodes, optimum.values, strict=True):
            self._values[node] = numerator, optimum.denominator
        self.choice[component.nodes] = component.edges(optimum.policy)
        self.is_best[[edge for edge in optimum.tied if edge != NO_EDGE]] = True

    def _back_up(self, node: int) -> Ratio:
        mdp, odds = self.mdp, self.mdp.graph.odds[node]
        edges = [edge for edge in mdp.graph.edges(node) if mdp.allowed.item(edge)]
        worth = [self._edge_value(edge) for edge in edges]
        if odds:
            a, b = ZERO
            for weight, (c, d) in zip(odds, worth, strict=True):
                a, b = add((a, b), (weight * c, d))
            b *= sum(odds)
        else:
            (a, b), tied = worth[0], edges[:1]
            for edge, (c, d) in zip(edges[1:], worth[1:], strict=True):
                if (excess := c * b - a * d) > 0:
                    a, b, tied = c, d, [edge]
                elif excess == 0:
                    tied.append(edge)
            self.choice[node], self.is_best[tied] = tied[0], True
        shared = gcd(a, b)
        self._values[node] = value = a // shared, b // shared
        return value

    def _edge_value(self, edge: int) -> Ratio:
        graph, (p, q) = self.mdp.graph, self.mdp.discount
        a, b = self.value(graph.target.item(edge))
        return add(self.mdp.pay(edge), (a * p, b * q) if graph.ticks.item(edge) else (a, b))
