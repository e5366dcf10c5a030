"""The usual laws of dice, coins and cards."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, combinations_with_replacement, islice
from typing import TypeVar

from exactdp.model.law import Law
from exactdp.support.errors import MisuseError, ModelError
from exactdp.support.numbers import Exact, brief, exact, exact_text, whole_number
from exactdp.support.varying import Varying

T = TypeVar("T", bound=Hashable)

MAX_OUTCOMES = 3_000_000
MAX_BITS = 200_000_000  # In all the probabilities of one law.


def uniform(outcomes: Iterable[T]) -> Law[T]:
    """Each item is equally likely; one that is listed twice is twice as likely."""
    if not isinstance(outcomes, Iterable):
        raise MisuseError(
            f"uniform needs its outcomes one by one, not {brief(outcomes)}.",
            "Give it a list or range.",
        )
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


def coin(heads: Exact = Fraction(1, 2)) -> Law[bool]:
    """True with probability `heads`, else False."""
    return _coin(_probability(heads))


# A number is made exact before it meets a cache: a Fraction of NumPy's integers has no hash.
@lru_cache(maxsize=1024)
def _coin(p: Exact) -> Law[bool]:
    return Law({True: p, False: 1 - p})


def binomial(trials: int, success: Exact = Fraction(1, 2)) -> Law[int]:
    """The number of successes in independent trials, each with probability `success`."""
    return _binomial(whole_number(trials, "trials", 0), _probability(success))


@lru_cache(maxsize=1024)
def _binomial(n: int, success: Exact) -> Law[int]:
    wins, total = (success, 1) if isinstance(success, Varying) else success.as_integer_ratio()
    _check_size(n + 1, n * total.bit_length())
    return Law.from_weights(
        {k: math.comb(n, k) * wins**k * (total - wins) ** (n - k) for k in range(n + 1)}
    )


def poisson(mean: Exact, up_to: int) -> Law[int]:
    """Poisson's law, given that the count is at most `up_to`: k weighs mean^k / k!."""
    return _poisson(exact(mean, "the mean"), whole_number(up_to, "up_to", 0))


@lru_cache(maxsize=1024)
def _poisson(rate: Exact, most: int) -> Law[int]:
    if isinstance(rate, Varying):
        rate.check_range("the mean of a count")
        return Law.from_weights({k: rate**k / math.factorial(k) for k in range(most + 1)})
    if rate < 0:
        raise ModelError(f"the mean of a count cannot be {exact_text(rate)}.", "Make it 0 or more.")
    top, bottom = rate.as_integer_ratio()
    _check_size(most + 1, most * max(top, most * bottom).bit_length())
    weights = [bottom**most * math.factorial(most)]
    for k in range(1, most + 1):
        weights.append(weights[-1] * top // (bottom * k))
    return Law.from_weights(dict(enumerate(weights)))


@lru_cache(maxsize=1024, typed=True)
def sorted_dice(dice: int, faces: int = 6) -> Law[tuple[int, ...]]:
    """The faces of `dice` fair dice, as a tuple in rising order."""
    dice, faces = whole_number(dice, "dice", 0), whole_number(faces, "faces", 1)
    # From 30 of each on there are far too many hands, and counting them would take long.
    hands = math.comb(dice + faces - 1, min(dice, faces - 1, 30))
    _check_size(hands, 64 * dice)  # A hand holds every die.
    orders = math.factorial(dice)
    return Law.from_weights(
        {
            hand: orders // math.prod(map(math.factorial, Counter(hand).values()))
            for hand in combinations_with_replacement(range(1, faces + 1), dice)
        }
    )


def _check_size(outcomes: int, bits_each: int = 1) -> None:
    if outcomes > MAX_OUTCOMES:
        raise ModelError(f"a law may have {MAX_OUTCOMES:,} outcomes.", "Use fewer, or group them.")
    if outcomes * bits_each > MAX_BITS:
        raise ModelError(
            "this law's fractions are too long to work out.", "Use fewer dice, outcomes or trials."
        )


def _probability(number: Exact) -> Exact:
    p = exact(number, "the probability")
    if type(p) is not Fraction and isinstance(p, Varying):
        p.check_range("the probability", 1)
    elif not 0 <= p.numerator <= p.denominator:
        raise ModelError(
            f"a probability must be from 0 to 1, not {exact_text(p)}.",
            "For 30%, write Fraction(30, 100).",
        )
    return p
