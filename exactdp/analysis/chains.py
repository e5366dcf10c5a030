"""`markov_chain`: what play does under a strategy. Nothing here is discounted.

Its states are the positions of `@turn` rules, and one step is one turn. Where the strategy or a
horizon tells turns apart, a state has a node for each turn, and answers add these up.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from exactdp.analysis.durations import Duration, StoppedChain, Walk
from exactdp.exact.chains import period, stationary_odds
from exactdp.exact.solution import replied
from exactdp.exact.visits import visits
from exactdp.model.arrays import Mask
from exactdp.model.diagnosis import describe_failure, error_at
from exactdp.model.extension import Explorer
from exactdp.model.graph import END, ENDING, GOAL, START
from exactdp.model.law import Law
from exactdp.model.play import FROM_START, play_from
from exactdp.model.policy import Player
from exactdp.model.position import Key, Position, position_of, rule_of
from exactdp.model.problem import Problem
from exactdp.render.cells import in_order
from exactdp.render.language import in_each_language, say
from exactdp.render.table import Table
from exactdp.support.errors import InputError, ModelError
from exactdp.support.numbers import Value, result, whole_number

MAX_MATRIX = 1_000  # States.


def markov_chain(problem: Problem, strategy: Any = None) -> "MarkovChain":
    """The chain that `strategy` makes. With two players, the other replies as in `evaluate`."""
    return MarkovChain(problem, strategy)


class _Unfolded:
    """The play from one problem's start, as a graph with no decision, horizon or discount."""

    def __init__(self, player: Player) -> None:
        played = play_from(player, FROM_START)
        self.is_stationary, played = played.is_stationary, replied(played)
        self.chain = replace(played.chain, turns=None, discount=Fraction(1), end_values={})
        self.graph = graph = self.chain.graph
        self.start = graph.keys[START]
        self.is_ending: Mask = graph.is_turn & (player.graph.kind[played.node] == ENDING)
        self.is_cut_off: Mask = graph.is_turn & (graph.degree == 0) & ~self.is_ending
        self.passages: dict[frozenset[int], StoppedChain] = {}
        self.walks: dict[int, Walk] = {}
        self._visits: dict[int, list[Value]] = {}
        self._odds: dict[int, dict[int, int]] = {}

    @cached_property
    def nodes(self) -> dict[Key, list[int]]:
        """The nodes of each position, in the order of their turns."""
        nodes = defaultdict(list)
        for node, key in enumerate(self.graph.keys.between(START, len(self.graph)), START):
            nodes[key].append(node)
        return dict(nodes)

    @cached_property
    def states(self) -> list[Key]:
        return [key for key in self.nodes if key[0].is_turn]

    def passage(self, goals: Iterable[int] = ()) -> StoppedChain:
        if (goals := frozenset(goals)) not in self.passages:
            is_goal = np.zeros(len(self.graph), dtype=bool)
            is_goal[list(goals)] = True
            self.passages[goals] = StoppedChain(self.graph, is_goal)
        return self.passages[goals]

    def hitting_time(self, goals: Iterable[int], start: int = START) -> Duration:
        passage = self.passage(goals)
        return Duration(passage, GOAL if passage.is_goal[start] else start)

    def visits(self, start: int) -> list[Value]:
        if start not in self._visits:
            counts = visits(self.chain, start)
            self.passage().flow.check_visits(start, counts)
            self._visits[start] = counts
        return self._visits[start]

    @cached_property
    def classes(self) -> dict[int, list[int]]:
        """The turns of each strongly connected component."""
        members = defaultdict(list)
        for node in np.flatnonzero(self.graph.is_turn).tolist():
            members[self.graph.component.item(node)].append(node)
        return dict(members)

    @cached_property
    def recurrent(self) -> set[int]:
        """The components that play never leaves."""
        graph, component = self.graph, self.graph.component
        looping, leaking = (component[graph.source[x]] for x in (graph.in_loop, ~graph.in_loop))
        return set(np.setdiff1d(looping, leaking).tolist())

    def stationary_odds(self, component: int) -> dict[int, int]:
        if component not in self._odds:
            members, free = self.classes[component], self.passage()
            odds = dict(zip(members, stationary_odds(free.rows, members), strict=True))
            free.flow.check_stationary(odds)
            self._odds[component] = odds
        return self._odds[component]

    def outflow(self, edges: Mask, group: Callable[[int], int]) -> dict[int, Fraction]:
        """How often play from the start takes these edges, which lie in no recurrent class."""
        graph, counts, flows = self.graph, self.visits(START), defaultdict[int, Fraction](Fraction)
        for edge in np.flatnonzero(edges).tolist():
            node = graph.source.item(edge)
            odds = graph.odds[node]
            chance = Fraction(odds[edge - graph.first.item(node)], sum(odds))
            flows[group(edge)] += Fraction(counts[node]) * chance
        return flows


