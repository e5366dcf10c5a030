"""Writing a problem in Storm's explicit format, so that Storm can confirm its value.

DRN has no horizon, discount or end values, so they are built in: a state is a position in one
turn, a discount d is a chance of 1 - d that play stops between turns, and an end value is a last
reward. The value is then a plain expected total.
"""

import io
import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from exactdp.formats.drn_header import EXPORT_MARK
from exactdp.formats.storm_query import END_STATE, Choice, Query, query_for
from exactdp.model.graph import CHANCE, CHOICE, END, START
from exactdp.model.problem import Problem, check_problem
from exactdp.support.errors import InputError
from exactdp.support.files import check_writable, write_whole
from exactdp.support.notices import notify
from exactdp.support.numbers import Exact, brief, exact_text
from exactdp.support.progress import progress

Place: TypeAlias = tuple[int, int]  # A turn, always 0 where there is no horizon, and a node.


class _State(NamedTuple):
    place: Place
    choices: list[Choice]


def write_drn(problem: Problem, path: str | Path) -> str | None:
    """Write the problem for Storm, and return the property to check, if Storm has one for it."""
    check_problem(problem)
    problem.check_one_player(
        "Export", "Fix the opponent's strategy with against(problem, strategy), and export that."
    )
    _check_size(problem)
    check_writable(Path(path))
    surely_ends = problem.is_bounded or problem.discount < 1
    states = [] if surely_ends else [state.choices for state in _Unrolled(problem)]
    query = query_for(states, problem.minimize)
    write_whole(Path(path), _text(problem, query))
    if query.caveat:
        notify(query.caveat)
    return query.formula


def _check_size(problem: Problem) -> None:
    if problem.turns is None:
        return
    problem.check_turn_limit()
    states = 0
    for t in range(problem.layers.turns_played + 1):
        states += len(problem.layers[t])
        if states > problem.max_positions:
            raise InputError(
                f"DRN needs a state for each position in each turn, and {problem.turns:,} turns "
                f"make more than {problem.max_positions:,}.",
                "Use fewer turns, or raise max_positions.",
            )


class _Unrolled:
    """The states that play can reach, in the order of their numbers. The start is 0, the end 1."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.graph = problem, problem.graph
        self.numbers = {(0, START): 0, (0, END): END_STATE}
        self.waiting = deque(self.numbers)
        # A lottery that only one action leads to is written as that action's outcomes.
        only_once = np.bincount(self.graph.target, minlength=len(self.graph)) == 1
        self.is_inlined = only_once & (self.graph.kind == CHANCE) & ~self.graph.is_turn

    def __iter__(self) -> Iterator[_State]:
        while self.waiting:
            place = self.waiting.popleft()
            yield _State(place, self._choices(*place))

    def _choices(self, t: int, node: int) -> list[Choice]:
        graph = self.graph
        if node == END or (t == self.problem.turns and graph.is_turn[node]):
            return [Choice("stop", self.problem.end_values.get(node, 0), {END_STATE: 1})]
        if graph.kind[node] != CHOICE:
            return [self._lottery("chance" if graph.kind[node] == CHANCE else "next", 0, t, node)]
        choices = []
        for action, edge in zip(graph.labels[node], graph.edges(node), strict=True):
            name, reward, target = _word(action), graph.rewards[edge], graph.target.item(edge)
            if self.is_inlined[target]:
                choices.append(self._lottery(name, reward, t, target))
            else:
                choices.append(Choice(name, reward, self._outcomes(t, {edge: 1})))
        return choices

    def _lottery(self, name: str, reward: Exact, t: int, node: int) -> Choice:
        edges = dict(zip(self.graph.edges(node), self.graph.probabilities(node), strict=True))
        mean = sum(p * self.graph.rewards[edge] for edge, p in edges.items())
        return Choice(name, reward + mean, self._outcomes(t, edges))

    def _outcomes(self, t: int, edges: Mapping[int, Exact]) -> dict[int, Exact]:
        outcomes: dict[int, Exact] = defaultdict(int)
        for edge, probability in edges.items():
            target, ticks = self.graph.target.item(edge), self.graph.ticks.item(edge)
            goes_on = probability * self.problem.discount if ticks else probability
            if goes_on:
                then = 0 if self.problem.turns is None or target == END else t + ticks
                outcomes[self._number((then, target))] += goes_on
            if goes_on != probability:
                outcomes[END_STATE] += probability - goes_on
        return outcomes

    def _number(self, place: Place) -> int:
        if place not in self.numbers:
            self.numbers[place] = len(self.numbers)
            self.waiting.append(place)
        return self.numbers[place]


def _text(problem: Problem, query: Query) -> str:
    signs = {"reward": 1, "negated": -1} if query.is_negated else {"reward": 1}
    body, states, choices, pays = io.StringIO(), 0, 0, False
    for state in progress(_Unrolled(problem), "Exporting", "states"):
        label = {0: " init", END_STATE: " end"}.get(states, "")
        body.write(f"state {states} [{', '.join('0' for _ in signs)}]{label}\n")
        body.write(f"//[{_described(problem, *state.place)}]\n")
        for name, reward, outcomes in state.choices:
            rewards = ", ".join(exact_text(sign * reward) for sign in signs.values())
            body.write(f"\taction {name} [{rewards}]\n")
            body.writelines(f"\t\t{to} : {exact_text(p)}\n" for to, p in sorted(outcomes.items()))
        states, choices = states + 1, choices + len(state.choices)
        pays = pays or any(choice.reward for choice in state.choices)
    if not pays:
        body.write(f"state {states} [0]\n//[never reached: Storm refuses rewards that are all 0]\n")
        body.write("\taction stop [1]\n\t\t1 : 1\n")
        states, choices = states + 1, choices + 1
    header = [
        *_comments(problem, query),
        "@type: MDP",
        "@parameters\n",
        f"@reward_models\n{' '.join(signs)}",
        f"@nr_states\n{states}",
        f"@nr_choices\n{choices}",
        "@model\n",
    ]
    return "\n".join(header) + body.getvalue()


def _comments(problem: Problem, query: Query) -> Iterator[str]:
    yield EXPORT_MARK.format("minimise" if problem.minimize else "maximise")
    if problem.turns is not None:
        yield f"// Built in: the horizon ({problem.turns} turns), and any end values."
    if problem.discount < 1:
        yield f"// Built in: the discount ({exact_text(problem.discount)}), as a chance to go on."
    if query.formula:
        yield f"// Property to check, in exact arithmetic: {query.formula}"
    if query.caveat:
        yield f"// {query.caveat}"


def _described(problem: Problem, t: int, node: int) -> str:
    if node == END:
        return "the game is over"
    position = "".join(filter(str.isprintable, repr(problem.graph.position(node))))
    return position if problem.turns is None else f"t={t}, {position}"


def _word(action: Hashable) -> str:
    """An action's name in DRN is one word."""
    return "_".join(re.findall(r"[\w.+/-]+", brief(action))) or "action"
