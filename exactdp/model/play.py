"""The game under a strategy: a problem without decisions, which every solver can then take."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from exactdp.model.arrays import Indices
from exactdp.model.diagnosis import describe_failure, error_at
from exactdp.model.explore import collector_paused
from exactdp.model.graph import CHANCE, END, ENDING, START, UNPLAYED, Graph
from exactdp.model.law import odds_of
from exactdp.model.position import Position
from exactdp.model.problem import Problem, check_problem
from exactdp.support.errors import MisuseError, ModelError
from exactdp.support.numbers import brief
from exactdp.support.progress import progress

Strategy: TypeAlias = Callable[[int, Position], Any]
# The edges that play takes out of a node, and their odds.
Taken: TypeAlias = tuple[range | tuple[int, ...], tuple[int, ...]]

# Where play can go on for ever, a strategy is watched for this long for a dependence on t.
WATCHED_TURNS = 1_000
WATCHED_POSITIONS = 200_000
# It is then asked this many turns later. Every period up to 16 divides these numbers.
_FAR_OFF = (720_720, 720_720 * 10**12)


@dataclass(frozen=True)
class Play:
    """`chain` has a node for each (turn, position) that the strategy can lead to.

    With no horizon and a strategy that ignores `t`, it has one for each position instead.
    `chain.graph.first_turn` is the `t` at which the strategy was asked.
    """

    chain: Problem
    node: Indices  # For each node of the chain, the node of the problem that it stands for.
    edge: Indices  # The same for edges.


def play(problem: Problem, strategy: Strategy) -> Play:
    """Follow `strategy` wherever it can lead."""
    player = Player(problem, strategy)
    problem.check_turn_limit()
    with collector_paused():
        if problem.turns is not None:
            return _unfold(player, by_turn=True)
        steady = _unfold(player, by_turn=False)
        return _unfold(player, by_turn=True) if _depends_on_t(player, steady) else steady


class Player:
    """Asks a strategy for its actions, and checks them."""

    def __init__(self, problem: Problem, strategy: Strategy) -> None:
        check_problem(problem)
        if not callable(strategy):
            raise MisuseError(
                f"A strategy is a function strategy(t, position), not {brief(strategy)}. "
                "For best play, pass solve(problem).strategy."
            )
        self.problem, self.graph, self.strategy = problem, problem.graph, strategy

    @cached_property
    def _decides(self) -> list[bool]:
        decides: list[bool] = self.graph.is_decision.tolist()
        return decides

    def taken(self, t: int, node: int) -> Taken:
        """The edges that play takes out of `node` in turn `t`, and their odds."""
        graph = self.graph
        if not self._decides[node]:
            return graph.edges(node), graph.odds[node] or (1,)
        try:
            answer = self.strategy(t, graph.position(node))
            if answer in graph.labels[node] or not isinstance(answer, Mapping):
                return (self._edge(node, answer),), (1,)
            edges = {self._edge(node, action): p for action, p in answer.items() if p != 0}
            return odds_of(dict(sorted(edges.items())))
        except Exception as error:
            failure = describe_failure("the strategy", error)
            raise error_at(graph, node, f"in turn {t}, {failure}") from error

    def _edge(self, node: int, action: Hashable) -> int:
        actions = self.graph.labels[node]
        if action not in actions:
            remedy = "Is a `return` missing? " if action is None else ""
            raise ModelError(
                f"the strategy plays {brief(action)}, which is not allowed. "
                f"{remedy}Choose from {brief(list(actions), 200)}."
            )
        return self.graph.first.item(node) + actions.index(action)


def _unfold(player: Player, by_turn: bool) -> Play:
    problem, graph = player.problem, player.graph
    target, is_turn = graph.target.tolist(), graph.is_turn.tolist()
    nodes, turns, first = [END], [0], [0, 0]
    edges: list[int] = []
    odds: list[tuple[int, ...]] = [()]
    for t, node, (taken, weights) in progress(
        _walk(player, by_turn, target, is_turn), "Following the strategy", "positions"
    ):
        nodes.append(node)
        turns.append(t)
        edges += taken
        odds.append(weights)
        first.append(len(edges))
    return _assemble(problem, np.array(nodes), np.array(turns), odds, first, edges, by_turn)


def _walk(
    player: Player, by_turn: bool, target: list[int], is_turn: list[bool]
) -> Iterator[tuple[int, int, Taken]]:
    """Each (t, node) that play reaches, in order of t; without `by_turn`, each node once."""
    problem, opening = player.problem, player.graph.opening
    may_not_end = by_turn and not problem.is_bounded
    t, count = -1 if opening > START else 0, 0
    now, seen = [START], {END, START}
    while now:
        if t == problem.turns:
            yield from ((t, node, ((), ())) for node in now)
            return
        entered: dict[int, None] = {}
        for node in now:
            taken = player.taken(max(t, 0), node)
            yield max(t, 0), node, taken
            for edge in taken[0]:
                after = target[edge]
                if is_turn[after]:
                    entered[after] = None
                elif after not in seen:
                    seen.add(after)
                    now.append(after)
        t, count = t + 1, count + len(now)
        if by_turn:
            seen = {END}
        now = [node for node in entered if node not in seen]
        seen.update(now)
        if now and may_not_end and (t > 10 * WATCHED_TURNS or count > 10 * WATCHED_POSITIONS):
            raise error_at(
                player.graph,
                now[0],
                f"the strategy depends on t, and its play still goes on in turn {t:,}. With no "
                "horizon, such a strategy must end the game: give explore turns=, or ignore t.",
            )


def _assemble(
    problem: Problem,
    node: Indices,
    turn: Indices,
    odds: list[tuple[int, ...]],
    first: list[int],
    edges: list[int],
    by_turn: bool,
) -> Play:
    graph, edge, degree = problem.graph, np.array(edges, dtype=np.intp), np.diff(first)
    # An edge's target is found by its name in the chain: its node, and its turn if that counts.
    names, wanted = node.copy(), graph.target[edge].astype(np.int64)
    if by_turn:
        names += turn * len(graph)
        wanted += (turn.repeat(degree) + graph.ticks[edge]) * len(graph) * (wanted != END)
    order = np.argsort(names)
    kind = np.where(graph.kind[node] == ENDING, ENDING, CHANCE)
    nodes = node.tolist()
    labels = [graph.labels[n] for n in nodes]
    for i in np.flatnonzero(degree != graph.degree[node]).tolist():
        offset = graph.first.item(nodes[i])
        labels[i] = tuple([labels[i][e - offset] for e in edges[first[i] : first[i + 1]]])
    chain = Graph(
        keys=[graph.keys[n] for n in nodes],
        kind=np.where(degree == 0, UNPLAYED, kind),
        is_turn=graph.is_turn[node],
        first_turn=turn,
        labels=labels,
        odds=odds,
        first=np.array(first),
        target=order[np.searchsorted(names, wanted, sorter=order)].astype(np.int32),
        rewards=[graph.rewards[e] for e in edges],
        opening=int(np.count_nonzero(node < graph.opening)),
    )
    paid = problem.end_values
    stopped = np.flatnonzero(degree == 0).tolist()
    end_values = {i: paid[nodes[i]] for i in stopped if nodes[i] in paid}
    return Play(replace(problem, graph=chain, end_values=end_values), node, edge)


def _depends_on_t(player: Player, steady: Play) -> bool:
    """Ask again in each later turn in which play reaches a decision, and compare the answers."""
    graph, chain = player.graph, steady.chain.graph
    # A strategy that is a method of one of our own objects may promise this, to save the walk.
    ignores_t = getattr(getattr(player.strategy, "__self__", None), "_ignores_t", False)
    decisions = np.flatnonzero(graph.is_decision[steady.node]).tolist()
    if ignores_t or not decisions or chain.is_graded:
        return False
    first_answer = {
        steady.node.item(i): (tuple(steady.edge[chain.edges(i)].tolist()), chain.odds[i])
        for i in decisions
    }
    walk = _walk(player, True, graph.target.tolist(), graph.is_turn.tolist())
    last_asked: dict[int, int] = {}
    for count, (t, node, taken) in enumerate(progress(walk, "Following the strategy", "positions")):
        if node in first_answer:
            if first_answer[node] != taken:
                return True
            last_asked[node] = t
        if chain.has_loops and (t > WATCHED_TURNS or count > WATCHED_POSITIONS):
            recent = [(node, asked) for node, asked in last_asked.items() if 2 * asked >= t]
            return any(
                player.taken(asked + later, node) != first_answer[node]
                for node, asked in recent
                for later in _FAR_OFF
            )
    return False
