"""Numbers as a reader sees them: text that can be searched and copied, correctly rounded."""

import math
import re
from dataclasses import dataclass, field
from fractions import Fraction

from markupsafe import Markup

from exactdp.render.language import Language
from exactdp.support.numbers import Exact, Value, decimal_text, exact_text

LONGEST_IN_TEXT = 60  # Digits. A longer fraction goes to the appendix.
_UNBROKEN = 30  # Characters. A longer fraction may wrap.
_HUGE = 10**15
_APPENDIX_LINES, _DIGITS_A_LINE = 51, 90  # One page.


def decimal(value: Exact | Value, places: int = 6) -> Markup:
    """`37.621528`. A value that would show under two digits reads `6.4 × 10⁻⁷`, never 0."""
    if isinstance(value, float) and math.isinf(value):
        return Markup("+∞" if value > 0 else "−∞")
    size = abs(Fraction(value))
    if size >= _HUGE:
        return scientific(value, places + 1)
    if places >= 4 and 0 < size < Fraction(10, 10**places):
        return scientific(value)
    return Markup(decimal_text(value, places).replace("-", "−"))


def scientific(value: Exact | Value, digits: int = 2) -> Markup:
    """`6.4 × 10⁻⁷`, with that many significant digits."""
    if value == 0 or value in (math.inf, -math.inf):
        return decimal(value, 0)
    size = abs(Fraction(value))
    power = math.floor(math.log10(size.numerator) - math.log10(size.denominator)) - 1
    # The logarithm is only a guess from below: rounding may carry, as from 9.99 to 10.0.
    while Fraction(mantissa := decimal_text(size / Fraction(10) ** power, digits - 1)) >= 10:
        power += 1
    text = f"{'-' if value < 0 else ''}{mantissa}&nbsp;×&nbsp;10<sup>{power}</sup>"
    return Markup(text.replace("-", "−"))


def percent(value: Exact | Value, places: int = 2) -> Markup:
    """`17.35%`. Only an impossible event reads 0%, and only a sure one 100%."""
    share = Fraction(value) * 100
    while 0 < share < 100 and decimal_text(share, places) == decimal_text(100, places):
        if places >= 6:
            return Markup("&gt;&nbsp;99.999999%")
        places += 1
    if share and abs(share) < Fraction(1, 10**places):
        tiny = abs(share) < Fraction(1, 10**4)
        return (scientific(share) if tiny else decimal(share, 5)) + "%"
    return Markup(decimal_text(share, places).replace("-", "−")) + "%"


def integer(value: Exact) -> str:
    """`5,566`."""
    return re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", exact_text(value)).replace("-", "−")


def interval(low: float, high: float) -> Markup:
    """A simulated interval, with enough decimals to tell its ends apart."""
    ends = (decimal(end, places_within(high - low)) for end in (low, high))
    return Markup('<span class="nowrap">[{}, {}]</span>').format(*ends)


def places_within(width: float) -> int:
    return 2 if width >= 1 else 3 if width >= 0.01 else 4 if width >= 0.001 or not width else 6


def digits(value: Exact | Value) -> Markup:
    """Every digit of `10835/288`. A long one wraps, and still copies as one piece."""
    if isinstance(value, float):
        return decimal(value)
    text = exact_text(value).replace("-", "−")
    if len(text) <= _UNBROKEN:
        return Markup(f'<span class="fraction">{text}</span>')
    if len(text) <= LONGEST_IN_TEXT + 2 and max(map(len, text.split("/"))) <= _UNBROKEN + 2:
        return Markup(f'<span class="fraction wide">{text.replace("/", "/<wbr>")}</span>')
    return wrapping(text)


def wrapping(text: str) -> Markup:
    """A number's text, which may wrap after every ten characters."""
    pieces = "<wbr>".join(re.findall(".{1,10}", text))
    return Markup(f'<span class="fraction wide">{pieces}</span>')


def tex(value: Exact | Value) -> str:
    """The number in LaTeX, for use inside a formula."""
    if isinstance(value, float):
        return r"\infty" if value > 0 else r"{-\infty}"
    top, _, bottom = exact_text(value).lstrip("-").partition("/")
    size = rf"\frac{{{top}}}{{{bottom}}}" if bottom else top
    return f"{{-{size}}}" if value < 0 else size


@dataclass
class Appendix:
    """Prints exact numbers, and keeps a page of those too long for the text, numbered from 1."""

    say: Language = field(default_factory=Language)
    numbers: dict[Fraction, int] = field(default_factory=dict)

    def fraction(self, value: Exact | Value, longest: int = LONGEST_IN_TEXT) -> Markup:
        """`10835/288`, a link such as `F1` to the appendix, or `a fraction of 9,000 digits`."""
        if not is_long(value, longest):
            return digits(value)
        value = Fraction(value)
        if value not in self.numbers:
            lines = (3 + digit_count(x) // _DIGITS_A_LINE for x in (*self.numbers, value))
            if sum(lines) > _APPENDIX_LINES:
                count = self.say.count(digit_count(value))
                if value.denominator == 1:
                    return self.say("a number of {count}&nbsp;digits", count=count)
                return self.say("a fraction of {count}&nbsp;digits", count=count)
        number = self.numbers.setdefault(value, len(self.numbers) + 1)
        return Markup(f'<a class="long" href="#fraction-{number}">F{number}</a>')

    def exact(
        self, value: Exact | Value, places: int = 6, longest: int = LONGEST_IN_TEXT
    ) -> Markup:
        """`35`, `7/2 = 3.5`, `10835/288 ≈ 37.621528`, or `107.538150 (exactly F1)`."""
        shown = self.fraction(value, longest)
        if is_long(value, longest):
            return Markup("{} <small>({}&nbsp;{})</small>").format(
                decimal(value, places), self.say("exactly"), shown
            )
        if isinstance(value, float) or value.denominator == 1:
            return shown
        if 10**places % value.denominator == 0:
            ending = decimal_text(value, places).rstrip("0").replace("-", "−")
            return Markup("{} =&nbsp;{}").format(shown, ending)
        return Markup("{} ≈&nbsp;{}").format(shown, decimal(value, places))


def briefly(value: Exact | Value, longest: int = 16, about: str = "") -> Markup:
    """A value where space is short. If its fraction is long, `about` and its decimal alone."""
    return about + decimal(value) if is_long(value, longest) else Appendix().exact(value)


def is_long(value: Exact | Value, longest: int = LONGEST_IN_TEXT) -> bool:
    """Whether the fraction has more digits than `longest`."""
    return digit_count(value) > longest


def digit_count(value: Exact | Value) -> int:
    """The digits above and below the line, counted without writing them."""
    if isinstance(value, float):
        return 0
    parts = [abs(value.numerator) or 1, *[value.denominator] * (value.denominator > 1)]
    guesses = (int(part.bit_length() * math.log10(2)) for part in parts)  # Right, or one short.
    return sum(guess + (part >= 10**guess) for part, guess in zip(parts, guesses, strict=True))
