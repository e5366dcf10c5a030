"""The solved game as the page's script reads it, from the start outwards until a limit is met.

Whatever repeats is kept once, in the list `shared`, and named by its place there (a ref):

    positions[node] = [ref rule, [ref text of each field], ref fork, [each branch's node]]
    advice[t][node] = [ref value], and at a choice [ref value, [action, ref value, ref loss], ...]
    finals[node]    = ref of the exact amount paid there when the turns run out

    rule   = [name, [fields], docstring, whether it comes before the first turn and again later]
    fork   = [kind, [ref branch, ...]]
    branch = [label, exact reward, reward as shown, ticks, flips, chance as shown, chance]
    value  = [decimal], or [decimal, fraction]

Actions are listed best first, and a best one has no loss. Node 0 is the end of play. With no
horizon, all advice is under t = 0. A position that has no advice is named only: it has no fork.
"""

import inspect
import re
from collections import deque
from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import cache
from typing import Any

from exactdp.exact.solution import Solution
from exactdp.model.fields import Fields
from exactdp.model.graph import CHANCE, CHOICE, END, START
from exactdp.model.position import BeforeFirstTurn, Position, rule_of
from exactdp.render.words import label
from exactdp.report.advisor.numerals import Numerals, bits
from exactdp.support.errors import ModelError
from exactdp.support.numbers import Exact, Value, exact_text
from exactdp.support.progress import progress

MOST_POSITIONS = 100_000  # With a horizon, a position counts once for each turn that has it.
MOST_BYTES = 8_000_000
# Reducing a fraction takes time in the square of its length. This allows 2,000 values with 20,000
# digits above and below the line.
MOST_SQUARED_BITS = 36 * 10**12

_BYTES_A_REF = 6
_WIDEST_LABEL = 200
_MARKS = re.compile(r"(\$|`|\*\*)(?!\s)([^$`*]+)(?<!\s)\1(?!\d)")  # Markdown's: maths, code, bold.


