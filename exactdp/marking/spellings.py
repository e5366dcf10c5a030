"""Which of a model's own values a cell names: `buy`, `Buy`, `6.0`, `(1, 9)` or `9+1`."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from fractions import Fraction
from numbers import Rational

from exactdp.formats.cells import numeral, tidy
from exactdp.support.errors import InputError
from exactdp.support.numbers import parse_number

_BETWEEN_WORDS = re.compile(r"""frozenset\(|[\s,;+_(){}\[\]'"]+""")
_TRUTHS = {True: ("yes", "1"), False: ("no", "0")}


class Spellings:
    """A value's own text always names it. A looser spelling does if it fits no other value."""

    def __init__(self, values: Iterable[Hashable]) -> None:
        self.values = list(dict.fromkeys(values))
        self.are_numbers = all(_is_number(value) for value in self.values)
        self._named: defaultdict[Hashable, dict[Hashable, None]] = defaultdict(dict)
        for value in self.values:
            for key in _keys_of_value(value):
                self._named[key][value] = None

    def find(self, text: str) -> tuple[Hashable, ...]:
        """The value that the text names, in a tuple that is empty if there is none."""
        for key in _keys_of_text(text):
            if len(found := self._named.get(key, ())) == 1:
                return tuple(found)
        return ()


def _is_number(value: object) -> bool:
    return isinstance(value, Rational) and not isinstance(value, bool | Enum)


def _keys_of_value(value: Hashable) -> Iterator[Hashable]:
    text = tidy(str(value))
    yield text
    if isinstance(value, Rational) and _is_number(value):
        yield Fraction(value)
        return
    if isinstance(value, frozenset) or (isinstance(value, tuple) and "+" in text):
        yield "any order", *sorted(_words(text))
    others: tuple[str, ...] = _TRUTHS[value] if isinstance(value, bool) else ()
    if isinstance(value, Enum):
        others = (value.name, str(value.value))
    elif isinstance(value, tuple):
        others = (repr(tuple(value)),)
    for spelling in (text, *others):
        yield "in order", *_words(spelling)


def _keys_of_text(text: str) -> Iterator[Hashable]:
    yield text
    with suppress(InputError):
        yield parse_number(numeral(text, "."))
    words = _words(text)
    yield "in order", *words
    yield "any order", *sorted(words)


def _words(text: str) -> list[str]:
    return [word for word in _BETWEEN_WORDS.split(text.casefold().replace("−", "-")) if word]
