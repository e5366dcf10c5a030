"""A model as a CSV file, with one row for each outcome of each action."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

from exactdp.formats import cells, floats
from exactdp.formats.explicit import Builder, Transition
from exactdp.formats.notices import listed, notify
from exactdp.formats.tables import Row, read_table
from exactdp.support.numbers import brief

COLUMNS = ("state", "action", "next_state", "probability", "reward")
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_DAY_NUMBERS = range(36_526, 73_051)  # How a spreadsheet stores the dates from 2000 to 2099.


def read_csv_model(path: Path) -> tuple[Builder, Hashable]:
    """The model, and the state of its first row."""
    rows = read_table(path, COLUMNS).rows
    state_of = _kind_of_names(rows, "state", "next_state")
    action_of = _kind_of_names(rows, "action")
    moves: dict[tuple[Hashable, Hashable], list[Row]] = defaultdict(list)
    for row in rows:
        moves[state_of(row["state"]), action_of(row["action"])].append(row)
    model = Builder()
    for (state, action), its_rows in moves.items():
        transitions = [
            Transition(state_of(row["next_state"]), _probability(row), _number(row, "reward"))
            for row in its_rows
        ]
        lines = f"line{'s' * (len(its_rows) > 1)} {listed([row.line for row in its_rows])}"
        model.add(state, action, transitions, f"{path}, {lines}: ")
    if endings := [state for state, actions in model.rules.moves.items() if not actions]:
        notify(f"States with no rows of their own end the game: {listed(endings, 20)}.")
    return model, state_of(rows[0]["state"])


def _name(row: Row, column: str) -> str:
    name = row.filled(column)
    if "\n" in name or "\r" in name:
        raise row.error(
            f"the {column} {brief(name)} runs over lines.", 'Look for a stray quote (").'
        )
    return name


def _kind_of_names(rows: list[Row], *columns: str) -> Callable[[str], Hashable]:
    """Names that are all whole numbers become ints, so that they sort and compare as numbers."""
    names = dict.fromkeys(_name(row, column) for row in rows for column in columns)
    _notify_of_twins(f"{columns[0]}s", names)  # First, as a twin may be the cause of an error.
    return int if all(map(_WHOLE_NUMBER.fullmatch, names)) else str


def _number(row: Row, column: str) -> floats.Number:
    numeral = row.numeral(column)
    with row.blaming(column):
        return floats.typed(numeral, probability=column == "probability")


def _probability(row: Row) -> floats.Number:
    number = _number(row, "probability")
    if isinstance(number, floats.Rounded) or 0 <= number <= 1:
        return number
    cell = brief(row["probability"])
    if _DAY_NUMBERS.start <= number < _DAY_NUMBERS.stop:
        raise row.error(
            f"the probability {cell} looks like a date's number: {cells.WHY_A_DATE}",
            cells.INSTEAD_OF_A_DATE,
        )
    raise row.error(
        f"the probability {cell} is not from 0 to 1.", "Write it like 1/4, 0.25 or 25%."
    )


def _notify_of_twins(kind: str, names: Iterable[str]) -> None:
    """`Old` beside `old` may be a slip, but `Aa` beside `aa` may be meant."""
    alike = defaultdict(list)
    for name in names:
        alike[re.sub(r"\.0*$", "", unicodedata.normalize("NFKC", name)).casefold()].append(name)
    if twins := [name for group in alike.values() if len(group) > 1 for name in group]:
        notify(f"These {kind} are spelt almost alike, and count as different: {listed(twins)}.")
