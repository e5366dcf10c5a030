"""Where the values are heading. Nothing here needs to be right: `leaps` proves or refutes it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from exactdp.exact.enclosure.leaps import Leap, Round, along_curve, along_line, size
from exactdp.model.arrays import Objects

MIXTURE_BITS = 24  # A trace holds, for each turn, the values summed with weights of this length.
NOISE = 2**64  # Parts. Differences below this may come from rounding alone.


def likely_period(trace: Sequence[int], order: int) -> int:
    """The spacing at which the end of `trace` is most like a polynomial of degree `order - 1`."""
    signs = [(-1) ** i * math.comb(order, i) for i in range(order + 1)]

    def roughness(period: int) -> int:
        difference = sum(sign * trace[-1 - i * period] for i, sign in enumerate(signs))
        return (abs(difference) + NOISE) * period

    return min(range(1, (len(trace) - 1) // order + 1), key=roughness, default=1)


def straight_leaps(
    step: Round, x: Objects, turns: int, allowance: int, trace: Sequence[int]
) -> Iterator[Leap]:
    """Once each round adds the same as the last, a leap to the end or to a change of strategy."""
    rounds = turns // step.turns
    if not rounds or len(trace) <= 2 * step.turns:
        return
    oldest, older, latest = (trace[-1 - back * step.turns] for back in (2, 1, 0))
    reach = step.weight(rounds)[1] // step.unit + 1
    bend = abs(latest - older - step.discount * (older - oldest))
    if reach**2 * bend > allowance << (MIXTURE_BITS - 8):
        return
    rise = step(x) - x
    longest, proven, refuted, trial = None, 0, rounds + 1, rounds
    while refuted - proven > 1 and not step.effort.is_exhausted:
        leap = along_line(step, x, rise, trial)
        if leap.error <= allowance:
            longest, proven = leap, trial
        else:
            refuted = trial
        trial = math.isqrt((proven + 1) * refuted)  # Finds the order of magnitude first.
    if longest:
        yield longest


def curved_leaps(
    step: Round, x: Objects, turns: int, allowance: int, most_degree: int
) -> Iterator[Leap]:
    """Leaps along polynomials through the values of today's strategy, for as long as it is best.

    The samples lie `2**level` rounds apart. They spread out as the values settle, and close in on
    a change of strategy.
    """
    powers, rounds = Powers(step, x), turns // step.turns
    # Closer samples would cost more than the rounds between them.
    level = lowest = max(2, ((len(x) + 50) ** 2 // (step.turns * step.backup.cost)).bit_length())
    while level >= lowest and rounds >> level and not step.effort.is_exhausted:
        differences = _differences(powers.samples(x, level), allowance, most_degree)
        degree = len(differences) - 1
        lengths = [min(rounds, degree << level)] if differences else []
        for length in [rounds, *lengths] if degree == 1 else lengths:
            leap = along_curve(step, _coefficients(differences, length, 1 << level), length)
            if leap.error <= allowance:
                yield leap
                x, rounds = leap.end, rounds - length
                level += 4 * degree < 3 * most_degree
                break
        else:
            level -= 1
        level = min(level, rounds.bit_length() - 1)


class Powers:
    """A round under the strategy that is best at `origin`, as a matrix on (x - origin, 1)."""

    def __init__(self, step: Round, origin: Objects) -> None:
        self.step, self.origin, count = step, origin, len(origin)
        matrix = np.identity(count + 1, dtype=object) * step.unit
        x = origin
        for _ in range(step.turns):
            matrix[:count, :count] = step.backup.slopes(x, step.unit, matrix[:count, :count])
            x = step.backup(x, step.unit)
        matrix[:count, count] = x - origin
        step.effort.spent += (count + 2) * step.turns * step.backup.cost
        self.squares = [matrix]

    def samples(self, x: Objects, level: int) -> Iterator[Objects]:
        """`x`, and what it becomes after every `2**level` rounds."""
        unit, effort = self.step.unit, self.step.effort
        while len(self.squares) <= level:
            self.squares.append(self.squares[-1] @ self.squares[-1] // unit)
            effort.spent += len(x) ** 3
        offset = np.concatenate([x - self.origin, np.array([unit], dtype=object)])
        while True:
            yield self.origin + offset[:-1]
            offset = self.squares[level] @ offset // unit
            effort.spent += (len(x) + 20) ** 2


def _differences(samples: Iterator[Objects], allowance: int, most_degree: int) -> list[Objects]:
    """Newton's forward differences, up to the first that is too small to matter, if any is."""
    leading: list[Objects] = []
    trailing: list[Objects] = []
    for order, sample in zip(range(most_degree + 2), samples, strict=False):
        earlier, trailing = trailing, [sample]
        for difference in earlier:
            trailing.append(trailing[-1] - difference)
        # Corners magnify a term by about 4^order. The first always counts, or x would never move.
        if order > 1 and size(trailing[-1]) << (2 * order + 12) <= allowance:
            return leading
        leading.append(trailing[-1])
    return []


def _coefficients(differences: list[Objects], length: int, spacing: int) -> Objects:
    """Newton's polynomial in k / spacing, by Horner's rule, in powers of k / length."""
    result = np.zeros((len(differences) + 1, len(differences[0])), dtype=object)
    for order in reversed(range(len(differences))):
        result = (np.roll(result, 1, axis=0) * length // spacing - order * result) // (order + 1)
        result[0] += differences[order]
    return result[:-1]
