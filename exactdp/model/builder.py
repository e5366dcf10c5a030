"""Building the graph: each position's rule is run once, turn by turn."""

from array import array
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from exactdp.model import diagnosis
from exactdp.model.arrays import Indices, Mask, pieces
from exactdp.model.graph import CHANCE, CHOICE, END, ENDING, MOVE, START, UNPLAYED, Graph
from exactdp.model.keys import Keys
from exactdp.model.position import Branch, Handover, Key, Paid, Position
from exactdp.model.rewards import scattered
from exactdp.model.size import Size
from exactdp.model.steps import Chance, Choice, Fork
from exactdp.support.numbers import Exact
from exactdp.support.progress import progress

# What doubles in size each turn must be caught early. After that a sample will do, and a prime
# step does not keep meeting the same rule.
_CHECK_FIRST, _CHECK_EVERY = 256, 251
_REMEMBERED_PHASES = 50_000

Rename = Callable[[Any], Any]


class _MetAgainError(Exception):
    """A phase that was forgotten has come again."""


def build(
    start: Position, turns: int | None, players: int, most: int, rename: Rename | None = None
) -> Graph:
    """The graph of at most `most` positions. `rename` may replace each branch."""
    try:
        return _Builder(start, turns, players, most, rename, may_forget=True).build()
    except _MetAgainError:
        pass
    return _Builder(start, turns, players, most, rename, may_forget=False).build()


