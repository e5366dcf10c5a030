"""Which nodes play can reach in each turn."""

import numpy as np

from exactdp.model.arrays import Indices, distinct, spans
from exactdp.model.graph import END, START, Graph
from exactdp.support.errors import ModelError

MAX_TURNS = 100_000


class Layers:
    """`layers[t]` is the sorted array of nodes that some play reaches in turn `t`.

    In the last layer, `turns`, play has stopped, so it holds no phases. Once a layer repeats, all
    later ones do, so a finite model needs few of them at any horizon.
    """

    def __init__(self, graph: Graph, turns: int) -> None:
        self._graph, self._turns = graph, turns
        self._layers: list[Indices] = []
        self._period = 1
        seen: dict[bytes, int] = {}
        entered = np.array([START])
        if graph.opening > START:
            _, entered = self._follow(entered)
        while len(self._layers) <= turns:
            t = len(self._layers)
            self._period = t - seen.setdefault(entered.tobytes(), t)
            if self._period:
                break
            if t > MAX_TURNS and graph.has_loops:
                raise ModelError(
                    f"The positions that can be reached do not repeat within {MAX_TURNS:,} turns, "
                    "so those of the last turn are unknown.",
                    "Use fewer turns, or leave out `final`.",
                )
            layer, entered = self._follow(entered) if t < turns else (entered, entered)
            self._layers.append(layer.astype(np.int32))

    def __getitem__(self, t: int) -> Indices:
        known = len(self._layers)
        layer = self._layers[t if t < known else (t - known) % self._period - self._period]
        return layer[self._graph.is_turn[layer]] if t == self._turns else layer

    @property
    def turns_played(self) -> int:
        """The horizon, or the first turn that no play reaches."""
        return self._turns if len(self._layers[-1]) else len(self._layers) - 1

    def _follow(self, nodes: Indices) -> tuple[Indices, Indices]:
        """The nodes with all the phases after them, and the turns that these lead to."""
        graph = self._graph
        within, entered = [nodes], [nodes[:0]]
        while len(nodes):
            reached = graph.target[spans(graph.first, nodes)[0]]
            reached = distinct(reached[reached != END])
            is_turn = graph.is_turn[reached]
            nodes = reached[~is_turn]
            within.append(nodes)
            entered.append(reached[is_turn])
        return distinct(np.concatenate(within)), distinct(np.concatenate(entered))
