"""How a chain moves in time: the law of each turn, and the time until a goal is reached."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from exactdp.check.chains import Flow, Masses, residue
from exactdp.exact.chains import FirstPassage, Rows, transitions
from exactdp.exact.infinite.component import Form, substituted
from exactdp.exact.infinite.shortest_path import ShortestPath
from exactdp.model.arrays import Mask
from exactdp.model.graph import END, GOAL, Graph
from exactdp.model.law import quantile_level
from exactdp.model.problem import MAX_TURNS
from exactdp.render.numbers import in_a_line
from exactdp.support.errors import ModelError
from exactdp.support.numbers import Value, exact, fraction, printable, result, whole_number
from exactdp.support.progress import progress

MAX_DIGITS = 50_000  # In the denominator of the law of one turn.


class StoppedChain:
    """A chain that stops on entering a goal, solved for all starts at once. All is checked."""

    def __init__(self, graph: Graph, is_goal: Mask) -> None:
        self.graph, self.is_goal = graph, is_goal

    @cached_property
    def rows(self) -> Rows:
        return transitions(self.graph, self.is_goal)

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.graph, self.is_goal)

    @cached_property
    def solver(self) -> FirstPassage:
        return FirstPassage(self.graph, self.is_goal)

    @cached_property
    def chances(self) -> ShortestPath:
        everywhere = np.ones(len(self.graph), dtype=bool)
        return self._checked("A hitting chance", self.solver.chances, everywhere, lambda x: 0, 1)

    @cached_property
    def means(self) -> ShortestPath:
        return self._checked("A mean time", self.solver.means, self.solver.is_sure, lambda x: 1)

    @cached_property
    def squares(self) -> ShortestPath:
        def pay(node: int) -> int:
            return 2 * residue(*self.means.ratio(node)) - 1

        return self._checked("A variance", self.solver.squares, self.solver.is_sure, pay)

    def _checked(
        self,
        what: str,
        totals: ShortestPath,
        where: Mask,
        pay: Callable[[int], int],
        at_goal: int = 0,
    ) -> ShortestPath:
        is_turn = self.graph.is_turn
        is_start = is_turn | (np.arange(len(is_turn)) < self.graph.opening)
        is_start[END] = False
        self.flow.check_totals(
            what,
            np.flatnonzero(where & is_start).tolist(),
            lambda node: residue(*totals.ratio(node)),
            lambda node: pay(node) if is_turn[node] else 0,
            at_goal,
        )
        return totals

    @cached_property
    def most_turns(self) -> float:
        """How far laws may be pushed. Each turn multiplies the denominator by at most the lcm."""
        if not self.graph.has_loops:
            return math.inf
        digits = math.log10(math.lcm(*{row.total for row in self.rows.values()}))
        return min(MAX_TURNS, MAX_DIGITS // digits) if digits else MAX_TURNS


class Walk:
    """The law of the node in each turn from one start, which may be GOAL."""

    def __init__(self, passage: StoppedChain, start: int) -> None:
        self.passage, masses = passage, {start: 1}
        first = Form(1, masses)
        if start != GOAL and not passage.graph.is_turn[start]:
            first, masses = passage.rows[start], passage.flow.after_turn(masses)
        # A turn, its law, and the same law as the check has it.
        self._first: tuple[int, Form, Masses] = 0, first, masses
        self._latest: tuple[int, Form, Masses] = self._first
        self._arrived = {0: (first.weights.get(GOAL, 0), first.total)}

    def law(self, t: int) -> Form:
        passage, latest = self.passage, self._latest
        masses: Masses
        now, law, masses = latest if latest[0] <= t else self._first
        if t > passage.most_turns:
            raise ModelError(
                f"The law of turn {t:,} is too long to work out. The limits are {MAX_TURNS:,} "
                f"turns and {MAX_DIGITS:,} digits, which here is turn {passage.most_turns:,.0f}.",
                "Ask for an earlier turn, or for the stationary law or the mean time.",
            )
        for turn in progress(range(now + 1, t + 1), "Following the chain", "turns"):
            if law.weights.keys() <= {END, GOAL}:
                break
            law, masses = substituted(law, passage.rows), passage.flow.after_turn(masses)
            self._arrived[turn] = law.weights.get(GOAL, 0), law.total
        passage.flow.check_law("The law of a turn", law.weights, law.total, masses)
        self._latest = t, law, masses
        return law

    def arrived(self, t: int) -> Fraction:
        """The chance of having reached the goal by turn `t`."""
        if t not in self._arrived:
            law = self.law(t)
            return fraction(law.weights.get(GOAL, 0), law.total)
        return fraction(*self._arrived[t])


class Duration:
    """A random number of turns. It reads like a `Law` that has no last outcome.

    Where the event may never come, its mean and variance are `math.inf`.
    """

    __iter__ = None  # Python would otherwise go through duration[0], duration[1], ... for ever.

    def __init__(self, passage: StoppedChain, start: int) -> None:
        self._passage, self._start = passage, start

    @cached_property
    def chance(self) -> Fraction:
        """The chance that the event ever comes."""
        if self._is_sure:
            return Fraction(1)
        return printable(self._passage.chances.fraction(self._start))

    @property
    def mean(self) -> Value:
        """The expected number of turns."""
        if self._start == GOAL or not self._is_sure:
            return Fraction(0) if self._is_sure else math.inf
        return result(self._passage.means.fraction(self._start))

    @cached_property
    def variance(self) -> Value:
        """The expected squared distance from the mean."""
        if self._start == GOAL or not self._is_sure:
            return self.mean
        return result(self._passage.squares.fraction(self._start) - self.mean**2)

    def __getitem__(self, turns: int) -> Fraction:
        """The chance of exactly so many turns. That of `math.inf` is the chance of never."""
        if turns == math.inf:
            return printable(1 - self.chance)
        turns = whole_number(turns, "the number of turns", 0)
        return printable(self.cdf(turns) - self.cdf(turns - 1))

    def cdf(self, turns: Any) -> Fraction:
        """The chance of at most so many turns."""
        if turns == math.inf:
            return self.chance
        turns = math.floor(exact(turns, "the number of turns"))
        return printable(self._walk.arrived(turns)) if turns >= 0 else Fraction(0)

    def quantile(self, level: Any) -> int | float:
        """The least possible number of turns whose `cdf` reaches `level`, or else `math.inf`."""
        level = quantile_level(level)
        if level > self.chance or not self.chance:
            return math.inf
        if level == self.chance and not self._passage.solver.is_bounded(self._start):
            return math.inf
        return next(n for n in count() if (reached := self.cdf(n)) and reached >= level)

    @property
    def _is_sure(self) -> bool:
        return self._start == GOAL or bool(self._passage.solver.is_sure[self._start])

    @cached_property
    def _walk(self) -> Walk:
        return Walk(self._passage, self._start)

    def __repr__(self) -> str:
        return f"<Duration: mean {in_a_line(self.mean, 60)}>"
