"""The game space: every (open tiles, throw, move) that can arise, with its exact value."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, TypeAlias

from exactdp import Position, Solution
from exactdp.formats.tables import csv_text
from exactdp.games.shut_the_box import ShutTheBox, Tiles
from exactdp.support.numbers import decimal_text

# Open tiles and a throw. The throw is None where the number of dice is still to be chosen.
Place: TypeAlias = tuple[Tiles, int | None]


def place_of(position: Position) -> Place:
    return position.open_tiles, position.throw if position.rule == "shut" else None


@dataclass(frozen=True)
class Group:
    """The rival rows of one place. Where no move exists, its one row has the action None."""

    position: Position
    values: dict[Any, Any]  # By action, when best play follows.
    value: Fraction

    @cached_property
    def best(self) -> list[Any]:
        return [action for action, value in self.values.items() if value == self.value]


class Space:
    """The solved game, laid out by place, from the full box down."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self.problem = solution, solution.problem
        self.game: ShutTheBox = self.problem.start.self
        self.value = Fraction(solution.value)
        groups = {}
        for at in self.problem.positions():
            actions = solution.action_values(at)
            if actions or at.rule == "shut":
                value = Fraction(solution.value_at(at))
                groups[place_of(at)] = Group(at, actions or {None: value}, value)
        self.groups = {place: groups[place] for place in sorted(groups, key=in_order)}
        self.decisions = {p: group for p, group in self.groups.items() if len(group.values) > 1}
        self.rows = sum(len(group.values) for group in groups.values())

    def counts(self) -> dict[str, int]:
        """`merged_rows` counts as one the rival moves that all win at once."""
        interchangeable = sum(
            len(group.values) - 1
            for (tiles, throw), group in self.decisions.items()
            if throw and sum(tiles) - throw <= self.game.winning_sum
        )
        return {
            "positions": len({tiles for tiles, _ in self.groups}),
            "pairs": sum(throw is not None for _, throw in self.groups),
            "decisions": len(self.decisions),
            "rows": self.rows,
            "merged_rows": self.rows - interchangeable,
        }

    def tables(self) -> dict[str, str]:
        """Every row, and the row that best play takes at each place, as CSV."""
        header = ["open_tiles", "throw", "action", "value", "decimal"]
        every = []
        taken: dict[Place, list[object]] = {}
        for place, cells, is_optimal in self._rows():
            every.append([*cells, "yes" if is_optimal else "no"])
            if is_optimal:
                taken.setdefault(place, cells)
        return {
            "space": csv_text([*header, "optimal"], every),
            "strategy": csv_text(header, taken.values()),
        }

    def _rows(self) -> Iterator[tuple[Place, list[object], bool]]:
        name, decimal = cache(str), cache(decimal_text)
        for (tiles, throw), group in self.groups.items():
            for action, value in group.values.items():
                cells = [name(tiles), throw, action and name(action), value, decimal(value, 12)]
                yield (tiles, throw), cells, value == group.value


def in_order(place: Place) -> tuple[int, Tiles, int]:
    """Fuller boxes first, then by their tiles and by the throw."""
    tiles, throw = place
    return -len(tiles), tiles, throw or 0
