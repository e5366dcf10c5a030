"""An importer makes its graph from columns. Its rules must tell the same story."""

import random
from fractions import Fraction

import cloudpickle
import pytest

from exactdp import explore, from_gymnasium, solve
from exactdp.model.graph import END, START

pytestmark = pytest.mark.filterwarnings("ignore::exactdp.ImportNotice")


def random_import(seed):
    """With endings, repeated and impossible outcomes, and states that play cannot reach."""
    rng = random.Random(seed)
    states = rng.choice([range(6), "abcdef"])

    def law():
        weights = [1, *rng.choices([0, 1, 2], k=rng.randrange(4))]
        return [
            (
                Fraction(w, sum(weights)),
                rng.choice(states),
                rng.choice([0, 1, -2.5]),
                rng.random() < 0.2,
            )
            for w in weights
        ]

    table = {s: {a: law() for a in rng.sample("xyz", rng.randrange(4))} for s in states}
    start = rng.choice([states[1], dict(zip(states, [0.25, 0, 0.75], strict=False))])
    options = {"turns": rng.choice([None, 0, 1, 2, 9]), "discount": Fraction(1, 2)}
    return from_gymnasium(table, start=start, **options), options, table


def described(graph):
    return {
        graph.position(node): (
            (graph.kind[node], graph.first_turn[node], graph.labels[node], graph.odds[node]),
            [graph.rewards[edge] for edge in graph.edges(node)],
            [to != END and graph.position(to) for to in graph.target[graph.edges(node)].tolist()],
        )
        for node in range(START, len(graph))
    }


def worth(table, state, turns):
    """By the table alone."""

    def of(law):
        return sum(
            p * (Fraction(reward) + (0 if done else Fraction(worth(table, to, turns - 1), 2)))
            for p, to, reward, done in law
        )

    return max(map(of, table[state].values()), default=0) if turns else 0


def test_exploring_the_rules_gives_the_same_graph():
    for seed in range(100):
        problem, options, _ = random_import(seed)
        assert described(problem.graph) == described(explore(problem.start, **options).graph), seed


def test_every_state_has_its_value_also_after_pickling():
    for seed in range(40):
        problem, options, table = random_import(seed)
        if options["turns"] in (1, 2):
            copy = cloudpickle.loads(cloudpickle.dumps(problem))
            solution = solve(copy)
            for state in table:
                assert solution.value_at(copy.at(state), 0) == worth(table, state, options["turns"])
