"""How to play a very long game: a steady rule, exceptions in the opening, and the last turns."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import groupby, islice

import numpy as np

from exactdp.exact.enclosure.operator import BellmanOperator
from exactdp.exact.infinite.average import Average
from exactdp.model.arrays import Mask, Objects
from exactdp.model.graph import Graph
from exactdp.model.play import play
from exactdp.model.position import Position
from exactdp.model.problem import Problem
from exactdp.studies.dice_trading.purse_bounds import PLACES, TURNS, bounded

_EFFORT = 5 * 10**6
_LONGEST_ENDING = 2_000


@dataclass(frozen=True)
class Advice:
    """The best actions with a full purse, by dice held. Where two tie, the rule does nothing."""

    buy: tuple[int, ...]
    buy_ties: tuple[int, ...]
    double_from: dict[int, int]  # The least throw that is better doubled, if there is one.
    double_ties: dict[int, int]

    def action(self, at: Position) -> str:
        if at.rule == "shop":
            return "buy" if at.dice in self.buy else "wait"
        return "double" if at.roll >= self.double_from.get(at.dice, at.roll + 1) else "keep"


@dataclass(frozen=True)
class Stretch:
    fewest_turns_left: int
    most_turns_left: int
    advice: Advice


@dataclass(frozen=True)
class Plan:
    most_dice: int  # That the plan ever holds.
    steady: Advice
    last_turns: list[Stretch] | None  # In the order of play; None if too long to work out.

    @property
    def ending(self) -> int:
        return self.last_turns[0].most_turns_left if self.last_turns else 0


def plan_with_full_purse(average: Average) -> Plan:
    """Go back from the last turn until the best actions have long been those of the long run."""
    backup, graph = BellmanOperator(average.problem), average.problem.graph
    in_long_run, masks, changed = _best_in_long_run(average), list[Mask](), 0
    for x, unit in islice(backup.exact_induction(_EFFORT), _LONGEST_ENDING):
        masks.append(_best_now(backup, x, unit))
        if (masks[-1] != masks[changed]).any():
            changed = len(masks) - 1
        if len(masks) > 2 * changed + 20 and (masks[-1] <= in_long_run).all():
            return _plan(graph, masks[: changed + 1])
    return replace(_plan(graph, [in_long_run]), last_turns=None)


def _best_now(backup: BellmanOperator, x: Objects, unit: int) -> Mask:
    is_best = np.zeros(len(backup.problem.graph.target), dtype=bool)
    for group, regrets in backup.regrets(x, unit):
        is_best[group.edges] = regrets == 0
    return is_best & backup.problem.graph.is_decision[backup.problem.graph.source]


def _best_in_long_run(average: Average) -> Mask:
    graph = average.problem.graph
    is_best = np.zeros(len(graph.target), dtype=bool)
    for edge in np.flatnonzero(graph.is_decision[graph.source]).tolist():
        is_best[edge] = _keeps_bias(average, edge)
    return is_best


def _keeps_bias(average: Average, edge: int) -> bool:
    """Dice can be both bought and given up, so every position has the same gain."""
    graph = average.problem.graph
    node, after = graph.source.item(edge), graph.target.item(edge)
    rent = average.gain(after) if graph.ticks[edge] else 0
    return graph.rewards[edge] - rent + average.bias(after) == average.bias(node)


def _plan(graph: Graph, masks: list[Mask]) -> Plan:
    """`masks[i]` holds the best actions with i + 1 turns left. The last holds from then on."""
    different = {mask.tobytes(): mask for mask in masks}
    bought = {dice for mask in different.values() for dice in _advice(graph, mask, None).buy}
    most_dice = min(set(range(1, len(bought) + 2)) - bought)
    advice = {key: _advice(graph, mask, most_dice) for key, mask in different.items()}
    stretches = []
    for same, run in groupby(enumerate(masks, 1), lambda pair: advice[pair[1].tobytes()]):
        turns_left = [n for n, _ in run]
        stretches.append(Stretch(turns_left[0], turns_left[-1], same))
    steady = stretches.pop()
    return Plan(most_dice, steady.advice, stretches[::-1])


def _advice(graph: Graph, is_best: Mask, most_dice: int | None) -> Advice:
    buy, buy_ties = list[int](), list[int]()
    double_from, double_ties = dict[int, int](), dict[int, int]()
    for node in np.flatnonzero(graph.is_decision).tolist():
        at, (stays, acts) = graph.position(node), is_best[graph.edges(node)]
        if not acts or (most_dice and at.dice > most_dice):
            continue
        if at.rule == "shop":
            (buy_ties if stays else buy).append(at.dice)
        else:
            least = double_ties if stays else double_from
            least[at.dice] = min(at.roll, least.get(at.dice, at.roll))
    return Advice(tuple(buy), tuple(buy_ties), double_from, double_ties)


@dataclass
class Follower:
    """Plays by the steady rule; given `average`, only where nothing is better in the long run."""

    steady: Advice
    average: Average | None = None
    exceptions: list[Position] = field(default_factory=list)

    def strategy(self, t: int, at: Position) -> str:
        action = self.steady.action(at)
        if self.average is None:
            return action
        graph = self.average.problem.graph
        node = graph.find(at)
        assert node is not None
        if _keeps_bias(self.average, graph.edges(node)[graph.labels[node].index(action)]):
            return action
        if at not in self.exceptions:
            self.exceptions.append(at)
        return str(graph.labels[node][self.average.chosen(node)])


def worth(problem: Problem, follower: Follower, ending: int = 0) -> tuple[Fraction, Fraction]:
    """Bounds on TURNS turns of play by `follower`, but for `ending` last turns of best play."""
    played = play(replace(problem, turns=None), follower.strategy)
    backup = BellmanOperator(problem)
    unit = 10 ** (PLACES + 5) * (ending + 1) * backup.rounding
    last = backup(backup.end_values(unit), unit, ending)
    value = dict(zip(backup.turn_nodes.tolist(), last, strict=True))
    nodes = enumerate(played.node.tolist())
    end_values = {i: Fraction(value[node], unit) for i, node in nodes if node in value}
    total = bounded(replace(played.chain, turns=TURNS - ending, end_values=dict(end_values)))
    error = Fraction(ending * backup.rounding, unit)
    return Fraction(total.low) - error, Fraction(total.high) + error