@dataclass(frozen=True)
class CommunicatingClass:
    """States that can all reach each other. `period` is None where play never comes back."""

    states: tuple[Position, ...]
    recurrent: bool
    period: int | None
    _stationary: Callable[[], Law[Any]] = field(repr=False, compare=False)

    @property
    def stationary(self) -> Law[Any] | None:
        """The long-run share of turns of play that is caught here. None if it is transient."""
        return self._stationary() if self.recurrent else None


class MarkovChain:
    """Made by `markov_chain`. A `start` is a state, and is the problem's own unless given.

    A `target` is a position, a collection of them, or a function that says which states are.
    """

    def __init__(self, problem: Problem, strategy: Any) -> None:
        self.problem, self._player = problem, Player(problem, strategy)
        self._own, self._explorer = _Unfolded(self._player), Explorer(problem)
        self._others: dict[Key, _Unfolded] = {}  # From starts that the first play does not serve.

    @cached_property
    def states(self) -> tuple[Position, ...]:
        """The states that play can reach, endings included. For an imported model, all."""
        return self._in_order(self._whole.states)

    @cached_property
    def matrix(self) -> Table:
        """The chance of each next state. The column None is for play that ends within a turn."""
        if len(self.states) > MAX_MATRIX:
            raise InputError(
                f"A matrix may have {MAX_MATRIX:,} states, and this has {len(self.states):,}.",
                "For one row, use law_at(1, start=position).",
            )
        whole, graph, rows = self._whole, self._whole.graph, dict[Key, dict[Any, Fraction]]()
        for node in np.flatnonzero(graph.is_turn & ~whole.is_cut_off).tolist():
            total, weights = whole.passage().rows[node]
            row = {
                None if target == END else position_of(graph.keys[target]): Fraction(weight, total)
                for target, weight in weights.items()
                if not whole.is_ending[node]
            }
            if rows.setdefault(graph.keys[node], row) != row:
                raise self._depends_on_t(node, "matrix")
        columns = [*self.states, *[None] * any(None in row for row in rows.values())]
        zero = Fraction(0)
        cells = {
            (state, column): rows[state._key_].get(column, zero)
            for state in self.states
            if state._key_ in rows
            for column in columns
        }
        title = in_each_language(lambda: say("The chance of each next state."))
        return Table(cells, ("from",), ("to",), "value", title, keeps_order=True)

    def law_at(self, t: int, start: Any = None) -> Law[Any]:
        """The law of the state in turn `t`. The outcome None means that play has ended."""
        play, node = self._from(start)
        walk = play.walks.get(node) or play.walks.setdefault(node, Walk(play.passage(), node))
        odds = walk.law(whole_number(t, "t", 0)).weights
        return self._law(play, ((END if play.is_ending[x] else x, w) for x, w in odds.items()))

    def visits(self, position: Any, start: Any = None) -> Value:
        """The expected number of visits to a state or a phase, a start there included."""
        play, node = self._from(start)
        counts = play.visits(node)
        found = [counts[x] for x in play.nodes.get(self._key(position), ())]
        return math.inf if math.inf in found else result(sum(found, Fraction(0)))

    def hitting_chance(self, target: Any, start: Any = None) -> Fraction:
        """The chance of ever being at the target."""
        return self.hitting_time(target, start).chance

    def hitting_time(self, target: Any, start: Any = None) -> Duration:
        """The turns until play is at the target: 0 if it starts there."""
        play, node = self._from(start)
        return play.hitting_time(self._goals(play, target), node)

    def return_time(self, position: Any) -> Duration:
        """The turns until play that starts at this state is back there."""
        play, node = self._from(position)
        return Duration(play.passage(play.nodes[play.graph.keys[node]]), node)

    @cached_property
    def length(self) -> Duration:
        """The turns that are played. An ending is no turn."""
        own = self._own
        return own.hitting_time([END, *np.flatnonzero(own.is_ending | own.is_cut_off).tolist()])

    @cached_property
    def endings(self) -> Law[Any]:
        """The law of the position at which play ends, or is cut off. None means never."""
        own, graph = self._own, self._own.graph
        chances = own.outflow(graph.target == END, graph.source.item)
        for node in np.flatnonzero(graph.is_turn & (graph.degree == 0)).tolist():
            chances[node] = Fraction(own.visits(START)[node])
        chances[END] = 1 - sum(chances.values(), Fraction(0))
        scale = math.lcm(*{chance.denominator for chance in chances.values()})
        return self._law(own, ((node, int(chance * scale)) for node, chance in chances.items()))

    @cached_property
    def cut_off(self) -> Fraction:
        """Internal: the chance that the horizon stops a game that would have gone on."""
        return self._own.hitting_time(np.flatnonzero(self._own.is_cut_off).tolist()).chance

    @cached_property
    def classes(self) -> tuple[CommunicatingClass, ...]:
        """The communicating classes, in the order of their first states."""
        self._refuse_horizon("classes")
        whole, keys = self._whole, self._whole.graph.keys
        for key in whole.states:
            if len(whole.nodes[key]) > 1:
                raise self._depends_on_t(whole.nodes[key][0], "list of classes")
        component = (whole.graph.component.item(whole.nodes[x._key_][0]) for x in self.states)
        free, turns = whole.passage(), whole.classes
        found = {
            i: (turns[i], i in whole.recurrent, period(free.rows, turns[i]))
            for i in dict.fromkeys(component)
        }
        free.flow.check_classes([*found.values()])
        return tuple(
            CommunicatingClass(
                self._in_order([keys[node] for node in members]),
                is_recurrent,
                its_period,
                partial(self._stationary_in, number),
            )
            for number, (members, is_recurrent, its_period) in found.items()
        )

    @cached_property
    def stationary(self) -> Law[Any]:
        """The long-run share of turns at each state, from the start. None is after the end."""
        self._refuse_horizon("stationary law")
        own, graph = self._own, self._own.graph
        if len(own.recurrent) == 1 and END not in graph.target:
            caught = dict.fromkeys(own.recurrent, Fraction(1))
        else:
            entered = graph.component[graph.target]
            caught = own.outflow(np.isin(entered, [*own.recurrent]) & ~graph.in_loop, entered.item)
        parts = [(chance, own.stationary_odds(number)) for number, chance in caught.items()]
        parts.append((1 - sum(caught.values(), Fraction(0)), {END: 1}))
        units = [(chance / sum(odds.values()), odds) for chance, odds in parts]
        scale = math.lcm(*(unit.denominator for unit, _ in units))
        scaled = [(int(unit * scale), odds) for unit, odds in units]
        return self._law(own, ((x, w * factor) for factor, odds in scaled for x, w in odds.items()))

    def _stationary_in(self, component: int) -> Law[Any]:
        return self._law(self._whole, self._whole.stationary_odds(component).items())

    @cached_property
    def _whole(self) -> _Unfolded:
        """A play that reaches every state."""
        whole = self.problem.whole
        has_all = whole.turns is None and len(self._own.states) == whole.graph.is_turn.sum()
        return self._own if whole is self.problem or has_all else self._play(whole)

    def _play(self, problem: Problem) -> _Unfolded:
        self._player.check_pure()
        return _Unfolded(Player(problem, self._player.strategy))

    def _from(self, start: Any) -> tuple[_Unfolded, int]:
        """A play, and its node at which this start is in turn 0."""
        if start is None or (key := self._key(start)) == self._own.start:
            return self._own, START
        if not key[0].is_turn:
            raise InputError(
                f"A chain starts at a state, and {position_of(key)!r} is a phase.",
                "Give the position of a @turn.",
            )
        play = self._own if key in self._own.nodes else self._whole
        if play.is_stationary and key in play.nodes:
            return play, play.nodes[key][0]
        if key not in self._others:
            self._others[key] = self._play(self._explorer.explore_from(position_of(key)))
        return self._others[key], START

    def _key(self, name: Any) -> Key:
        position = self.problem.position(name)
        if position._key_ in self._own.nodes or rule_of(position) in self._rules:
            return position._key_
        return self._explorer.matcher.own(position, must_match=True)._key_

    @cached_property
    def _rules(self) -> set[Hashable]:
        return {*self._own.graph.rules, *self.problem.graph.rules}

    def _goals(self, play: _Unfolded, target: Any) -> list[int]:
        if isinstance(target, Position):  # Kept quick, as one target is asked from every start.
            return play.nodes.get(self._key(target), [])
        if callable(target):
            keys = [key for key in play.states if _is_target(play, key, target)]
        else:
            is_one = isinstance(target, str) or not isinstance(target, Iterable)
            keys = [*map(self._key, [target] if is_one or self.problem.lists(target) else target)]
        return [node for key in keys for node in play.nodes.get(key, ())]

    def _in_order(self, keys: Iterable[Key]) -> tuple[Position, ...]:
        """Sort positions as an imported model lists them, or else by rule and arguments."""
        whole, positions = self.problem.whole, [*map(position_of, keys)]
        if whole is not self.problem:
            return tuple(sorted(positions, key=lambda at: whole.graph.find(at) or 0))
        by_name = {(rule_of(at).name, *at._key_[1:], i): at for i, at in enumerate(positions)}
        return tuple(map(by_name.__getitem__, in_order(by_name)))

    def _law(self, play: _Unfolded, odds: Iterable[tuple[int, int]]) -> Law[Any]:
        """The law of the position, from odds by node. END is the outcome None."""
        weights: defaultdict[Key | None, int] = defaultdict(int)
        for node, weight in odds:
            if weight:
                weights[None if node == END else play.graph.keys[node]] += weight
        ended = weights.pop(None, 0)
        positions = self._in_order(filter(None, weights))
        by_outcome: Mapping[Any, int] = {at: weights[at._key_] for at in positions}
        return Law.from_weights({**by_outcome, None: ended})

    def _refuse_horizon(self, what: str) -> None:
        if self.problem.turns is not None:
            raise ModelError(
                f"Play stops after {self.problem.turns:,} turns, so it has no {what}.",
                "Leave out turns=, or use law_at(t).",
            )

    def _depends_on_t(self, node: int, what: str) -> ModelError:
        return error_at(
            self._whole.graph,
            node,
            f"play depends on the turn, so the chain has no one {what}.",
            "Use a strategy that ignores t, or law_at(t).",
        )

    def __repr__(self) -> str:
        return f"<MarkovChain from {self.problem.start!r}: {len(self.states):,} states>"


def _is_target(play: _Unfolded, key: Key, target: Callable[[Position], Any]) -> bool:
    try:
        return bool(target(position_of(key)))
    except Exception as error:
        failure = describe_failure("the target", error)
        raise error_at(play.graph, play.nodes[key][0], *failure) from error
