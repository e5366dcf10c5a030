"""The game under a strategy: a problem of its own, which every solver can then take.

Its nodes are the pairs of a turn and a position that the strategy's play can reach.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from exactdp.model.arrays import Indices, Mask
from exactdp.model.diagnosis import error_at
from exactdp.model.graph import CHANCE, CHOICE, END, START, UNPLAYED, Graph
from exactdp.model.policy import Player, Policy, Seated, Strategy, Taken, is_best_play
from exactdp.model.problem import Opponent, Problem
from exactdp.support.collector import few_full_collections
from exactdp.support.errors import ModelError
from exactdp.support.progress import progress

# With no horizon, play that may go on for ever is followed turn by turn this far.
MOST_TURNS = 10_000
MOST_POSITIONS = 2_000_000
NEVER = math.inf

Roots: TypeAlias = Mapping[int, Sequence[int]]  # The nodes at which play starts, by turn.
FROM_START: Roots = {0: [START]}


@dataclass(frozen=True)
class Play:
    """`chain` has a node for each (turn, position) that the strategy can lead to.

    With no horizon, the turns from which the strategy no longer changes share their nodes.
    `chain.graph.first_turn` is the `t` at which the strategy was asked.
    """

    chain: Problem
    node: Indices  # For each node of the chain, the node of the problem that it stands for.
    edge: Indices  # The same for edges.
    is_stationary: bool  # Whether each node's answer holds in every turn.
    is_opponents: Mask | None = None  # With two players, the nodes at which the second moves.


def play(problem: Problem, strategy: Strategy | None) -> Play:
    """Follow `strategy` wherever it can lead from the start.

    With two players it is the first player's. The second's decisions then stay open, so the optimal
    value of the chain is what the strategy guarantees.
    """
    return play_from(Player(problem, strategy), FROM_START)


def play_from(player: Player, roots: Roots) -> Play:
    """`play`, from any nodes. With two players, `~node` is a node with the second to move."""
    problem = player.problem
    problem.check_turn_limit()
    if problem.players == 1:
        graph = problem.graph
        if problem.turns is None and roots == FROM_START and CHOICE not in graph.kind:
            nodes, edges = np.arange(len(graph)), np.arange(len(graph.target))
            return Play(problem.with_graph(graph, {}), nodes, edges, True)  # A chain already.
        played = unfolded(player, roots)
    else:
        seated = Seated(player, first=True, second=is_best_play(problem, player.strategy))
        seats = {t: [2 * x - 1 if x > 0 else 2 * ~x for x in nodes] for t, nodes in roots.items()}
        played, sides = unfolded(seated, seats), seated.sides
        played = replace(
            played,
            chain=replace(played.chain, minimize=not problem.minimize),
            node=sides.node[played.node],
            edge=sides.edge[played.edge],
            is_opponents=sides.is_second[played.node],
        )
    player.check_pure()
    return played


def against(problem: Problem, strategy: Strategy) -> Problem:
    """The game of one player in which the opponent, who moves second, follows `strategy`.

    The player's positions keep their names. The opponent's rules are called `their_...`.
    """
    player = Player(problem, strategy)
    if problem.players == 1:
        raise ModelError(
            "against needs an opponent, and this game has one player.",
            "Give explore players=2, or use evaluate(problem, strategy).",
        )
    seated = Seated(player, first=False, second=True)
    played, unsettled = _unfold(seated, FROM_START, 0)
    if unsettled:
        problem.check_turn_limit()
        played = unfolded(seated)
    player.check_pure()
    if problem.turns is None and len(np.unique(played.node)) < len(played.node):
        raise ModelError(
            "The opponent's strategy depends on t, so a position has no one value.",
            "Give explore turns=, or a strategy that ignores t.",
        )
    return replace(played.chain, opponent=Opponent(problem, strategy, not played.is_stationary))


def unfolded(policy: Policy, roots: Roots = FROM_START) -> Play:
    """The play of a policy. With no horizon, turns share nodes once it ignores t."""
    if policy.problem.turns is not None:
        return _unfold(policy, roots, NEVER)[0]
    steady_from = 0.0
    played, unsettled = _unfold(policy, roots, steady_from)
    most_turns = min(MOST_TURNS, MOST_POSITIONS // len(played.node))
    # In a graded chain no node comes in two turns, so the answers at other turns do not matter.
    while unsettled and not played.chain.graph.is_graded:
        steady_from = max(unsettled, 2 * steady_from)
        steady_from = NEVER if steady_from > most_turns else steady_from
        played, unsettled = _unfold(policy, roots, steady_from)
    return played


@few_full_collections()
def _unfold(policy: Policy, roots: Roots, steady_from: float) -> tuple[Play, float]:
    """The play, were the policy to ignore t from that turn on.

    Also 0 if it does, and else a later turn from which it may.
    """
    nodes, turns, first = [END], [0], [0, 0]
    edges: list[int] = []
    odds: list[tuple[int, ...]] = [()]
    unsettled, is_stationary = 0.0, steady_from == 0
    walk = progress(_walk(policy, roots, steady_from), "Following the strategy", "positions")
    for t, node, taken in walk:
        nodes.append(node)
        turns.append(t)
        edges += taken[0]
        odds.append(taken[1])
        first.append(len(edges))
        if t >= steady_from and taken[0] and (settles := policy.settles(t, node, taken)):
            is_stationary = False
            unsettled = max(unsettled, settles if settles > t else 0)
    walked = np.array(nodes), np.array(turns), odds, first, edges
    chain = _assemble(policy.problem, *walked, int(min(steady_from, turns[-1] + 1)))
    return Play(chain, walked[0], np.array(edges, dtype=np.intp), is_stationary), unsettled


def _walk(policy: Policy, roots: Roots, steady_from: float) -> Iterator[tuple[int, int, Taken]]:
    """Each (t, node) that play reaches, in order of t; from `steady_from` on, each node once."""
    problem, graph = policy.problem, policy.problem.graph
    target, is_turn = graph.target.data, graph.is_turn.data
    entering: defaultdict[int, dict[int, None]] = defaultdict(dict)  # The opening is turn -1.
    for t, nodes in roots.items():
        for node in nodes:
            entering[-1 if node < graph.opening else t][node] = None
    count, seen, began = 0, {END}, min(entering)
    while entering:
        t = min(entering)
        if t <= steady_from:
            seen = {END}
        now = [node for node in entering.pop(t) if node not in seen]
        seen.update(now)
        is_too_long = t < steady_from and (t - began > MOST_TURNS or count > MOST_POSITIONS)
        if is_too_long and not problem.is_bounded:
            raise error_at(
                graph,
                now[0],
                f"the strategy depends on t, and its play still goes on in turn {t:,}.",
                "With no horizon, such a strategy must end the game or settle by then. Leave t "
                "unused, only compare it with numbers, or give explore turns=.",
            )
        for node in now:
            taken = ((), ()) if t == problem.turns else policy.taken(max(t, 0), node)
            yield max(t, 0), node, taken
            for edge in taken[0]:
                after = target[edge]
                if is_turn[after]:
                    entering[t + 1][after] = None
                elif after not in seen:
                    seen.add(after)
                    now.append(after)
        count += len(now)


def _assemble(
    problem: Problem,
    node: Indices,
    turn: Indices,
    odds: list[tuple[int, ...]],
    first: list[int],
    edges: list[int],
    steady_from: int,
) -> Problem:
    """The problem whose nodes are these nodes of `problem` in these turns, with these edges."""
    graph, edge, degree = problem.graph, np.array(edges, dtype=np.intp), np.diff(first)
    # An edge's target is found by its name in the chain: its node, and its turn while that counts.
    target, arrival = graph.target[edge], turn.repeat(degree) + graph.ticks[edge]
    names = node + np.minimum(turn, steady_from) * len(graph)
    wanted = target + np.minimum(arrival, steady_from) * len(graph) * (target != END)
    order = np.argsort(names)
    is_decided = (graph.kind[node] == CHOICE) & np.fromiter(map(bool, odds), bool)
    kind = np.where(is_decided, CHANCE, graph.kind[node])
    nodes = node.tolist()
    labels = [graph.labels[n] for n in nodes]
    for i in np.flatnonzero(degree != graph.degree[node]).tolist():
        offset = graph.first.item(nodes[i])
        labels[i] = tuple([labels[i][e - offset] for e in edges[first[i] : first[i + 1]]])
    chain = Graph(
        keys=graph.keys.take(node),
        kind=np.where(degree == 0, UNPLAYED, kind),
        is_turn=graph.is_turn[node],
        first_turn=turn,
        labels=labels,
        odds=odds,
        first=np.array(first),
        target=order[np.searchsorted(names, wanted, sorter=order)].astype(np.int32),
        rewards=graph.rewards.take(edge),
        flips=graph.flips[edge],
        opening=int(np.count_nonzero(node < graph.opening)),
        is_unrolled=problem.turns is not None and steady_from > 0,
    )
    paid = problem.end_values
    # Once turns share their nodes, play may stop at any.
    stopped = np.flatnonzero((degree == 0) | (turn >= steady_from)).tolist() if paid else []
    end_values = {i: paid[nodes[i]] for i in stopped if nodes[i] in paid}
    return problem.with_graph(chain, end_values)
