"""Finding a position among what has been solved, and solving more when it is not there."""

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from exactdp.model.explore import check_position
from exactdp.model.extension import explore_from
from exactdp.model.graph import CHOICE, START
from exactdp.model.matching import PLAYING, Matcher, forced_action
from exactdp.model.position import BeforeFirstTurn, Position, WithinTurn, rule_of
from exactdp.model.problem import Problem
from exactdp.support.errors import ModelError

_MOST_FAILURES = 500


class Solver(Protocol):
    problem: Problem

    def covers(self, node: int, t: int) -> bool: ...
    def chosen(self, node: int, t: int) -> int: ...


S = TypeVar("S", bound=Solver)


class Place(NamedTuple, Generic[S]):
    """A node and a turn, in the problem of that solver."""

    solver: S
    node: int
    t: int

    @property
    def actions(self) -> tuple[Hashable, ...]:
        problem = self.solver.problem
        graph, node = problem.graph, self.node
        has_stopped = self.t == problem.turns and node >= graph.opening
        return graph.labels[node] if graph.kind.item(node) == CHOICE and not has_stopped else ()


class Coverage(Generic[S]):
    def __init__(self, problem: Problem, solve: Callable[[Problem], S]) -> None:
        self.problem, self._solve = problem, solve
        self.first = solve(problem)
        self._parts = [(self.first, 0)]  # Each with the turn in which its problem starts.
        self._latest: tuple[Position, int, Place[S]] | None = None  # It is often asked again.

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.problem)

    @cached_property
    def _opening_rules(self) -> set[Callable[..., object]]:
        """The functions of the rules that play meets before the first turn, and never later."""
        graph = self.problem.graph
        if graph.opening == START:
            return set()
        before, later = (
            {graph.rules[number].function for number in np.unique(numbers).tolist()}
            for numbers in np.split(graph.rule_numbers[START:], [graph.opening - START])
        )
        return before - later

    def _opens(self, position: Position, t: int) -> bool:
        """Whether it lies before the first turn, where a phase has one more turn to come."""
        if t or type(position) is WithinTurn:
            return False
        is_marked = type(position) is BeforeFirstTurn
        return is_marked or rule_of(position).function in self._opening_rules

    def locate(self, position: Position, t: int, must_match: bool = False) -> Place[S]:
        if (latest := self._latest) and latest[0] is position and latest[1] == t:
            return latest[2]
        if type(position) is not Position:
            check_position(position)
        if place := self._find(position, t):
            self._latest = position, t, place
            return place
        # Whatever a strategy asks while it is played in another problem is about that problem.
        position = self._matcher.own(position, must_match or PLAYING.get())
        if not self._find(position, t):
            self._extend([(t, position)], self.problem.max_positions)
        place = self._find(position, t)
        assert place
        return place

    def action(self, position: Position, t: int) -> Hashable:
        """What the optimal strategy plays, by its own rules."""
        place = solver, node, local_t = self.locate(position, t, must_match=True)
        if actions := place.actions:
            return actions[solver.chosen(node, local_t) if len(actions) > 1 else 0]
        if rule_of(position) != solver.problem.graph.rule(node) and local_t != solver.problem.turns:
            return forced_action(position, solver.problem, node)
        raise ModelError(
            f"There is no choice at {position!r} in turn {t}, so no action.",
            "Ask only where best_actions is not empty.",
        )

    def cover(self, wanted: Iterable[tuple[int, Position]]) -> list[tuple[int, Position]]:
        """Solve many (t, position) at once. Returns those at which, or after which, rules fail."""
        missing = [(t, at) for t, at in dict.fromkeys(wanted) if not self._find(at, t)]
        # What play cannot reach is a side show, and must not take far longer than the game.
        most = min(self.problem.max_positions, 4 * (len(self.problem.graph) + len(missing)) + 10**5)
        failed: list[tuple[int, Position]] = []
        kinds = (
            [x for x in missing if self._opens(x[1], x[0]) == opens] for opens in (False, True)
        )
        batches, effort = list(filter(None, kinds)), _MOST_FAILURES
        while batches:
            batch = batches.pop()
            try:
                self._extend(batch, most)
            except ModelError as error:
                effort -= 1
                if len(batch) == 1 or effort < 0 or error.__cause__ is None:
                    failed += batch
                else:
                    batches += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
        return failed

    def _find(self, position: Position, t: int) -> Place[S] | None:
        has_clock = self.problem.turns is not None
        for solver, start in self._parts:
            if t >= start or not has_clock:
                graph = solver.problem.graph
                try:
                    node = graph.find(position, t - start)
                except TypeError:
                    check_position(position)
                    raise
                if node is None or not solver.covers(node, t - start):
                    continue
                # Only in the problem itself does a bare position mean whichever visit it has.
                is_any_visit = solver is self.first and type(position) is not BeforeFirstTurn
                if is_any_visit or (node < graph.opening) == self._opens(position, t):
                    return Place(solver, node, t - start)
        return None

    def _extend(self, wanted: list[tuple[int, Position]], most: int) -> None:
        """Either all the positions lie before the first turn, or none does."""
        t, position = wanted[0]
        opens = self._opens(position, t)
        if self.problem.turns is None:
            wanted = [(0, position) for _, position in wanted]
        more, start = explore_from(self.problem, self._matcher, wanted, most, opens)
        self._parts.append((self._solve(more), start))
