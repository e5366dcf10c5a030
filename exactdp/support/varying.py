"""The number that `piecewise` hands to a model in place of its parameter."""

from abc import abstractmethod
from collections.abc import Callable
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

# While a model runs with such a number: what `explore` shows each branch to.
VETTING: ContextVar[Callable[[Any], Any] | None] = ContextVar("VETTING", default=None)


class Varying(Fraction):
    """A number that depends on a parameter, and stands for all its values in a range.

    Whatever is asked of it is answered for the whole range, or refused with a ModelError. It has
    no numerator, so it cannot pass for one number.
    """

    __slots__ = ()

    @abstractmethod
    def check_range(self, what: str, most: int | None = None) -> None:
        """Refuse it unless it stays from 0 to `most`."""
