"""The forms of a rule in words, and what each plays.

`at` holds a position's fields by name. A rule plays None where it names no action on offer.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

from exactdp.render.table import Key

At: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Fixed:
    """One action."""

    action: Hashable

    def pick(self, at: At, offered: Sequence[Any]) -> "Fixed | None":
        return self if self.action in offered else None


@dataclass(frozen=True)
class Aim:
    """The amount `level + sign * (the sum of the fields)`, kept within the range on offer."""

    level: Any
    sign: int = 0
    fields: tuple[str, ...] = ()

    def amount(self, at: At) -> Any:
        return self.level + self.sign * sum(at[field] for field in self.fields)

    def pick(self, at: At, offered: Sequence[Any]) -> Fixed | None:
        return Fixed(min(max(self.amount(at), min(offered)), max(offered))).pick(at, offered)


Move: TypeAlias = Fixed | Aim
LEAST, MOST = Aim(-math.inf), Aim(math.inf)


@dataclass(frozen=True)
class Condition:
    """A field is among `names`, or else from `low` to `high`."""

    field: str
    low: Any = -math.inf
    high: Any = math.inf
    names: tuple[Hashable, ...] = ()

    def holds(self, at: At) -> bool:
        value = at[self.field]
        return value in self.names if self.names else bool(self.low <= value <= self.high)


@dataclass(frozen=True)
class Clauses:
    """Play the first move that is on offer and whose conditions hold. The last has none."""

    clauses: tuple[tuple[Move, tuple[Condition, ...]], ...]

    def pick(self, at: At, offered: Sequence[Any]) -> Fixed | None:
        moves = (move for move, when in self.clauses if all(c.holds(at) for c in when))
        return next(filter(None, (move.pick(at, offered) for move in moves)), None)

    @property
    def length(self) -> float:
        """About the number of things to remember. A formula is a little worse than an action."""
        conditions = [condition for _, when in self.clauses for condition in when]
        names = sum(len(condition.names[2:]) for condition in conditions)
        aims = sum(isinstance(move, Aim) for move, _ in self.clauses)
        return len(self.clauses) - 1 + len(conditions) + names / 2 + aims / 100


class Setting(NamedTuple):
    """Play `below` up to `last`, and `above` from `first` on. Nothing listed lies between."""

    below: Move
    last: Any
    first: Any
    above: Move


@dataclass(frozen=True)
class Switch:
    """A threshold on the sum of `measure`, a level to aim for, or both: an (s, S) rule.

    `settings` go by the values of the `context`, such as the turn.
    """

    measure: tuple[str, ...]
    context: tuple[str, ...]
    settings: Mapping[Key, Setting]
    has_level: bool
    has_threshold: bool

    def pick(self, at: At, offered: Sequence[Any]) -> Fixed | None:
        if not (setting := self.settings.get(tuple(at[field] for field in self.context))):
            return None
        x = sum(at[field] for field in self.measure)
        is_below = x <= setting.last if self.has_level else x < setting.first  # As it is worded.
        return (setting.below if is_below else setting.above).pick(at, offered)

    @property
    def stretches(self) -> int:
        """How many settings are left once equal neighbours are merged."""
        return sum(1 for _ in groupby(self.settings.values()))

    @property
    def length(self) -> float:
        """On the scale of `Clauses.length`. Courses teach these forms, so a table counts little."""
        parts = self.has_level + self.has_threshold + len(self.measure[1:])
        parts += self.measure == ("t",) and self.has_threshold  # Better: a threshold for each t.
        return 0.5 + parts + 1.5 * len(self.context) + self.stretches / 50


@dataclass(frozen=True)
class Parts:
    """Where actions are tuples, a rule for each of their parts."""

    parts: tuple["Words", ...]

    def pick(self, at: At, offered: Sequence[Any]) -> Fixed | None:
        options = zip(*offered, strict=True)
        picks = [words.pick(at, own) for words, own in zip(self.parts, options, strict=True)]
        return Fixed(tuple(pick.action for pick in picks if pick)).pick(at, offered)

    @property
    def length(self) -> float:
        return sum(words.length for words in self.parts)


Words: TypeAlias = Clauses | Switch | Parts