class Game:
    def __init__(self, solution: Solution, numerals: Numerals) -> None:
        self.solution, self.numerals = solution, numerals
        self.problem, self.graph = solution.problem, solution.problem.graph
        self.fields = Fields(self.graph)
        self.shared: dict[Hashable, int] = {}
        self.positions: dict[int, list[Any]] = {}
        self.advice: list[dict[int, list[Any]]] = []
        self.finals: dict[int, int] = {}
        self.count = self.bytes = self.squared_bits = 0
        self._value, self._branch = cache(self._look_up), cache(self._new_branch)
        self._shown: dict[tuple[int, int] | float | None, int] = {}
        self._rules: dict[Hashable, int] = {}
        self.is_whole, self.pays_on_the_way = True, False
        for t, node in progress(self._nearest_first(), "Advising", "positions"):
            if self._is_full():
                self.is_whole = False
                break
            self._add(t, node)

    def data(self) -> dict[str, Any]:
        problem = self.problem
        return {
            "turns": problem.turns,
            "players": problem.players,
            "discount": exact_text(problem.discount),
            "places": self.numerals.places,
            # Between two players, the 1 of `1 - position` is no reward that anyone collects.
            "paysOnTheWay": self.pays_on_the_way and problem.players == 1,
            "isWhole": self.is_whole,
            "shared": list(self.shared),
            "positions": self.positions,
            "advice": self.advice,
            "finals": self.finals,
        }

    def _is_full(self) -> bool:
        return (
            self.count >= MOST_POSITIONS
            or self.bytes >= MOST_BYTES
            or self.squared_bits >= MOST_SQUARED_BITS
        )

    def _nearest_first(self) -> Iterator[tuple[int, int]]:
        """Each (t, node) that play reaches. A turn is finished before the next one begins."""
        graph = self.graph
        seen = {(0, START)}
        this_turn, next_turn = deque(seen), deque[tuple[int, int]]()
        while this_turn:
            t, node = this_turn.popleft()
            yield t, node
            for edge in () if self._has_stopped(t, node) else graph.edges(node):
                after = self._after(t, edge)
                if after[1] != END and after not in seen:
                    seen.add(after)
                    (next_turn if graph.ticks.item(edge) else this_turn).append(after)
            if not this_turn:
                this_turn, next_turn = next_turn, this_turn

    def _after(self, t: int, edge: int) -> tuple[int, int]:
        has_clock = self.problem.turns is not None
        return t + (has_clock and self.graph.ticks.item(edge)), self.graph.target.item(edge)

    def _has_stopped(self, t: int, node: int) -> bool:
        return t == self.problem.turns and bool(self.graph.is_turn[node])

    def _add(self, t: int, node: int) -> None:
        value = self._value(t, node)
        advice: list[Any] = [self._show(value)]
        row = self._named(node)
        if self._has_stopped(t, node):
            assert value is not None
            self.finals[node] = self._ref(exact_text(value))
        else:
            if len(row) == 2:
                row += self._fork(node)
            if self.graph.kind.item(node) == CHOICE:
                advice += self._ranking(t, node, value)
        self.advice += [{} for _ in range(t + 1 - len(self.advice))]
        self.advice[t][node] = advice
        self.count += 1
        self.bytes += _BYTES_A_REF * (3 * len(advice) - 1)

    def _named(self, node: int) -> list[Any]:
        if node not in self.positions:
            at = self.graph.position(node)
            texts = [self._ref(label(x, _WIDEST_LABEL)) for x in self.fields.values(at)]
            self.positions[node] = [self._rule(at), texts]
            self.bytes += _BYTES_A_REF * (3 + len(texts))
        return self.positions[node]

    def _rule(self, at: Position) -> int:
        function, is_opening = key = rule_of(at).function, type(at) is BeforeFirstTurn
        if key not in self._rules:
            paragraph = (inspect.getdoc(function) or "").split("\n\n")[0]
            about = _MARKS.sub(r"\2", " ".join(paragraph.split()))
            rule = function.__name__, self.fields.names[function], about, is_opening
            self._rules[key] = self._ref(rule)
        return self._rules[key]

    def _fork(self, node: int) -> list[Any]:
        graph = self.graph
        kind = {CHOICE: "choice", CHANCE: "chance"}.get(graph.kind.item(node), "move")
        odds = graph.odds[node] if kind == "chance" else (0,) * len(graph.edges(node))
        total, branches, targets = sum(odds), [], []
        for edge, name, weight in zip(graph.edges(node), graph.labels[node], odds, strict=True):
            text = "" if kind == "move" else label(name, _WIDEST_LABEL)
            ticks, flips = graph.ticks.item(edge), graph.flips.item(edge)
            branches.append(self._branch(text, graph.rewards[edge], ticks, flips, weight, total))
            targets.append(graph.target.item(edge))
            if targets[-1] != END:
                self._named(targets[-1])
                self.pays_on_the_way |= graph.rewards[edge] != 0
        self.bytes += _BYTES_A_REF * len(targets)
        return [self._ref((kind, tuple(branches))), targets]

    def _new_branch(
        self, name: str, reward: Exact, ticks: bool, flips: bool, weight: int, total: int
    ) -> int:
        # The float serves only the page's own throws.
        chance = (self.numerals.chance(Fraction(weight, total)), weight / total) if total else ()
        paid = exact_text(reward), self.numerals.reward(reward)
        return self._ref((name, *paid, int(ticks), int(flips), *chance))

    def _ranking(self, t: int, node: int, value: Value | None) -> list[list[int]]:
        """Of the best actions, the one that the optimal strategy plays comes first."""
        at, labels = self.graph.position(node), self.graph.labels[node]
        best = () if value is None else self.solution.best_actions(at, t)
        chosen = self.solution.strategy(t, at) if best[1:] else None
        rows: list[tuple[tuple[int, Exact | Value], list[int]]] = []
        for action, edge in enumerate(self.graph.edges(node)):
            if labels[action] in best:
                rows.append(((0, labels[action] != chosen), [action, self._show(value)]))
            elif value is None or (worth := self._worth(t, edge)) is None:
                rows.append(((2, 0), [action, self._show(None), self._ref("")]))
            else:
                size, loss = self.numerals.loss(value, worth)
                rows.append(((1, size), [action, self._show(worth), self._ref(loss)]))
        return [row for _, row in sorted(rows, key=lambda pair: pair[0])]

    def _worth(self, t: int, edge: int) -> Value | None:
        """As `Solution.action_values` gives it, but from values that are each reduced once."""
        after = self._value(*self._after(t, edge))
        if after is not None and self.graph.flips.item(edge):
            after = -after
        if after is None or isinstance(after, float):
            return after
        if self.graph.ticks.item(edge) and self.problem.discount != 1:
            after *= self.problem.discount
        reward = self.graph.rewards[edge]
        return after + reward if reward else after

    def _look_up(self, t: int, node: int) -> Value | None:
        """None where no total exists."""
        if node == END:
            return Fraction(0)
        try:
            value = self.solution.value_at(self.graph.position(node), t)
        except ModelError:
            return None
        self.squared_bits += bits(value) ** 2
        return value

    def _show(self, value: Value | None) -> int:
        # Pairs of integers hash many times faster than Fractions do.
        key = value.as_integer_ratio() if isinstance(value, Fraction) else value
        if key not in self._shown:
            self._shown[key] = self._ref(() if value is None else self.numerals.value(value))
        return self._shown[key]

    def _ref(self, thing: Hashable) -> int:
        if thing not in self.shared:
            self.shared[thing] = len(self.shared)
            self.bytes += len(repr(thing))
        return self.shared[thing]
