"""The law of the total reward: probability is pushed forward, with the total collected so far."""

from collections import Counter, defaultdict
from fractions import Fraction
from math import lcm

import numpy as np

from exactdp.model.diagnosis import error_at
from exactdp.model.graph import END, START
from exactdp.model.law import Law
from exactdp.model.play import play
from exactdp.model.player import Strategy
from exactdp.model.problem import Problem
from exactdp.support.errors import ModelError
from exactdp.support.numbers import Exact, printable
from exactdp.support.progress import progress

MAX_TOTALS = 2_000_000


class _Mass:
    """The probability of arriving at a node with each total is `odds[total] / scale`."""

    def __init__(self) -> None:
        self.odds: Counter[Exact] = Counter()
        self.scale = 1

    def receive(self, other: "_Mass", weight: int, total_weight: int, reward: Exact) -> None:
        theirs = other.scale * total_weight
        scale = lcm(self.scale, theirs)
        odds = self.odds
        if scale != self.scale:
            factor, self.scale = scale // self.scale, scale
            for total in odds:
                odds[total] *= factor
        weight *= scale // theirs
        for total, mass in other.odds.items():
            odds[total + reward] = odds.get(total + reward, 0) + weight * mass


def distribution(problem: Problem, strategy: Strategy) -> Law[Exact]:
    """The exact law of the total reward under `strategy`, whose play must be bounded."""
    chain = play(problem, strategy).chain
    _refuse_loops(chain)
    graph = chain.graph
    # Two routes of different lengths to a node would discount what follows differently.
    clocked = chain.discount != 1
    masses: defaultdict[int, defaultdict[int, _Mass]] = defaultdict(lambda: defaultdict(_Mass))
    masses[START][0].odds[0] = 1
    held = 1
    for node in progress(np.argsort(-graph.component).tolist(), "Totalling", "positions"):
        if node == END:
            continue
        branches = [
            (graph.target.item(e), graph.ticks.item(e), graph.rewards[e]) for e in graph.edges(node)
        ] or [(END, False, chain.end_values.get(node, 0))]
        odds = graph.odds[node] or (1,)
        for t, mass in masses.pop(node).items():
            worth = chain.discount**t if clocked else 1
            for (target, ticks, reward), weight in zip(branches, odds, strict=True):
                into = masses[target][t + ticks if clocked and target != END else 0]
                held -= len(into.odds)
                into.receive(mass, weight, sum(odds), reward * worth)
                held += len(into.odds)
            held -= len(mass.odds)
            if held > MAX_TOTALS:
                raise ModelError(
                    f"The law has too many cases: more than {MAX_TOTALS:,} pairs of a position "
                    "and a total at once.",
                    "Use fewer turns, or simulate(problem, strategy, runs).",
                )
    totals = sorted(masses[END][0].odds.items())
    return Law.from_weights({_plain(total): mass for total, mass in totals})


def _plain(total: Exact) -> int | Fraction:
    return total.numerator if total.denominator == 1 else printable(total)


def _refuse_loops(chain: Problem) -> None:
    graph = chain.graph
    if graph.has_loops:
        raise error_at(
            graph,
            graph.source[graph.in_loop].item(0),
            "play can come back here any number of times, and a distribution needs bounded play.",
            "Give explore turns=, or use evaluate for the mean.",
        )
