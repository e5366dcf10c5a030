"""Policy iteration in floats. It only guesses: whoever uses its values must prove them.

    V = max over a node's rows of (reward + P V)

A row is an action, a whole lottery, or stopping for nothing. A policy takes one row at each node.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import lgmres, splu

from exactdp.check.end_components import closed_classes, distances
from exactdp.check.rounding import HIGH, LOW, TINY, Floats, Rounded
from exactdp.model.arrays import Indices, Mask, strong_components
from exactdp.support.progress import progress

_MOST_ROUNDS = 500
_LARGEST_GUESS = 1e280
_LARGEST_FACTORED = 1_000  # Past this, the factors of a well-mixed model fill up.
_SMALL_LOOP = 300
_LEAK = 1e-9  # The chance a step that play ends, while a first policy is sought.
_RESTLESS_ROUNDS = (10, 20, 40)  # Most models are done before the first.


class TooSlowError(Exception):
    """Play lasts so long that rounding errors swamp the values."""


class EndlessError(Exception):
    """A policy that never stops looks best. Its loop passes through `node`."""

    def __init__(self, node: int) -> None:
        self.node = node


class Rows:
    """The `usable` edges as rows, in order of `owner`. Node x is merged into node `merged[x]`."""

    def __init__(self, rounded: Rounded, usable: Mask, merged: Indices, may_stop: Mask) -> None:
        graph, size = rounded.graph, len(merged)
        edges = np.flatnonzero(usable)
        source = graph.source[edges]
        begins_row = ~rounded.adds[source] | (edges == graph.first[source])
        owner = merged[source[begins_row]]
        stopping = np.flatnonzero(may_stop | (np.bincount(owner, minlength=size) == 0))
        owner = np.concatenate([owner, stopping])
        order = np.argsort(owner, kind="stable")
        row = np.argsort(order)[begins_row.cumsum() - 1]
        cells = row.astype(np.int32), merged[graph.target[edges]].astype(np.int32)
        self.owner = owner[order]
        self.first = np.searchsorted(self.owner, np.arange(size))
        self.weights = csr_array((rounded.weight[edges], cells), shape=(len(owner), size))
        self.reward = np.array([np.bincount(row, r[edges], len(owner)) for r in rounded.reward])
        self.stops = order >= len(owner) - len(stopping)

    def best(self, q: Floats) -> Indices:
        """Each node's first row with the largest `q`."""
        tops = np.flatnonzero(q == np.maximum.reduceat(q, self.first)[self.owner])
        return tops[np.diff(self.owner[tops], prepend=-1) > 0]


