"""Numbers as the advisor shows them: correctly rounded plain text, at little cost however long.

A page has some hundred thousand of them, so the work is done on pairs of integers, unreduced.
"""

import html
import math
import re
from dataclasses import dataclass, replace
from fractions import Fraction

from exactdp.render.numbers import percent, scientific
from exactdp.support.numbers import Exact, Value, exact_text

_LONGEST_BITS = 100  # Of a fraction that is shown: about 30 digits, which fit beside a label.
_LEADING_BITS = 128
_HUGE = 10**15
_RAISED = str.maketrans("−0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Numerals:
    places: int
    percent: bool
    point: str

    def value(self, number: Exact | Value) -> tuple[str, ...]:
        """The decimal, and the fraction if it is short and says more."""
        if isinstance(number, float):
            return ("+∞" if number > 0 else "−∞",)
        top, bottom = number.as_integer_ratio()
        text, is_exact = self._decimal(top, bottom)
        if self.percent:
            is_close = text.startswith("100") and top < bottom  # Only what is sure reads 100%.
            text = self._plain(percent(number, self.places)) if is_close else f"{text}%"
        if is_exact or bits(number) > _LONGEST_BITS:
            return (text,)
        return text, exact_text(number).replace("-", "−")

    def loss(self, best: Value, value: Value) -> tuple[float, str]:
        """The gap between two values: a number to list the losers by, and its text.

        Even multiplying long fractions is slow. Their leading bits enclose the gap, and settle
        its text whenever both ends round alike.
        """
        if isinstance(best, float) or isinstance(value, float):
            return math.inf, "∞"
        (a, b), (c, d) = best.as_integer_ratio(), value.as_integer_ratio()
        units = abs((a << _LEADING_BITS) // b - (c << _LEADING_BITS) // d)
        if units > 1 and bits(best) > _LONGEST_BITS:
            low, high = (self._decimal(units + slack, 1 << _LEADING_BITS) for slack in (-1, 1))
            if low == high:
                return units, low[0]
        return units, self._decimal(abs(a * d - c * b), b * d)[0]

    def chance(self, probability: Fraction) -> str:
        is_short = probability.denominator < 10_000
        return exact_text(probability) if is_short else self._plain(percent(probability))

    def reward(self, number: Exact) -> str:
        """`+5`, `−0.1`, or nothing for 0."""
        return "+" * (number > 0) + replace(self, percent=False).value(number)[0] if number else ""

    def _decimal(self, top: int, bottom: int) -> tuple[str, bool]:
        """The text, and whether it is the number itself. Only then does it drop its last zeros."""
        size, scale = abs(top) * (100 if self.percent else 1), 10**self.places
        if 0 < size * scale < 10 * bottom or size >= _HUGE * bottom:
            number = Fraction(size if top > 0 else -size, bottom)
            return self._plain(scientific(number, 2 if size < bottom else self.places + 1)), False
        units, rest = divmod(2 * size * scale + bottom, 2 * bottom)
        whole, part = divmod(units, scale)
        is_exact = rest == bottom
        decimals = f"{self.point}{part:0{self.places}}"
        if is_exact:
            decimals = decimals.rstrip("0").removesuffix(self.point)
        return f"{'−' * (top < 0)}{whole}{decimals}", is_exact

    def _plain(self, markup: str) -> str:
        raised = re.sub("<sup>(.*?)</sup>", lambda power: power[1].translate(_RAISED), str(markup))
        return html.unescape(raised).replace(".", self.point)


def bits(number: Exact | Value) -> int:
    if isinstance(number, float):
        return 0
    return number.numerator.bit_length() + number.denominator.bit_length()
