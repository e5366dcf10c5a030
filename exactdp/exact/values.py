"""What every solver hands to `Solution`: values and best edges, by node and turn."""

from abc import ABC, abstractmethod

from exactdp.model.arrays import Mask
from exactdp.model.problem import Problem
from exactdp.support.numbers import Exact, Value


class Values(ABC):
    """Values count from turn `t` on, in that turn's money. Actions are a node's edges, from 0.

    A solver works on `game`, in which each player maximises.
    """

    is_best: Mask  # By edge, for a solver whose answers do not depend on the turn.

    def __init__(self, problem: Problem) -> None:
        self.problem, self.game = problem, problem.maximising()

    @abstractmethod
    def maximum(self, node: int, t: int) -> Exact | Value:
        """The optimal value in `game`, of a node that is covered."""

    def value(self, node: int, t: int) -> Exact | Value:
        return -self.maximum(node, t) if self.problem.minimize else self.maximum(node, t)

    def covers(self, node: int, t: int) -> bool:
        """Whether the solver computed this node for this turn."""
        return True

    def action_values(self, node: int, t: int) -> list[Exact | Value]:
        """The value of each action, followed by optimal play."""
        graph, discount = self.problem.graph, self.problem.discount
        is_discounted = discount != 1
        values: list[Exact | Value] = []
        for edge in graph.edges(node):
            ticks = graph.ticks.item(edge)
            after = self.value(graph.target.item(edge), t + ticks)
            after = -after if graph.flips.item(edge) else after
            if not isinstance(after, float):  # An infinity stays as it is.
                after = discount * after if ticks and is_discounted else after
                after = after + reward if (reward := graph.rewards[edge]) else after
            values.append(after)
        return values

    def best(self, node: int, t: int) -> list[int]:
        """Every action that ties for best."""
        edges = self.problem.graph.edges(node)
        return [i for i, ties in enumerate(self.is_best[edges.start : edges.stop].data) if ties]

    def chosen(self, node: int, t: int) -> int:
        """The action that the optimal strategy plays."""
        return self.best(node, t)[0]
