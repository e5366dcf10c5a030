"""A game of two as the first player sees it: each position once for either player to move."""

from dataclasses import replace
from itertools import chain, islice

import numpy as np

from exactdp.model.arrays import Indices, Mask, spans
from exactdp.model.graph import END, START, Graph
from exactdp.model.keys import Keys
from exactdp.model.problem import Problem
from exactdp.model.rewards import negated


class BothSides:
    """Node x of the game becomes 2x - 1, with the first player to move, and 2x, with the other.

    In `problem` every reward is the first player's, and no edge hands over. It does not say who
    chooses where: that is up to whoever fixes one side's actions.
    """

    def __init__(self, game: Problem) -> None:
        graph = game.graph
        self.node: Indices = (np.arange(2 * len(graph) - 1) + 1) // 2  # In the game.
        self.is_second: Mask = np.arange(len(self.node)) % 2 == 0
        self.is_second[END] = False
        self.edge, first = spans(graph.first, self.node)
        edge_is_second = self.is_second.repeat(graph.degree[self.node])
        target = 2 * graph.target[self.edge] - 1 + (edge_is_second != graph.flips[self.edge])
        twice = Graph(
            keys=_keys(graph, self.node, self.is_second),
            kind=graph.kind[self.node],
            is_turn=graph.is_turn[self.node],
            first_turn=graph.first_turn[self.node],
            labels=list(map(graph.labels.__getitem__, self.node.data)),
            odds=list(map(graph.odds.__getitem__, self.node.data)),
            first=np.append(first, len(self.edge)),
            target=np.where(graph.target[self.edge] == END, END, target).astype(np.int32),
            rewards=negated(graph.rewards.take(self.edge), where=edge_is_second),
            flips=np.zeros(len(self.edge), dtype=bool),
            opening=2 * graph.opening - 1,
        )
        paid = (((2 * x - 1, value), (2 * x, -value)) for x, value in game.end_values.items())
        self.problem = replace(game, graph=twice, players=1, end_values=dict(chain(*paid)))


def _keys(graph: Graph, node: Indices, is_second: Mask) -> Keys:
    items, theirs = graph.keys.items.copy(), {rule: rule.for_opponent() for rule in graph.rules}
    for start in islice(graph.keys.start.data, START, None):
        items[start] = theirs[graph.keys.items[start]]
    return Keys(graph.keys.items + items, graph.keys.start[node] + is_second * len(items))