class _Builder:
    """Nodes get a number when they are found, and another, in `graph`, by when they were run."""

    def __init__(
        self,
        start: Position,
        turns: int | None,
        players: int,
        most: int,
        rename: Rename | None,
        may_forget: bool,
    ) -> None:
        self.turns, self.players, self.size, self.rename = turns, players, Size(most), rename
        self.may_forget, self.forgotten = may_forget, np.zeros(0, dtype=np.int64)
        # Each pair holds phases, then turns: the numbers found, and the keys waiting to be run.
        self.numbers: tuple[dict[Key, int], dict[Key, int]] = {}, {}
        self.waiting: tuple[deque[Key], deque[Key]] = deque(), deque()
        key = start._key_
        self.numbers[key[0].is_turn][key] = START
        self.waiting[key[0].is_turn].append(key)
        self.found_is_turn = bytearray([False, key[0].is_turn])  # In the order of finding.
        self.time_is_up = False
        self.turn_starts = array("i")  # The first node that is run in each turn.
        # These have an item for each node that has been run, in that order.
        self.items: list[Any] = [None]
        self.item_starts = array("q", [0])
        self.kind = array("b", [UNPLAYED])
        self.labels: list[tuple[Hashable, ...]] = [()]
        self.odds: list[tuple[int, ...]] = [()]
        self.first = array("q", [0, 0])
        # And this for each edge. Few edges pay or hand over, so those are listed.
        self.target = array("i")
        self.paying, self.handing_over = array("q"), array("q")
        self.rewards: list[Exact] = []

    def build(self) -> Graph:
        self._run(progress(self._in_order(), "Exploring", "positions"))
        self._check_size()
        if len(self.forgotten):
            self._forget_phases()
        self.numbers = {}, {}  # Freed first, to lower the peak memory.
        return self.graph()

    def _in_order(self) -> Iterator[Key]:
        """Each kind in the order of finding, a turn's own positions before its phases."""
        phases, next_turn = self.waiting
        while phases:
            yield phases.popleft()
        self.numbers[0].clear()  # Met again within a turn, the opening's phases are other nodes.
        while next_turn:
            self.time_is_up = len(self.turn_starts) == self.turns
            self.turn_starts.append(len(self.kind))
            for _ in range(len(next_turn)):
                yield next_turn.popleft()
            while phases:
                yield phases.popleft()

    def _run(self, keys: Iterable[Key]) -> None:
        """This loop is most of the time of exploring, so it calls no function of ours."""
        numbers, waiting, found_is_turn = self.numbers, self.waiting, self.found_is_turn
        items, target, paying, rewards = self.items, self.target, self.paying, self.rewards
        shared_labels: dict[object, dict[tuple[Hashable, ...], tuple[Hashable, ...]]] = {}
        labels: tuple[Hashable, ...]
        odds: tuple[int, ...]
        branches: Iterable[Any]
        branch: Any
        for node, key in enumerate(keys, START):
            self.item_starts.append(len(items))
            items += key
            try:
                step = key[0].run(*key[1:])
                # With no turn left, the rule was run only to see whether it is an ending.
                if self.time_is_up and isinstance(step, Branch | Fork):
                    kind, labels, odds, branches = UNPLAYED, (), (), ()
                elif type(step) is Choice:
                    kind, labels, odds = CHOICE, tuple(step.options), ()
                    branches = step.options.values()
                    # By rule, or one rule's True could become another's 1.
                    shared = shared_labels.get(key[0].function)
                    if shared is None:
                        shared = shared_labels[key[0].function] = {}
                    labels = shared.setdefault(labels, labels)
                elif type(step) is Chance:
                    kind, labels, odds, then = CHANCE, step.outcomes, step.odds, step.then
                    branches = [then(outcome) for outcome in labels]
                else:
                    kind = MOVE if isinstance(step, Branch) else ENDING
                    labels, odds, branches = (None,), (1,), (step,)
                for branch in map(self.rename, branches) if self.rename else branches:
                    if type(branch) is not Position:
                        is_ending = type(branch) is not Paid and not self._is_branch(branch)
                        reward = branch if is_ending else branch._reward_
                        if is_ending and type(reward) is not int:
                            reward = diagnosis.payoff(reward)
                        if reward:
                            paying.append(len(target))
                            rewards.append(reward)
                        if is_ending:
                            target.append(END)
                            continue
                    after = branch._key_
                    is_turn = after[0].is_turn
                    try:
                        number = numbers[is_turn].setdefault(after, len(found_is_turn))
                    except TypeError:
                        raise diagnosis.unhashable(after) from None
                    if number == len(found_is_turn):
                        found_is_turn.append(is_turn)
                        waiting[is_turn].append(after)
                    elif not is_turn:
                        self.may_forget = False
                    target.append(number)
            except Exception as error:
                failure = diagnosis.failed_rule(error, self.time_is_up)
                raise diagnosis.error_at(self.graph(), node, *failure) from error
            self.kind.append(kind)
            self.labels.append(labels)
            self.odds.append(odds)
            self.first.append(len(target))
            if node < _CHECK_FIRST or not node % _CHECK_EVERY or len(labels) > _CHECK_FIRST:
                self._now_and_then(node, key)

    def _is_branch(self, branch: object) -> bool:
        if type(branch) is Handover:
            if self.players == 1:
                raise diagnosis.handover_alone(branch)
            self.handing_over.append(len(self.target))
        return isinstance(branch, Branch)

    def _now_and_then(self, node: int, key: Key) -> None:
        if node < _CHECK_FIRST or not node % _CHECK_EVERY:
            things = [*key[1:], *self.rewards[bisect_left(self.paying, self.first[-2]) :]]
            self.size.weigh(things, stands_for=1 if node < _CHECK_FIRST else _CHECK_EVERY)
        self._check_size()
        if self.may_forget and self.turn_starts and len(self.numbers[0]) > _REMEMBERED_PHASES:
            self._forget_phases()

    def _forget_phases(self) -> None:
        """In many games no phase is met twice, and remembering them all takes most of the memory.

        Their hashes are enough to show that none comes again. If one does, `build` starts afresh.
        """
        phases = self.numbers[0]
        hashes = np.sort(np.fromiter(map(hash, phases), np.int64, len(phases)))
        hashes = np.sort(np.concatenate([self.forgotten, hashes]), kind="stable")
        if (hashes[1:] != hashes[:-1]).all():
            self.forgotten = hashes
            phases.clear()
        elif len(self.forgotten):
            raise _MetAgainError
        else:  # Different phases with one hash.
            self.may_forget = False

    def _check_size(self) -> None:
        if excess := self.size.excess(len(self.found_is_turn) - 1, len(self.target)):
            if len(self.forgotten):
                self._forget_phases()
            raise diagnosis.too_large(self.graph(), len(self.kind) - 1, excess, self.turns)

    def graph(self) -> Graph:
        """The graph so far. Nodes that have not been run to their end are UNPLAYED."""
        for key in (*self.waiting[0], *self.waiting[1]):
            self.item_starts.append(len(self.items))
            self.items += key
        keys = Keys(self.items, np.asarray(self.item_starts))
        size, edges = len(keys), self.first[-1]
        unplayed = size - len(self.kind)
        is_turn = np.zeros(size, dtype=bool)
        is_turn[START:] = [rule.is_turn for rule in islice(keys.rules(), START, None)]
        first_turn = np.zeros(size + 1, dtype=np.int32)
        first_turn[self.turn_starts[1:]] = 1
        flips = np.zeros(len(self.target), dtype=bool)
        flips[self.handing_over] = True
        paid = bisect_left(self.paying, edges)
        self.labels += [()] * unplayed
        self.odds += [()] * unplayed
        return Graph(
            keys=keys,
            kind=np.pad(self.kind, (0, unplayed), constant_values=UNPLAYED),
            is_turn=is_turn,
            first_turn=first_turn[:size].cumsum(dtype=np.int32),
            labels=self.labels,
            odds=self.odds,
            first=np.pad(self.first, (0, unplayed), "edge") if unplayed else np.asarray(self.first),
            target=self._renumbered(np.asarray(self.target)[:edges], is_turn),
            rewards=scattered(edges, np.asarray(self.paying)[:paid], self.rewards[:paid]),
            flips=flips[:edges],
            opening=self.turn_starts[0] if self.turn_starts else size,
        )

    def _renumbered(self, target: Indices, is_turn: Mask) -> Indices:
        """The n-th turn that was found is the n-th that was run, and the same holds for phases."""
        found_is_turn = np.frombuffer(self.found_is_turn, dtype=bool)
        node = np.empty(len(is_turn), dtype=np.int32)
        node[found_is_turn], node[~found_is_turn] = is_turn.nonzero()[0], (~is_turn).nonzero()[0]
        for part in pieces(target):
            part[:] = node[part]
        return target
