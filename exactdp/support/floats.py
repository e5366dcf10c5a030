"""Floats, and decimals that were floats, as the fractions that they stand for.

A rounded number has three readings: the decimal as given, the shortest decimal within its
tolerance, and the fraction with the least denominator within its tolerance. The simplest reading
wins. The probabilities of one law take the same reading, and it must sum to exactly 1. If none
does, and they miss 1 by less than their tolerances, they stay as given and the largest takes the
difference.

A model may have a million floats, so the work is done on pairs of integers.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactdp.support.errors import ModelError
from exactdp.support.notices import notify
from exactdp.support.numbers import Exact, brief, exact, exact_text, parse_number

_LEAST_PLACES = 8  # A spreadsheet saves 1/216 as 0.00462963. Anything shorter was typed.
_FLOAT_DIGITS = range(16, 20)  # A whole double, as Python or numpy.savetxt prints it.
# About one random decimal in a hundred has a fraction this much simpler within its tolerance.
_BY_CHANCE = 100
_NEAR = Fraction(1, 50)  # A sum this near to 1 probably comes from rounded entries.
_INVISIBLE = Fraction(1, 10**8)

Reading: TypeAlias = tuple[int, int, int]  # A complexity, a numerator and a denominator.


class Precision(NamedTuple):
    """A float's tolerance is 10**-digits of its size, and a probability's at least 10**-places.

    The second is needed as 1 - 0.9999 is off by a rounding of 1, which is large beside the result.
    """

    digits: int
    places: int


_DOUBLE, _SINGLE = Precision(12, 15), Precision(6, 7)


@dataclass(eq=False, slots=True)
class Rounded:
    """A number whose exact value is in doubt: it is within `doubt / scale` of `units / scale`."""

    text: str
    units: int
    doubt: int
    scale: int
    tolerance: str  # In words.
    is_float: bool  # If so, it gets a notice even where it stays as given.
    readings: tuple[Reading, Reading, Reading] = ((0, 0, 1),) * 3

    def __post_init__(self) -> None:
        units, doubt, scale = self.units, self.doubt, self.scale
        top, bottom = simplest_between(units - doubt, units + doubt, scale)
        self.readings = (
            (abs(int(str(units).rstrip("0"))), units, scale),
            _shortest_decimal(units, doubt, scale),
            (_BY_CHANCE * abs(top) * bottom, top, bottom),
        )


Number: TypeAlias = Exact | Rounded


def given(number: Any, what: str = "the reward") -> Number:
    """A number from Python or NumPy."""
    if not isinstance(number, float | np.floating):
        return exact(number, what)
    if not math.isfinite(number):
        raise ModelError(f"{number} is not a finite number.", "Replace it with one.")
    is_probability = what == "the probability"
    if number.is_integer() and not (is_probability and number == 1):
        return int(number)
    precision = _SINGLE if isinstance(number, np.float32 | np.float16) else _DOUBLE
    return _float(str(number), precision, is_probability, is_float=number != 1)


@lru_cache(maxsize=4096)
def typed(numeral: str, *, probability: bool = False, printed_to: int = 0) -> Number:
    """A number from a file. It is exact, unless it has as many digits as a printed float.

    `printed_to` is the number of significant digits, in a file that is known to hold floats.
    """
    value = parse_number(numeral)
    if "/" in numeral or (value.denominator == 1 and not (probability and value == 1)):
        return value.numerator if value.denominator == 1 else value
    _, digits, exponent = Decimal(numeral.strip("% ").replace("−", "-")).as_tuple()
    places = -int(exponent) + 2 * ("%" in numeral)
    is_float = printed_to > 0 and len(digits) >= _LEAST_PLACES
    if places < _LEAST_PLACES and len(digits) <= printed_to:
        places += printed_to - len(digits)  # The zeros at the end were not printed.
    elif places < _LEAST_PLACES or len(digits) >= _FLOAT_DIGITS.stop:
        return value
    units, scale = value.numerator * 10**places // value.denominator, 10**places
    if len(digits) in _FLOAT_DIGITS:
        return _within(numeral, units, places, _DOUBLE, probability, is_float)
    return Rounded(numeral, 10 * units, 5, 10 * scale, "half a unit of its last digit", is_float)


def as_given(number: Number) -> Exact:
    return Fraction(number.units, number.scale) if isinstance(number, Rounded) else number


class Fractions:
    """Settles the rounded numbers of one model, and then says what it did."""

    def __init__(self) -> None:
        self._changed: dict[str, tuple[Rounded, Reading]] = {}
        self._gaps: list[Fraction] = []

    def value(self, number: Number) -> Exact:
        """The simplest reading of a number that stands alone."""
        if not isinstance(number, Rounded):
            return number
        _, top, bottom = reading = min(number.readings)
        self._note(number, reading)
        return Fraction(top, bottom) if top % bottom else top // bottom

    def odds(self, numbers: Sequence[Number]) -> tuple[int, ...]:
        """Whole numbers in proportion to the probabilities of one law, in their order.

        The cause of an error lacks its subject, such as `the probabilities of the start`.
        """
        rounded = [number for number in numbers if isinstance(number, Rounded)]
        ways = range(3 if rounded else 1)
        for way in sorted(ways, key=lambda way: sum(n.readings[way][0] for n in rounded)):
            odds, total = _whole(numbers, way)
            if sum(odds) == total and min(odds) >= 0:
                for number in rounded:
                    self._note(number, number.readings[way])
                return reduced(odds)
        return reduced(self._made_up(numbers, rounded))

    def _made_up(self, numbers: Sequence[Number], rounded: list[Rounded]) -> list[int]:
        """The odds as given, with what they miss by rounding added to the largest."""
        is_noise = {n for n in rounded if -n.doubt <= n.units < 0}
        odds, total = _whole([0 if n in is_noise else n for n in numbers] if is_noise else numbers)
        gap = total - sum(odds)
        if not rounded or min(odds) < 0 or abs(gap) >= _slack(rounded, odds, total):
            raise _not_a_law(odds, total)
        odds[odds.index(max(odds))] += gap
        self._gaps.append(Fraction(abs(gap), total))
        return odds

    def announce(self) -> None:
        """One notice for all that was changed."""
        sentences = []
        if changes := self._changed.values():
            tolerances = " or ".join(sorted({number.tolerance for number, _ in changes}))
            examples = ", ".join(
                f"{number.text} as {brief(exact_text(Fraction(*reading[1:])))[1:-1]}"
                for number, reading in heapq.nlargest(3, changes, key=_relative_change)
            )
            rest = f", and {len(changes) - 3:,} more" if len(changes) > 3 else ""
            sentences.append(
                f"Each float was read as the simplest fraction within {tolerances}: "
                f"{examples}{rest}."
            )
        if count := len(self._gaps):
            sentences.append(
                f"In {count:,} law{'s' * (count > 1)} the probabilities missed 1 by rounding, so "
                "they were kept as given and the largest took the difference. The largest "
                f"change is {_rounded(max(self._gaps), 2)}."
            )
        if sentences:
            notify(" ".join(sentences))

    def _note(self, number: Rounded, reading: Reading) -> None:
        if number.is_float or reading[1] * number.scale != reading[2] * number.units:
            self._changed[number.text] = number, reading


def simplest_between(low: int, high: int, scale: int) -> tuple[int, int]:
    """The fraction with the least denominator from `low / scale` to `high / scale`."""
    if low <= 0 <= high:
        return 0, 1
    sign = 1 if low > 0 else -1
    # Expand both ends as continued fractions until they part. p / q is the last convergent.
    (a, c), b, d = sorted((abs(low), abs(high))), scale, scale
    p, q, p_before, q_before = 1, 0, 0, 1
    while True:
        whole, rest = divmod(a, b)
        c -= whole * d
        if not rest or c >= d:
            whole += rest > 0
            return sign * (whole * p + p_before), whole * q + q_before
        p, p_before = whole * p + p_before, p
        q, q_before = whole * q + q_before, q
        a, b, c, d = d, c, b, rest


def _shortest_decimal(units: int, doubt: int, scale: int) -> Reading:
    """Its digits, read as a whole number, are its complexity."""
    if abs(units) <= doubt:
        return 0, 0, 1
    dropped = len(str(doubt)) - 1
    best = round(units, -dropped)
    while abs((shorter := round(units, -dropped - 1)) - units) <= doubt:
        best, dropped = shorter, dropped + 1
    return abs(best) // 10**dropped, best, scale


@lru_cache(maxsize=4096)
def _float(text: str, precision: Precision, probability: bool, is_float: bool) -> Rounded:
    mantissa, _, exponent = text.partition("e")
    whole, _, decimals = mantissa.partition(".")
    places = len(decimals) - int(exponent or 0)
    return _within(text, int(whole + decimals), places, precision, probability, is_float)


def _within(
    text: str, units: int, places: int, precision: Precision, probability: bool, is_float: bool
) -> Rounded:
    """The float `units / 10**places`."""
    finer, scale = 10**precision.places, 10**places
    doubt, words = abs(units) * finer // 10**precision.digits, f"1e-{precision.digits} of its size"
    if probability and doubt < scale:
        doubt, words = scale, f"1e-{precision.places} (a small probability)"
    return Rounded(text, units * finer, doubt, scale * finer, words, is_float)


def _whole(numbers: Sequence[Number], way: int = 0) -> tuple[list[int], int]:
    """The numbers, read in this way, as numerators over one denominator."""
    ratios = [
        n.readings[way][1:] if isinstance(n, Rounded) else n.as_integer_ratio() for n in numbers
    ]
    total = math.lcm(*{bottom for _, bottom in ratios})
    return [top * (total // bottom) for top, bottom in ratios], total


def reduced(odds: list[int]) -> tuple[int, ...]:
    shared = math.gcd(*odds)
    return tuple(odds if shared == 1 else [weight // shared for weight in odds])


def _slack(rounded: list[Rounded], odds: list[int], total: int) -> Fraction:
    """How far rounding can move the sum of these odds."""
    doubts = sum(n.doubt * total // n.scale for n in rounded)
    # Among floats, 0.25 is one whose last digits are zeros. And each carries its arithmetic.
    largest = max(rounded, key=lambda n: n.units * total // n.scale)
    short = max(0, sum(map(bool, odds)) - len(rounded)) * largest.doubt * total // largest.scale
    return max(Fraction(doubts + short), Fraction(len(odds) * total, 10**_DOUBLE.places))


def _relative_change(change: tuple[Rounded, Reading]) -> float:
    number, (_, top, bottom) = change
    return abs((top * number.scale - bottom * number.units) / (bottom * number.units))


def _not_a_law(odds: list[int], denominator: int) -> ModelError:
    if (least := min(odds, default=0)) < 0:
        cause = f"include {_shown(Fraction(least, denominator))}."
        return ModelError(cause, "Give probabilities from 0 to 1.")
    total = Fraction(sum(odds), denominator)
    gap = abs(total - 1)
    shown = f"1 {'+' if total > 1 else '-'} {_rounded(gap, 2)}" if gap < _INVISIBLE else None
    return ModelError(
        f"sum to {shown or _shown(total)}, not {'exactly ' * bool(shown)}1.",
        "Nothing is rescaled: give rounded probabilities as fractions (1/3 for 0.33), or change "
        "one of them to make up the difference."
        if gap <= _NEAR
        else "Look for a missing or mistyped outcome.",
    )


def _shown(number: Fraction) -> str:
    text = exact_text(number)
    if number.denominator == 1 and len(text) < 20:
        return text
    return f"{text} ({_rounded(number, 10)})" if len(text) < 20 else _rounded(number, 10)


def _rounded(number: Fraction, digits: int) -> str:
    return f"{(Decimal(number.numerator) / number.denominator).normalize():.{digits}g}"