class Guesser:
    """Keeps its policy from one guess to the next. With `must_stop`, it is one that stops.

    A `hint` of the values gives the first policy. It serves only where every policy stops.
    """

    def __init__(
        self, rows: Rows, slack: float, must_stop: bool, hint: Floats | None = None
    ) -> None:
        self.rows, self.slack, self.must_stop = rows, slack, must_stop
        self.reward = rows.reward.clip(-_LARGEST_GUESS, _LARGEST_GUESS)
        self.floor = 0.0  # The least noise, as a share of the largest value.
        self._iterates = True
        if hint is not None:
            self.policy = rows.best(self.reward[LOW] + rows.weights @ hint)
        else:
            self.policy = self._quickest() if must_stop else rows.best(self.reward[LOW])
        self.values = self._evaluate(self.reward[LOW])

    def below(self) -> Floats:
        """The values of a best policy, which pays a toll at every step."""
        self._improve(self.reward[LOW])
        return self._evaluate(self.reward[LOW] - 4 * self._noise(self.reward[LOW]))

    def above(self) -> Floats:
        """The best values, when every step earns a bonus."""
        self._improve(self.reward[HIGH] + 4 * self._noise(self.reward[HIGH]))
        return self.values

    def _noise(self, reward: Floats) -> Floats:
        """How far rounding may move each row's value."""
        size = np.abs(self.values)
        terms = np.abs(reward) + self.rows.weights @ size + self.floor * size.max()
        return np.asarray(self.slack * terms + TINY)

    def _quickest(self) -> Indices:
        """A policy that stops soon, so that the first system is well conditioned."""
        rows, cells = self.rows, self.rows.weights.tocoo()
        may_stop = np.bincount(rows.owner[rows.stops], minlength=len(rows.first)) > 0
        steps = distances(rows.owner[cells.row], cells.col, may_stop)
        if np.isinf(steps).any():
            raise TooSlowError
        self.policy = rows.best(rows.stops - rows.weights @ steps)
        self._improve(np.where(rows.stops, 0.0, -1.0), leak=_LEAK)
        return self.policy

    def _improve(self, reward: Floats, leak: float = 0) -> None:
        seen = set()
        for rounds in progress(range(1, _MOST_ROUNDS), "Checking in floats", "rounds"):
            seen.add(hash(self.policy.tobytes()))
            values = self.values = self._evaluate(reward, leak)
            noise = self._noise(reward)
            for _ in range(rounds):  # Looking ever further ahead carries news down long corridors.
                q = reward + (1 - leak) * (self.rows.weights @ values)
                best = self.rows.best(q)
                self.policy = np.where(q[best] - noise[best] > q[self.policy], best, self.policy)
                values = q[self.policy]
            if hash(self.policy.tobytes()) in seen:
                return
            if rounds in _RESTLESS_ROUNDS and not leak:
                self._swap_ties(reward, q, noise)

    def _swap_ties(self, reward: Floats, q: Floats, noise: Floats) -> None:
        """Where stopping ties with going on, news of a distant prize travels one node a step.

        So swap every row that has a near equal, unless the policy would then have no values.
        """
        before = self.policy
        q[before] -= 16 * noise[before]
        self.policy = self.rows.best(q)
        try:
            self._evaluate(reward)
        except (EndlessError, TooSlowError):
            self.policy = before

    def _evaluate(self, reward: Floats, leak: float = 0) -> Floats:
        """Solve V = reward + (1 - leak) P V for the policy."""
        step, paid = self.rows.weights[self.policy] * (1 - leak), reward[self.policy]
        if self.must_stop and not leak:
            cells = step.tocoo()
            loops = closed_classes(len(paid), cells.row, cells.col)
            if loops.max() >= 0:
                raise EndlessError(int((loops >= 0).argmax()))
        # Most phases follow an action that the policy does not take, and need no unknown.
        entered = np.flatnonzero(np.bincount(step.indices, minlength=len(paid)))
        step = step[:, entered]
        values: Floats = paid + step @ self._solve(step[entered], paid[entered])
        if not np.isfinite(values).all():
            raise TooSlowError
        return values

    def _solve(self, step: csr_array, paid: Floats) -> Floats:
        if not len(paid):
            return paid
        matrix = eye_array(len(paid), format="csr") - step
        if len(paid) <= _LARGEST_FACTORED:
            return self._factored(matrix, paid, "COLAMD")
        cells = step.tocoo()
        loop = strong_components(len(paid), cells.row, cells.col)
        if np.bincount(loop).max() <= _SMALL_LOOP:
            # In the order of play, the factors fill only the rows of each loop.
            order, values = np.argsort(-loop, kind="stable"), np.empty(len(paid))
            values[order] = self._factored(matrix[order][:, order], paid[order], "NATURAL")
            return values
        if self._iterates:
            try:
                return _refined(partial(_iterate, matrix), matrix, paid)
            except TooSlowError:
                self._iterates = False
        return self._factored(matrix, paid, "COLAMD")

    def _factored(
        self, matrix: csr_array, paid: Floats, order: Literal["COLAMD", "NATURAL"]
    ) -> Floats:
        try:  # Pivots on the diagonal keep large values from spoiling small ones.
            solve = splu(matrix.tocsc(), order, diag_pivot_thresh=0).solve
        except RuntimeError:  # Singular, in floats.
            raise TooSlowError from None
        duration = solve(np.ones(len(paid)))
        if not (duration.min() > 0 and duration.max() * self.slack < 1):
            raise TooSlowError
        return _refined(solve, matrix, paid)


def _iterate(matrix: csr_array, paid: Floats) -> Floats:
    scale = np.abs(paid).max() or 1.0
    values, failed = lgmres(matrix, paid / scale, rtol=1e-8, maxiter=15)
    if failed:
        raise TooSlowError
    return np.asarray(values * scale)


def _refined(solve: Callable[[Floats], Floats], matrix: csr_array, paid: Floats) -> Floats:
    values = solve(paid)
    return values + solve(paid - matrix @ values)
