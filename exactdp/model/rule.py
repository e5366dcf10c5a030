"""A decorated function: what runs it, and the function of the same parameters that names it."""

import functools
import inspect
from collections.abc import Callable, Hashable
from types import MethodType
from typing import Any, TypeVar

from exactdp.support.errors import MisuseError
from exactdp.support.numbers import brief

T = TypeVar("T")


class Rule(frozenset[Hashable]):
    """A decorated function, with its `self` if it is a method.

    It is the frozenset of the two because a frozenset remembers its hash: `self` is hashed once,
    not once for each position.
    """

    __slots__ = ("fields", "function", "is_turn", "namer", "owner", "run")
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
        rule.namer = MethodType(self.namer, owner)
        return rule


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
_REBIND = "if _rule_.owner is not self: _rule_ = _latest_[0] = _unbound_.bound_to(self)"


def namer_of(function: Callable[..., Any], is_turn: bool, kind: type[T]) -> Callable[..., T]:
    """The function that takes the rule's arguments, and returns a position of this `kind`."""
    parameters = _parameters(function)
    names = [p.name for p in parameters]
    is_method = names[:1] == ["self"]
    keywords = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
    rule = Rule((function,))
    rule.function, rule.owner, rule.is_turn = function, None, is_turn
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
    return rule.namer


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
    return parameters
