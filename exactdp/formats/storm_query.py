"""The property under which Storm computes the same total as exactdp.

Storm has two totals. `[C]` adds for ever, but takes no negative reward. `[F "end"]` takes any
reward, but gives infinity to every strategy that may miss the end.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from exactdp.support.numbers import Exact

END_STATE = 1


class Choice(NamedTuple):
    name: str
    reward: Exact
    outcomes: dict[int, Exact]


class Query(NamedTuple):
    formula: str | None
    is_negated: bool = False

    @property
    def caveat(self) -> str | None:
        if self.formula is None:
            return (
                "Storm has no property for this value: play can go on for ever, and rewards have "
                "both signs. Give the problem a horizon or a discount to check it there."
            )
        if self.is_negated:
            return "Storm needs the rewards negated here, so its result is minus the value."
        return None


def query_for(states: Sequence[list[Choice]], minimize: bool) -> Query:
    """The property for these states. Give no states if play is known to end."""

    def total(sign: int, path: str) -> Query:
        goal = "min" if minimize == (sign > 0) else "max"
        name = "" if sign > 0 else '{"negated"}'
        return Query(f"R{name}{goal}=? [{path}]", is_negated=sign < 0)

    endless = _endless(states, lambda choice: True)
    if not endless:
        return total(1, 'F "end"')
    for sign in (1, -1):
        if all(sign * choice.reward >= 0 for choices in states for choice in choices):
            return total(sign, "C")
    # Where never ending costs without bound, a least cost is right to count it as infinite.
    cost = 1 if minimize else -1
    never_gains = all(cost * choice.reward >= 0 for choice in endless)
    if never_gains and not _endless(states, lambda choice: choice.reward == 0):
        return total(cost, 'F "end"')
    return Query(None)


def _endless(states: Sequence[list[Choice]], allowed: Callable[[Choice], bool]) -> list[Choice]:
    """The allowed choices that let a player, making only such choices, avoid the end for ever."""
    left = [{i: c for i, c in enumerate(choices) if allowed(c)} for choices in states]
    leading_to = defaultdict(list)
    for state, choices in enumerate(left):
        for i, choice in choices.items():
            for target in choice.outcomes:
                leading_to[target].append((state, i))
    doomed = [END_STATE, *(state for state, choices in enumerate(left) if not choices)]
    while doomed:
        for state, i in leading_to.pop(doomed.pop(), ()):
            if left[state].pop(i, None) and not left[state]:
                doomed.append(state)
    return [choice for choices in left for choice in choices.values()]
