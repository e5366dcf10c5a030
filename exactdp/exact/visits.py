"""How often play passes each node of a game without decisions, with turn t weighing discount**t.

visits(y) = [y is the start] + sum over edges x -> y of  visits(x) * probability * discount**ticks
"""

import math
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from exactdp.exact.infinite.component import Form
from exactdp.exact.linear.refinement import solve_if_short, solve_linear
from exactdp.model.arrays import runs
from exactdp.model.graph import START
from exactdp.model.problem import Problem
from exactdp.support.numbers import Value, fraction
from exactdp.support.progress import progress


def visits(chain: Problem, origin: int = START) -> list[Value]:
    """The expected visits to each node of a chain. Undiscounted, inf in a loop never left."""
    graph, discount = chain.graph, chain.discount
    first, target, ticks = graph.first.data, graph.target.data, graph.ticks.data
    component = graph.component
    looping = set(component[graph.source[graph.in_loop]].tolist())
    leaking = set(component[graph.source[~graph.in_loop]].tolist())
    order = np.argsort(-component, kind="stable")
    counts: list[Value] = [Fraction(0)] * len(graph)
    counts[origin] = Fraction(1)
    for start, stop in progress(runs(component[order]), "Counting visits", "positions"):
        nodes = order[start:stop].tolist()
        if not any(counts[node] for node in nodes):
            continue
        number = component.item(nodes[0])
        if number in looping:
            is_endless = discount == 1 and number not in leaking
            arrivals = [Fraction(counts[node]) for node in nodes]
            found: list[Value]
            found = [math.inf] * len(nodes) if is_endless else _in_loop(chain, nodes, arrivals)
            for node, count in zip(nodes, found, strict=True):
                counts[node] = count
        for node in nodes:
            odds = graph.odds[node]
            total = sum(odds)
            for edge, weight in zip(range(first[node], first[node + 1]), odds, strict=False):
                if not graph.in_loop[edge]:
                    flow = counts[node] if weight == total else counts[node] * weight / total
                    counts[target[edge]] += flow * discount if ticks[edge] else flow
    return counts


def _in_loop(chain: Problem, nodes: list[int], arrivals: list[Fraction]) -> list[Value]:
    graph, (p, q) = chain.graph, chain.discount.as_integer_ratio()
    rows = {}
    for node in nodes:
        weights: Counter[int] = Counter()
        for edge, weight in zip(graph.edges(node), graph.odds[node], strict=True):
            weights[graph.target.item(edge)] += weight * (p if graph.ticks[edge] else q)
        rows[node] = Form(q * sum(graph.odds[node]), weights)
    scale = math.lcm(*(arrival.denominator for arrival in arrivals))
    counts, denominator = balance(rows, [int(scale * arrival) for arrival in arrivals])
    return [fraction(count, denominator * scale) for count in counts]


def balance(
    rows: Mapping[int, Form], inflow: list[int], only_if_short: bool = False
) -> tuple[list[int], int]:
    """Solve  x = inflow + x P  among the nodes that have these rows. Play must leave them.

    Returns numerators and their denominator. The unknowns are x over each row's total, which makes
    the coefficients whole. Totals are first brought to one length, or floats could not guess x.
    """
    longest = max((row.total.bit_length() for row in rows.values()), default=0)
    shifts = [longest - row.total.bit_length() for row in rows.values()]
    totals = [row.total << shift for row, shift in zip(rows.values(), shifts, strict=True)]
    place = {node: i for i, node in enumerate(rows)}
    equations = [{i: total} for i, total in enumerate(totals)]
    for j, row in enumerate(rows.values()):
        for target, weight in row.weights.items():
            if (i := place.get(target)) is not None:
                equations[i][j] = equations[i].get(j, 0) - (weight << shifts[j])
    shares, denominator = (solve_if_short if only_if_short else solve_linear)(equations, inflow)
    return [share * total for share, total in zip(shares, totals, strict=True)], denominator
