"""With two players: the play of a strategy once the opponent has found the best reply to it."""

from dataclasses import replace

from exactdp.exact.solution import optimal_values
from exactdp.model.graph import START
from exactdp.model.play import Play, unfolded
from exactdp.model.player import Taken
from exactdp.model.problem import Problem


def replied(played: Play) -> Play:
    """The same play with no decision left open."""
    if played.is_opponents is None or not played.chain.graph.is_decision.any():
        return played
    reply = unfolded(_BestReply(played.chain))
    return replace(
        played,
        chain=reply.chain,
        node=played.node[reply.node],
        edge=played.edge[reply.edge],
        is_opponents=played.is_opponents[reply.node],
    )


class _BestReply:
    def __init__(self, chain: Problem) -> None:
        self.problem, self.values = chain, optimal_values(chain)
        self.values.value(START, 0)  # Refuses where there is no total.

    def taken(self, t: int, node: int) -> Taken:
        graph = self.problem.graph
        if graph.is_decision[node]:
            return (graph.first.item(node) + self.values.chosen(node, t),), (1,)
        return graph.edges(node), graph.odds[node] or (1,)

    def settles(self, t: int, node: int, taken: Taken) -> float:
        return t
