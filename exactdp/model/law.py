"""Exact probability laws, and the usual ones for dice, coins and cards."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import accumulate, islice
from typing import Any, TypeVar

from exactdp.support.errors import MisuseError, ModelError
from exactdp.support.notebook import html_table, number_cells
from exactdp.support.numbers import Exact, brief, exact, exact_text, printable, whole_number

T = TypeVar("T", bound=Hashable)
U = TypeVar("U", bound=Hashable)

MAX_OUTCOMES = 3_000_000
MAX_BITS = 200_000_000  # In all the probabilities of one law.
_FROM_FLOATS = "Fraction(1 / 6) keeps a float's rounding: write Fraction(1, 6)."
_SCALE = (
    "Add the missing outcomes, look for one that is listed twice, "
    "or use Law.from_weights to scale them."
)


class Law(Mapping[T, Fraction]):
    """An immutable mapping from outcomes to probabilities. Impossible outcomes are left out."""

    def __init__(self, probabilities: Mapping[T, Any]) -> None:
        self._outcomes, self._odds = odds_of(probabilities)

    @classmethod
    def from_weights(cls, weights: Mapping[T, Any]) -> "Law[T]":
        """The law in proportion to `weights`: `{"red": 3, "black": 1}` gives 3/4 and 1/4."""
        outcomes, odds, _ = _whole_weights(weights, "weight")
        if not odds:
            raise ModelError("a law needs at least one outcome with a weight above 0.")
        shared = math.gcd(*odds)
        law: Law[T] = cls.__new__(cls)
        law._outcomes, law._odds = outcomes, tuple(weight // shared for weight in odds)
        return law

    @property
    def mean(self) -> Fraction:
        """The expected outcome."""
        return self._moment(1)

    @property
    def variance(self) -> Fraction:
        """The expected squared distance from the mean."""
        return printable(self._moment(2) - self.mean**2)

    def cdf(self, bound: Any) -> Fraction:
        """The probability of an outcome of at most `bound`."""
        below = sum(weight for outcome, weight in self._weighted() if outcome <= bound)
        return printable(Fraction(below, sum(self._odds)))

    def quantile(self, level: Any) -> T:
        """The least outcome whose `cdf` reaches `level`."""
        if not 0 <= exact(level, "the level") <= 1:
            raise ModelError(f"the level of a quantile must be from 0 to 1, not {level}.")
        needed = exact(level) * sum(self._odds)
        ranked = sorted(self._weighted())
        reached = accumulate(weight for _, weight in ranked)
        return next(x for (x, _), total in zip(ranked, reached, strict=True) if total >= needed)

    def map(self, function: Callable[[T], U]) -> "Law[U]":
        """The law of `function(outcome)`."""
        weights: Counter[U] = Counter()
        for outcome, weight in self._weighted():
            weights[function(outcome)] += weight
        return Law.from_weights(weights)

    def _weighted(self) -> Iterator[tuple[T, int]]:
        return zip(self._outcomes, self._odds, strict=True)

    def _moment(self, power: int) -> Fraction:
        total = sum(w * exact(x, "the outcome") ** power for x, w in self._weighted())
        return printable(Fraction(total, sum(self._odds)))

    @cached_property
    def _probabilities(self) -> dict[T, Fraction]:
        total = sum(self._odds)
        return {x: printable(Fraction(weight, total)) for x, weight in self._weighted()}

    def __getitem__(self, outcome: T) -> Fraction:
        return self._probabilities[outcome]

    def __iter__(self) -> Iterator[T]:
        return iter(self._outcomes)

    def __len__(self) -> int:
        return len(self._outcomes)

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self._odds))

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"Law({self._probabilities!r})"

    def _repr_html_(self) -> str:
        rows = ((str(outcome), *number_cells(p)) for outcome, p in self.items())
        return html_table("Law", ("outcome", "probability", "decimal"), rows)


def odds_of(law: Mapping[T, Any]) -> tuple[tuple[T, ...], tuple[int, ...]]:
    """The possible outcomes, and whole numbers in proportion to their probabilities."""
    if type(law) is Law:
        return law._outcomes, law._odds
    outcomes, odds, denominator = _whole_weights(law, "probability")
    if sum(odds) != denominator:
        total = Fraction(sum(odds), denominator)
        remedy = _FROM_FLOATS if abs(total - 1) < 1e-12 and denominator % 2**50 == 0 else _SCALE
        raise ModelError(f"the probabilities sum to {exact_text(total)}, not 1. {remedy}")
    return outcomes, odds


def _whole_weights(law: Mapping[T, Any], what: str) -> tuple[tuple[T, ...], tuple[int, ...], int]:
    if type(law) is not dict and not isinstance(law, Mapping):
        raise MisuseError(
            f"a law maps each outcome to its {what}, and {brief(law)} is no mapping. "
            "Use a dict, or uniform(outcomes) where all are equally likely."
        )
    name = "the " + what
    ratios = [exact(weight, name).as_integer_ratio() for weight in law.values()]
    denominator = math.lcm(*[bottom for _, bottom in ratios])
    odds = tuple([top * (denominator // bottom) for top, bottom in ratios])
    if odds and min(odds) > 0:
        return tuple(law), odds, denominator
    for outcome, weight in law.items():
        if weight < 0:
            raise ModelError(
                f"the {what} of {brief(outcome)} is negative: {exact_text(exact(weight))}. "
                "Make it 0 or more."
            )
    return tuple(x for x in law if law[x]), tuple(filter(None, odds)), denominator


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
        raise ModelError(f"a law may have {MAX_OUTCOMES:,} outcomes. Use fewer, or group them.")
    if outcomes * bits_each > MAX_BITS:
        raise ModelError("this law's fractions are too long to work out. Use fewer dice or trials.")


def _probability(number: Exact) -> Exact:
    p = exact(number, "the probability")
    if not 0 <= p <= 1:
        raise ModelError(f"a probability must be from 0 to 1, not {exact_text(p)}.")
    return p
