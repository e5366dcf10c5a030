"""Building the graph: each position's rule is run once, turn by turn."""

from array import array
from collections import deque
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import TypeAlias

import numpy as np

from exactdp.model import diagnosis
from exactdp.model.graph import CHANCE, CHOICE, END, ENDING, MOVE, START, UNPLAYED, Graph
from exactdp.model.position import Branch, Key, Position
from exactdp.model.size import Size
from exactdp.model.steps import Chance, Choice, Fork
from exactdp.support.numbers import Exact
from exactdp.support.progress import progress

# What doubles in size each turn must be caught early. After that a sample will do, and a prime
# step does not keep meeting the same rule.
_CHECK_FIRST, _CHECK_EVERY = 256, 61

# The kind, labels, odds and branches of what a rule returned.
_Fork: TypeAlias = tuple[int, tuple[Hashable, ...], tuple[int, ...], Iterable[object]]
_NOT_PLAYED: _Fork = UNPLAYED, (), (), ()


class Builder:
    """Nodes get a number when they are found, and another, in `graph`, by when they were run."""

    def __init__(self, start: Position, turns: int | None, max_positions: int) -> None:
        self.turns, self.size = turns, Size(max_positions)
        self.keys: list[Key] = [(), start._key_]
        # Each pair holds phases, then turns: the numbers found, and the nodes waiting to be run.
        self.numbers: tuple[dict[Key, int], dict[Key, int]] = {}, {}
        self.waiting: tuple[deque[int], deque[int]] = deque(), deque()
        self.t = 0
        self.time_is_up = False
        self.opening = START
        # These have an item for each node that has been run, in that order.
        self.order = array("i", [END])
        self.first_turn = array("i", [0])
        self.kind = array("b", [UNPLAYED])
        self.labels: list[tuple[Hashable, ...]] = [()]
        self.odds: list[tuple[int, ...]] = [()]
        self.first = array("q", [0, 0])
        # And these for each edge.
        self.target = array("i")
        self.rewards: list[Exact] = []

    def build(self, within_turn: bool) -> Graph:
        """With `within_turn`, a phase at the start belongs to a turn that has already begun."""
        key = self.keys[START]
        self.numbers[key[0].is_turn][key] = START
        self.waiting[within_turn or key[0].is_turn].append(START)
        self._run(progress(self._in_order(), "Exploring", "positions"))
        self._check_size()
        self.numbers = {}, {}  # Freed first, to lower the peak memory.
        return self.graph()

    def _in_order(self) -> Iterator[int]:
        phases, next_turn = self.waiting
        while phases:
            yield phases.popleft()
        self.opening = len(self.order)
        if self.opening > START:  # Met again within a turn, these phases are other nodes.
            self.numbers[0].clear()
        while next_turn:
            self.time_is_up = self.t == self.turns
            for _ in range(len(next_turn)):
                yield next_turn.popleft()
            while phases:
                yield phases.popleft()
            self.t += 1

    def _run(self, nodes: Iterable[int]) -> None:
        shared_labels: dict[tuple[Hashable, ...], tuple[Hashable, ...]] = {}
        for node in nodes:
            key = self.keys[node]
            self.order.append(node)
            self.first_turn.append(self.t)
            try:
                step = key[0].run(*key[1:])
                # With no turn left, the rule was run only to see whether it is an ending.
                has_stopped = self.time_is_up and isinstance(step, Branch | Fork)
                kind, labels, odds, branches = _NOT_PLAYED if has_stopped else _fork(step)
                self._link(branches)
            except Exception as error:
                failure = diagnosis.failed_rule(error, self.time_is_up)
                raise diagnosis.error_at(self.graph(), len(self.order) - 1, *failure) from error
            if kind == CHOICE:  # Keyed by rule too, or one rule's True could become another's 1.
                labels = shared_labels.setdefault((key[0], labels), labels)
            self.kind.append(kind)
            self.labels.append(labels)
            self.odds.append(odds)
            self.first.append(len(self.rewards))
            if (count := len(self.order)) < _CHECK_FIRST or not count % _CHECK_EVERY:
                things = [*key[1:], *self.rewards[self.first[-2] :]]
                self.size.weigh(things, stands_for=1 if count < _CHECK_FIRST else _CHECK_EVERY)
                self._check_size()

    def _link(self, branches: Iterable[object]) -> None:
        numbers, keys, target, rewards = self.numbers, self.keys, self.target, self.rewards
        for branch in branches:
            if isinstance(branch, Branch):
                key, reward = branch._key_, branch._reward_
                number = numbers[key[0].is_turn]
                try:
                    node = number.get(key)
                except TypeError:
                    raise diagnosis.unhashable(key) from None
                if node is None:
                    node = number[key] = len(keys)
                    keys.append(key)
                    self.waiting[key[0].is_turn].append(node)
            else:
                node, reward = END, branch if type(branch) is int else diagnosis.payoff(branch)
            target.append(node)
            rewards.append(reward)

    def _check_size(self) -> None:
        if excess := self.size.excess(len(self.keys) - 1, len(self.rewards)):
            raise diagnosis.too_large(self.graph(), len(self.order) - 1, excess, self.turns)

    def graph(self) -> Graph:
        """The graph so far. Nodes that have not been run to their end are UNPLAYED."""
        size, done = len(self.keys), len(self.kind)
        order = np.array([*self.order, *self.waiting[0], *self.waiting[1]])
        renumbered = np.empty(size, dtype=np.int32)
        renumbered[order] = np.arange(size)
        keys = [self.keys[node] for node in order.tolist()]
        del self.target[self.first[-1] :], self.rewards[self.first[-1] :]
        return Graph(
            keys=keys,
            kind=np.pad(self.kind, (0, size - done), constant_values=UNPLAYED),
            is_turn=np.array([False, *(key[0].is_turn for key in islice(keys, START, None))]),
            first_turn=np.pad(self.first_turn, (0, size - len(self.order)), "edge"),
            labels=self.labels + [()] * (size - done),
            odds=self.odds + [()] * (size - done),
            first=np.pad(self.first, (0, size - done), "edge"),
            target=renumbered[np.asarray(self.target)],
            rewards=self.rewards,
            opening=self.opening,
        )


def _fork(step: object) -> _Fork:
    if type(step) is Choice:
        return CHOICE, tuple(step.options), (), step.options.values()
    if type(step) is Chance:
        return CHANCE, step.outcomes, step.odds, [step.then(x) for x in step.outcomes]
    return MOVE if isinstance(step, Branch) else ENDING, (None,), (1,), (step,)
