"""The rewards of a graph's edges, as a table of the different ones with 0 first."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from exactdp.model.arrays import Coded, Indices, Mask
from exactdp.support.numbers import Exact

Rewards: TypeAlias = Coded[Exact]


def coded(rewards: Sequence[Exact]) -> Rewards:
    # Pairs of integers hash many times faster than Fractions do.
    names: list[Hashable] = [r.as_integer_ratio() if type(r) is Fraction else r for r in rewards]
    different: dict[Hashable, Exact] = {0: 0} | dict(zip(names, rewards, strict=True))
    place = {name: i for i, name in enumerate(different)}
    kind: Any = np.int8 if len(place) < 2**7 else np.int32
    codes = np.fromiter(map(place.__getitem__, names), kind, len(names))
    return Coded(list(different.values()), codes)


def scattered(size: int, edges: Indices, rewards: Sequence[Exact]) -> Rewards:
    """These rewards on these edges, and 0 on the rest."""
    paid = coded(rewards)
    codes = np.zeros(size, dtype=paid.codes.dtype)
    codes[edges] = paid.codes
    return Coded(paid.table, codes)


def negated(rewards: Rewards, where: Mask | None = None) -> Rewards:
    opposite = [-reward for reward in rewards.table]
    if where is None:
        return Coded(opposite, rewards.codes)
    both = coded([*rewards.table, *opposite])
    return Coded(both.table, both.codes[rewards.codes + where * len(opposite)])
