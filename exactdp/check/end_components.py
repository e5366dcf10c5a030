"""Where play can end, and where it can circle for ever. These are facts of the graph alone.

Each function looks at the `usable` edges only. A player may leave an action out; chance may not.
"""

import numpy as np
from numpy.typing import NDArray

from exactdp.model.arrays import Indices, Mask, strong_components
from exactdp.model.graph import CHOICE, Graph


def distances(source: Indices, target: Indices, goal: Mask) -> NDArray[np.float64]:
    """The fewest edges from each node to a goal: infinity where there is no way."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    if not goal.any():
        return np.full(len(goal), np.inf)
    ends = target.astype(np.int32), source.astype(np.int32)
    backward = csr_array((np.ones(len(source)), ends), shape=(len(goal), len(goal)))
    steps = dijkstra(backward, indices=np.flatnonzero(goal), unweighted=True, min_only=True)
    return np.asarray(steps[0] if isinstance(steps, tuple) else steps)


def can_reach(graph: Graph, usable: Mask, goal: Mask) -> Mask:
    """The nodes from which some path leads to a goal."""
    return np.isfinite(distances(graph.source[usable], graph.target[usable], goal))


def can_surely_reach(graph: Graph, goal: Mask) -> Mask:
    """The nodes from which some strategy reaches a goal with probability 1."""
    edges = _Edges(graph, ~goal[graph.source])
    while True:
        reaches = can_reach(graph, edges.usable, goal)
        if not edges.drop(~reaches[graph.target]):
            return reaches


def closed_classes(size: int, source: Indices, target: Indices) -> Indices:
    """For each node in a loop that no edge leaves, the number of that loop; -1 for the others."""
    component = strong_components(size, source, target)
    is_closed = np.zeros(size, dtype=bool)
    is_closed[component[source]] = True
    is_closed[component[source[component[source] != component[target]]]] = False
    return np.where(is_closed[component], component, -1)


def end_components(graph: Graph, usable: Mask) -> tuple[Mask, Indices]:
    """The edges that some strategy can repeat for ever, and each node's component along them."""
    passes, returns = graph.standing_still(usable)
    edges = _Edges(graph, np.ones_like(usable))
    edges.drop(~usable | passes)
    while True:
        kept = edges.usable
        component = strong_components(len(graph), graph.source[kept], graph.target[kept])
        if not edges.drop(component[graph.source] != component[graph.target]):
            component[graph.source[returns]] = component[graph.target[returns]]
            return kept | passes | returns, np.unique(component, return_inverse=True)[1]


def sources(graph: Graph, edges: Mask) -> Mask:
    """The nodes that have one of these edges."""
    return np.bincount(graph.source[edges], minlength=len(graph)) > 0


def reward_signs(graph: Graph) -> Indices:
    """For each edge, the exact sign of its reward."""
    return np.array([(r > 0) - (r < 0) for r in graph.rewards.table])[graph.rewards.codes]


class _Edges:
    """A shrinking set of edges. A node that is left stuck takes the edges into it along."""

    def __init__(self, graph: Graph, usable: Mask) -> None:
        self.graph, self.usable = graph, usable.copy()
        self._by_target = np.argsort(graph.target)
        self._first = np.searchsorted(graph.target[self._by_target], np.arange(len(graph) + 1))
        self._needed = np.where(graph.kind == CHOICE, 1, graph.degree)
        self._left = np.bincount(graph.source[usable], minlength=len(graph))

    def drop(self, unwanted: Mask) -> bool:
        """Whether any of these edges was still there."""
        usable, left, needed = self.usable.data, self._left.data, self._needed.data
        source, first, by_target = self.graph.source.data, self._first.data, self._by_target.data
        pending = np.flatnonzero(unwanted & self.usable).tolist()
        had_any = bool(pending)
        while pending:
            edge = pending.pop()
            if usable[edge]:
                node = source[edge]
                usable[edge] = False
                left[node] -= 1
                if left[node] == needed[node] - 1:
                    pending += self.graph.edges(node)
                    pending += by_target[first[node] : first[node + 1]]
        return had_any
