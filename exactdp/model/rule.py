"""A decorated function: what runs it, and the function of the same parameters that names it."""

import functools
import inspect
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from types import FunctionType, MethodType
from typing import Any, TypeVar

from exactdp.support.errors import MisuseError
from exactdp.support.numbers import brief

T = TypeVar("T")


class Rule(frozenset[Hashable]):
    """A decorated function, with its `self` if it is a method.

    It is the frozenset of the two because a frozenset remembers its hash: `self` is hashed once,
    not once for each position.
    """

    __slots__ = ("as_written", "fields", "function", "is_turn", "kind", "namer", "owner", "run")
    as_written: "Rule"  # The one that this was made from, if it is bound or the opponent's.
    kind: type  # Of its positions.
    namer: Callable[..., Any]
    function: Callable[..., Any]
    owner: object
    fields: tuple[str, ...]
    is_turn: bool
    run: Callable[..., Any]

    @property
    def name(self) -> str:
        return self.function.__name__

    def bound_to(self, owner: object) -> "Rule":
        try:
            rule = Rule((self.function, owner))
        except TypeError:  # An unhashable `self` is equal only to itself.
            rule = Rule((self.function, id(owner)))
        rule.function, rule.fields, rule.is_turn = self.function, self.fields, self.is_turn
        rule.owner, rule.run = owner, MethodType(self.run, owner)
        rule.namer, rule.as_written = MethodType(self.namer, owner), self
        return rule

    def for_opponent(self) -> "Rule":
        """The rule under another name, for the positions at which a fixed opponent moves."""
        rule = Rule((self, Opponents))
        rule.as_written, rule.function = self, Opponents(self.function)
        rule.fields, rule.is_turn = self.fields, self.is_turn
        rule.owner, rule.run, rule.namer = self.owner, self.run, self.namer
        return rule

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self.function, Opponents):
            return Rule.for_opponent, (self.as_written,)
        if self.owner is not None:
            return Rule.bound_to, (self.as_written, self.owner)
        return _rule_again, (self.function, self.is_turn, self.kind)

    def __deepcopy__(self, memo: object) -> "Rule":
        return self


@dataclass(frozen=True)
class Opponents:
    """Stands for a rule's function when the opponent plays it."""

    function: Callable[..., Any]

    def __post_init__(self) -> None:
        vars(self).update(__name__=f"their_{self.function.__name__}", __doc__=self.function.__doc__)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


def rule_behind(namer: Any) -> Rule | None:
    """The rule of a function or bound method that is marked @turn or @phase."""
    if not isinstance(namer, FunctionType | MethodType):
        return None
    rule: Rule | None = getattr(namer, "__globals__", {}).get("_unbound_")
    return rule.bound_to(namer.__self__) if rule and isinstance(namer, MethodType) else rule


# Naming positions is most of the cost of exploring. As in `dataclasses`, a function with the
# rule's own parameters is compiled, so that Python binds keywords and defaults at full speed.
_NAMER = """
def name{signature}:
    _rule_ = _latest_[0]
    {rebind}
    _position_ = _Position_()
    _position_._key_ = (_rule_, {fields})
    return _position_

def run({parameters}):
    return _unbound_.function({call})
"""
_RESERVED = ("_key_", "_reward_", "_rule_", "_latest_", "_position_", "_Position_", "_unbound_")
_REBIND = "if _rule_.owner is not self: _rule_ = _latest_[0] = _unbound_.bound_to(self)"


def namer_of(function: Callable[..., Any], is_turn: bool, kind: type[T]) -> Callable[..., T]:
    """The function that takes the rule's arguments, and returns a position of this `kind`."""
    parameters = _parameters(function)
    names = [p.name for p in parameters]
    is_method = names[:1] == ["self"]
    keywords = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
    rule = Rule((function,))
    rule.function, rule.owner, rule.is_turn, rule.kind = function, None, is_turn, kind
    rule.fields = tuple(names[is_method:])
    source = _NAMER.format(
        signature=inspect.Signature([inspect.Parameter(p.name, p.kind) for p in parameters]),
        rebind=_REBIND if is_method else "",
        fields=", ".join(rule.fields),
        parameters=", ".join(names),
        call=", ".join(f"{p.name}={p.name}" if p in keywords else p.name for p in parameters),
    )
    scope: dict[str, Any] = {"_latest_": [rule], "_unbound_": rule, "_Position_": kind}
    exec(source, scope)
    rule.run = scope["run"] if keywords else function
    defaults = [p for p in parameters if p.default is not p.empty]
    scope["name"].__defaults__ = tuple(p.default for p in defaults if p not in keywords)
    scope["name"].__kwdefaults__ = {p.name: p.default for p in defaults if p in keywords}
    rule.namer = functools.wraps(function)(scope["name"])
    # The rule's name now stands for the namer. This tells pickle where the function has gone.
    rule.namer.__qualname__ = function.__qualname__.removesuffix(".__wrapped__")
    if function.__globals__.get(function.__name__) is not function:
        function.__qualname__ = f"{rule.namer.__qualname__}.__wrapped__"
    return rule.namer


def _rule_again(function: Callable[..., Any], is_turn: bool, kind: type) -> Rule | None:
    return rule_behind(namer_of(function, is_turn, kind))


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    if not inspect.isfunction(function):
        raise MisuseError(
            f"@turn and @phase go directly above a `def`, and {brief(function)} is no function.",
            "A rule needs no cache: it runs once for each position.",
        )
    parameters = list(inspect.signature(function).parameters.values())
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters):
        raise MisuseError(
            f"the rule {function.__name__} takes *args or **kwargs, but each argument of a "
            "position needs a name.",
            "Pass a tuple instead.",
        )
    if ours := [p.name for p in parameters if p.name in _RESERVED]:
        raise MisuseError(
            f"the rule {function.__name__} has an argument {ours[0]}, a name of exactdp's own.",
            "Leave out one of the underscores at its ends.",
        )
    return parameters
