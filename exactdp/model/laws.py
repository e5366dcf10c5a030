"""The usual laws of dice, coins and cards."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, islice
from typing import TypeVar

from exactdp.model.law import Law
from exactdp.support.errors import MisuseError, ModelError
from exactdp.support.numbers import Exact, brief, exact, exact_text, whole_number

T = TypeVar("T", bound=Hashable)

MAX_OUTCOMES = 3_000_000
MAX_BITS = 200_000_000  # In all the probabilities of one law.


def uniform(outcomes: Iterable[T]) -> Law[T]:
    """Each item is equally likely; one that is listed twice is twice as likely."""
    if not isinstance(outcomes, Iterable):
        raise MisuseError(f"uniform needs a list or range of outcomes, not {brief(outcomes)}.")
    items, counts = iter(outcomes), Counter[T]()
    while some := list(islice(items, 100_000)):
        counts.update(some)
        _check_size(len(counts))
    return Law.from_weights(counts)


def die(faces: int = 6) -> Law[int]:
    """One fair die, with faces numbered from 1."""
    return highest_of(1, faces)


@lru_cache(maxsize=1024, typed=True)
def highest_of(dice: int, faces: int = 6) -> Law[int]:
    """The highest face among `dice` fair dice."""
    dice, faces = whole_number(dice, "dice", 1), whole_number(faces, "faces", 1)
    _check_size(faces, dice * faces.bit_length())
    return Law.from_weights({k: k**dice - (k - 1) ** dice for k in range(1, faces + 1)})


@lru_cache(maxsize=1024, typed=True)
def sum_of(dice: int, faces: int = 6) -> Law[int]:
    """The sum of `dice` fair dice."""
    dice, faces = whole_number(dice, "dice", 0), whole_number(faces, "faces", 1)
    _check_size(dice * faces, dice * faces.bit_length())
    ways = [1]
    for _ in range(dice):
        up_to = [0] * (faces - 1) + list(accumulate([0, *ways, *[0] * (faces - 1)]))
        ways = [high - low for low, high in zip(up_to, up_to[faces:], strict=False)]
    return Law.from_weights(dict(enumerate(ways, start=dice)))


@lru_cache(maxsize=1024, typed=True)
def coin(heads: Exact = Fraction(1, 2)) -> Law[bool]:
    """True with probability `heads`, else False."""
    p = _probability(heads)
    return Law({True: p, False: 1 - p})


@lru_cache(maxsize=1024, typed=True)
def binomial(trials: int, success: Exact = Fraction(1, 2)) -> Law[int]:
    """The number of successes in independent trials, each with probability `success`."""
    n = whole_number(trials, "trials", 0)
    wins, total = _probability(success).as_integer_ratio()
    _check_size(n + 1, n * total.bit_length())
    return Law.from_weights(
        {k: math.comb(n, k) * wins**k * (total - wins) ** (n - k) for k in range(n + 1)}
    )


def _check_size(outcomes: int, bits_each: int = 1) -> None:
    if outcomes > MAX_OUTCOMES:
        raise ModelError(f"a law may have {MAX_OUTCOMES:,} outcomes.", "Use fewer, or group them.")
    if outcomes * bits_each > MAX_BITS:
        raise ModelError(
            "this law's fractions are too long to work out.", "Use fewer dice or trials."
        )


def _probability(number: Exact) -> Exact:
    p = exact(number, "the probability")
    if not 0 <= p <= 1:
        raise ModelError(f"a probability must be from 0 to 1, not {exact_text(p)}.")
    return p
