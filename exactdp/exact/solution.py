"""`solve` and `evaluate`: picking the method, and answering in terms of positions and actions."""

from collections.abc import Hashable
from dataclasses import dataclass

from exactdp.exact.finite.acyclic import Acyclic
from exactdp.exact.finite.horizon import Horizon
from exactdp.exact.values import Values
from exactdp.model.explore import check_position, explore_from
from exactdp.model.graph import CHOICE, START, Graph
from exactdp.model.play import play
from exactdp.model.player import Strategy
from exactdp.model.position import Position
from exactdp.model.problem import Problem, check_problem
from exactdp.support.clock import peek
from exactdp.support.errors import ModelError
from exactdp.support.notebook import html_table, number_cells
from exactdp.support.numbers import Value, exact_text, result, whole_number

# With fewer edges a stage than this, arrays cost more than they save.
_NARROW_STAGE = 64


def solve(problem: Problem) -> "Solution":
    """The exact optimal value, and every optimal action."""
    return Solution(problem)


@dataclass(frozen=True)
class Evaluation:
    value: Value


def evaluate(problem: Problem, strategy: Strategy) -> Evaluation:
    """The exact value of playing by `strategy(t, position)`."""
    return Evaluation(solve(play(problem, strategy).chain).value)


def optimal_values(problem: Problem) -> Values:
    check_problem(problem)
    problem.check_turn_limit()
    graph = problem.graph
    if problem.turns is not None:
        return Acyclic(problem) if graph.is_graded and _is_narrow(graph) else Horizon(problem)
    if graph.has_loops:
        from exactdp.exact.infinite.total_reward import solve_loops

        return solve_loops(problem)
    return Acyclic(problem)


def _is_narrow(graph: Graph) -> bool:
    """Whether the sweep would have little to do in a stage. There is one a turn and depth."""
    edges_a_turn = len(graph.target) // (int(graph.first_turn[-1]) + 1)
    # The depth takes a pass over the graph, which the first test may save.
    return edges_a_turn < _NARROW_STAGE or edges_a_turn < _NARROW_STAGE * int(graph.depth.max())


class Solution:
    """Optimal values and actions. Values at turn `t` count the rewards from then on.

    A position that play cannot reach in turn `t` is solved when it is first asked about.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._values = optimal_values(problem)
        self._solved = [(self._values, 0)]  # Each with the turn in which its problem starts.
        self.value: Value = result(self._values.value(START, 0))

    def value_at(self, position: Position, t: int = 0) -> Value:
        """The optimal value from `position` in turn `t`."""
        values, node, t = self._locate(position, t)
        return result(values.value(node, t))

    def action_values(self, position: Position, t: int = 0) -> dict[Hashable, Value]:
        """The value of each action when optimal play follows. Empty where there is no choice."""
        values, node, t = self._locate(position, t)
        actions = _actions(values.problem, node, t)
        worth = map(result, values.action_values(node, t)) if actions else ()
        return dict(zip(actions, worth, strict=True))

    def best_actions(self, position: Position, t: int = 0) -> tuple[Hashable, ...]:
        """Every action that ties for best, in the rule's order. Empty where there is no choice."""
        values, node, t = self._locate(position, t)
        actions = _actions(values.problem, node, t)
        return tuple(actions[i] for i in values.best(node, t)) if actions else ()

    def strategy(self, t: int, position: Position) -> Hashable:
        """An optimal action. Played throughout, these attain `value`."""
        values, node, local_t = self._locate(position, t)
        actions = _actions(values.problem, node, local_t)
        if not actions:
            raise ModelError(f"There is no choice at {position!r} in turn {t}, so no action.")
        return actions[values.chosen(node, local_t)]

    def _locate(self, position: Position, t: int) -> tuple[Values, int, int]:
        check_position(position)
        t = whole_number(peek(t) if self.problem.turns is None else t, "t", 0, self.problem.turns)
        for values, start in self._solved:
            node = values.problem.graph.find(position, t - start) if t >= start else None
            if node is not None and values.covers(node, t - start):
                return values, node, t - start
        start = 0 if self.problem.turns is None else t
        values = optimal_values(explore_from(self.problem, position, start))
        self._solved.append((values, start))
        return values, START, 0

    def __repr__(self) -> str:
        return f"<Solution from {self.problem.start!r}: value {exact_text(self.value)}>"

    def _repr_html_(self) -> str:
        graph = self.problem.graph
        rows = (
            self._row(graph.first_turn.item(node), graph.position(node))
            for node in range(START, len(graph))
            if node == START or graph.is_decision[node]
        )
        caption = "The start, then each decision in the first turn in which it can arise"
        return html_table(caption, ("t", "position", "value", "decimal", "best actions"), rows)

    def _row(self, t: int, position: Position) -> tuple[str, ...]:
        try:
            value, best = self.value_at(position, t), self.best_actions(position, t)
        except ModelError:
            return str(t), repr(position), "no total", "", ""
        return str(t), repr(position), *number_cells(value), ", ".join(map(str, best))


def _actions(problem: Problem, node: int, t: int) -> tuple[Hashable, ...]:
    graph = problem.graph
    has_stopped = t == problem.turns and node >= graph.opening
    return graph.labels[node] if graph.kind.item(node) == CHOICE and not has_stopped else ()
