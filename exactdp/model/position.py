"""Positions, and the decorators that turn a function into a way of naming them."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any, NoReturn, ParamSpec, TypeAlias, TypeVar

from exactdp.model.rule import Rule, namer_of
from exactdp.support.errors import MisuseError
from exactdp.support.numbers import Exact, brief, exact, plain

P = ParamSpec("P")
B = TypeVar("B", bound="Branch")
# (rule, *arguments). Graphs hold these bare tuples, which Python hashes and compares in C.
Key: TypeAlias = tuple[Any, ...]


class Branch:
    """What a position and `reward + position` share: a reward can be added, or the sign turned."""

    __slots__ = ("_key_",)
    __array_ufunc__ = None  # NumPy's integers then leave `reward + position` to us.
    _key_: Key
    _reward_: Exact

    def __add__(self, reward: Exact) -> "Paid":
        if type(reward) is not int:
            if isinstance(reward, Branch):
                self._not_a_number()
            reward = exact(reward, "the reward")
        paid = Handover() if type(self) is Handover else Paid()
        paid._key_ = self._key_
        own = self._reward_
        paid._reward_ = reward if type(own) is int and not own else own + reward
        return paid

    __radd__ = __add__

    def __sub__(self, cost: Exact) -> "Paid":
        if isinstance(cost, Branch):
            self._not_a_number()
        return self + -exact(cost, "the cost")

    def __neg__(self) -> "Paid":
        paid = Paid() if type(self) is Handover else Handover()
        paid._key_, paid._reward_ = self._key_, -self._reward_
        return paid

    def __rsub__(self, reward: Exact) -> "Paid":
        return -self + reward

    def _not_a_number(self, other: object = None) -> NoReturn:
        raise MisuseError(
            f"{self!r} names a position and is not a number: only a reward can be added to it.",
            "For an average of positions use chance(law, lambda outcome: ...), and for a discount "
            "use explore(..., discount=...).",
        )

    def _not_comparable(self, other: object = None) -> NoReturn:
        raise MisuseError(
            f"{self!r} names a position, so it has no truth value and no order.",
            f"Instead of max(), min() or `if`, write choose({{action: position, ...}}). "
            f"{field_hint(self)}",
        )

    __mul__ = __rmul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = _not_a_number
    __abs__ = _not_a_number
    __lt__ = __le__ = __gt__ = __ge__ = __bool__ = _not_comparable


class Paid(Branch):
    """`reward + position`."""

    __slots__ = ("_reward_",)

    def __repr__(self) -> str:
        return f"{self._reward_} + {position_of(self._key_)!r}"


class Handover(Paid):
    """`reward - position`: the other player moves there, and what they get, this one loses."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"{self._reward_} - {position_of(self._key_)!r}"


class Position(Branch):
    """A rule and its arguments, which read as on a named tuple. `rule` is the rule's name."""

    __slots__ = ()
    _reward_ = 0

    # Our own attributes come from here too, so that an argument of the same name wins.
    def __getattr__(self, name: str) -> Any:
        if name == "_key_" or name.startswith("__"):
            raise AttributeError(name)
        rule = self._key_[0]
        if name in rule.fields:
            return self._key_[1 + rule.fields.index(name)]
        match name:
            case "rule":
                return rule.name
            case "self" if rule.owner is not None:
                return rule.owner
            case "_fields":
                return rule.fields
            case "_asdict":
                return lambda: dict(zip(rule.fields, self, strict=True))
        raise AttributeError(
            f"{self!r} has no field {name!r}. Tell positions of different rules apart by `.rule`."
        )

    def __dir__(self) -> list[str]:
        return [*self._key_[0].fields, "rule"]

    def __len__(self) -> int:
        return len(self._key_) - 1

    def __iter__(self) -> Iterator[Any]:
        return iter(self._key_[1:])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, str):
            raise MisuseError("a position is no dict.", f"Write position.{index}.")
        return self._key_[1:][index]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Position):
            kinds = {type(self), type(other)}
            return self._key_ == other._key_ and kinds != {BeforeFirstTurn, WithinTurn}
        # `at == 3` is never true. Say so where its writer will have expected it to be.
        if isinstance(other, int | str | tuple) and plain(self._key_[1:]) in (other, (other,)):
            warnings.warn(
                f"A position equals no number, text or tuple. {field_hint(self)}", stacklevel=2
            )
        return False

    def __hash__(self) -> int:
        return hash(self._key_)

    def __reduce__(self) -> tuple[Any, ...]:
        return position_of, (self._key_, type(self))

    def __repr__(self) -> str:
        rule, *arguments = self._key_
        pairs = zip(rule.fields, arguments, strict=True)
        call = f"{rule.name}({', '.join(f'{name}={brief(x, 200)}' for name, x in pairs)})"
        # A method without arguments keeps its state in `self`.
        if not arguments and is_dataclass(rule.owner) and " object at 0x" not in brief(rule.owner):
            return f"{brief(rule.owner, 200)}.{call}"
        return call


class BeforeFirstTurn(Position):
    """A phase as play meets it before the first turn. It may come again within a turn.

    Entering the first turn does not advance the clock, so its two visits in turn 0 have different
    futures. They must be unequal, or no table by (t, position) could hold best play. The position
    that a rule's call names does not say which visit it means, and equals both.
    """

    __slots__ = ()


class WithinTurn(Position):
    """A phase as play meets it within a turn."""

    __slots__ = ()


def rule_of(position: Branch) -> Rule:
    rule: Rule = position._key_[0]
    return rule


def position_of(key: Key, kind: type[Position] = Position) -> Position:
    position = kind()
    position._key_ = key
    return position


def with_key(branch: B, key: Key) -> B:
    """The same kind of branch, with the same reward, to another position."""
    other = type(branch)()
    other._key_ = key
    if isinstance(other, Paid):
        other._reward_ = branch._reward_
    return other


def bare(branch: Branch) -> Position:
    """The position that it leads to."""
    return position_of(branch._key_)


def with_fields(position: Position, fields: Mapping[str, Any]) -> Position:
    """The same position, but for these arguments."""
    rule, *arguments = position._key_
    return with_key(position, (rule, *map(fields.get, rule.fields, arguments)))


def with_plain_numbers(branch: Any) -> Any:
    return with_key(branch, plain(branch._key_)) if isinstance(branch, Branch) else branch


def field_hint(branch: Branch) -> str:
    """For one who took a position for its argument."""
    fields = branch._key_[0].fields
    return f"To read a field, write position.{fields[0]}." if fields else ""


def _name_again(namer: Callable[..., Position], arguments: tuple[Any, ...]) -> Position:
    """Positions that release 1.0 pickled are loaded by this name."""
    call = inspect.signature(namer).bind_partial()
    call.arguments.update(zip(call.signature.parameters, arguments, strict=True))
    return namer(*call.args, **call.kwargs)


def turn(rule: Callable[P, Any]) -> Callable[P, Position]:
    """Mark a rule that begins a turn. Calling it then names a position instead of running it."""
    return namer_of(rule, is_turn=True, kind=Position)


def phase(rule: Callable[P, Any]) -> Callable[P, Position]:
    """Mark a rule within a turn. Calling it then names a position instead of running it."""
    return namer_of(rule, is_turn=False, kind=Position)
