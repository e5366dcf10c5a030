"""What a rule may return: a branch, a choice between branches, or a lottery over them."""

from collections.abc import Callable, Hashable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias, TypeVar

from exactdp.model.law import odds_of
from exactdp.model.position import Branch
from exactdp.support.errors import MisuseError, ModelError
from exactdp.support.numbers import brief

T = TypeVar("T", bound=Hashable)
Next: TypeAlias = Branch | int | Fraction | Decimal


class Fork:
    """A step with several branches. Only a rule's own result can be one."""

    __slots__ = ()

    def _not_a_number(self, other: object) -> NoReturn:
        raise MisuseError(
            "choose(...) or chance(...) is used as a number.",
            "Add a reward to each branch, or move the fork to a rule of its own. If it is in one "
            "already, that function lacks its @turn or @phase.",
        )

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _not_a_number
    __lt__ = __le__ = __gt__ = __ge__ = _not_a_number


class Choice(Fork):
    __slots__ = ("options",)
    options: Mapping[Any, "Step"]


class Chance(Fork):
    __slots__ = ("odds", "outcomes", "then")
    outcomes: tuple[Hashable, ...]
    odds: tuple[int, ...]
    then: Callable[[Any], "Step"]


Step: TypeAlias = Next | Choice | Chance


def choose(options: Mapping[T, Step]) -> Choice:
    """The player picks an action; each maps to a position, `reward + position` or a payoff."""
    if type(options) is not dict and not isinstance(options, Mapping):
        raise MisuseError(
            f"choose needs a name for each action, not {brief(options)}.",
            "Write choose({action: branch, ...}).",
        )
    if not options:
        raise ModelError(
            "the choice is empty.", "Where nothing can be done, return a number to end the game."
        )
    step = Choice()
    step.options = options
    return step


def chance(law: Mapping[T, Any], then: Callable[[T], Step]) -> Chance:
    """An outcome is drawn from `law`, and play goes on with `then(outcome)`."""
    if not callable(then):
        raise MisuseError(
            f"chance needs a function of the outcome, not {brief(then)}.",
            "Write chance(law, lambda outcome: ...).",
        )
    step = Chance()
    step.outcomes, step.odds = odds_of(law)
    step.then = then
    return step
