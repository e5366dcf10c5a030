"""A model as a table, with one row for each outcome of each action."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

from exactdp.formats import cells
from exactdp.formats.moves import Moves, Transition, moves_of_table
from exactdp.formats.tables import Row, read_table
from exactdp.support import floats
from exactdp.support.errors import InputError
from exactdp.support.notices import listed, notify
from exactdp.support.numbers import brief

COLUMNS = ("state", "action", "next_state", "probability", "reward")
# Letter case, spaces, `_` and `-` do not count.
_HEADINGS = {
    "state": "from_state state_from id_state_from from source source_state src origin s "
    "current_state state_id",
    "action": "id_action action_id action_name a act decision choice control move",
    "next_state": "to_state state_to id_state_to to target target_state destination dest dst "
    "destination_state next state_next next_state_id new_state successor s' s\u2019 state' s_prime "
    "sp s_next next_s",
    "probability": "prob p pr proba probabilities chance transition_probability transition_prob",
    "reward": "r rewards payoff immediate_reward",
    "done": "is_done terminated terminal is_terminal",
}
_TRUE = ("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero")
_FALSE = ("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "")
_DAY_NUMBERS = range(36_526, 73_051)  # How a spreadsheet stores the dates from 2000 to 2099.


def read_csv_model(path: Path, minimize: bool, fractions: floats.Fractions) -> Moves:
    """The first state is that of the first row."""
    rows = _rows(path, minimize)
    # After the end of the game, there need be no next state.
    names = (_name(row, "next_state") for row in rows if row["next_state"] or not _is_done(row))
    state_of = _kind_of_names("states", [*names, *(_name(row, "state") for row in rows)])
    action_of = _kind_of_names("actions", [_name(row, "action") for row in rows])
    grouped: dict[Hashable, dict[Hashable, list[Row]]] = {}
    for row in rows:
        actions = grouped.setdefault(state_of(row["state"]), {})
        actions.setdefault(action_of(row["action"]), []).append(row)
    named = [state_of(row["next_state"]) for row in rows if row["next_state"]]
    table = {
        state: {action: [_outcome(row, state_of) for row in law] for action, law in laws.items()}
        for state, laws in grouped.items()
    }
    table |= {state: {} for state in named if state not in grouped}

    def blame(move: int, error: InputError) -> InputError:
        lines = [row.line for row in [x for laws in grouped.values() for x in laws.values()][move]]
        where = f" They are on lines {listed(lines)}." * (len(lines) > 1)
        return error.but(remedy=error.remedy + where, file=path, line=lines[0])

    moves = moves_of_table(table, fractions, blame)
    entered = set(moves.next_state.tolist())
    if unlisted := [moves.states[i] for i in range(len(grouped), len(table)) if i in entered]:
        notify(f"States with no rows of their own end the game: {listed(unlisted, 20)}.")
    return moves


def _rows(path: Path, minimize: bool) -> list[Row]:
    aliases = {column: headings.split() for column, headings in _HEADINGS.items()}
    aliases["reward"] += ["cost", "costs"] * minimize
    try:
        table = read_table(path, COLUMNS, ["done"], aliases)
    except InputError as error:
        if minimize or not re.search(r"named reward in .*cost", error.cause, re.IGNORECASE):
            raise
        raise error.but(remedy="To read a column of costs, give the option `minimize`.") from None
    if unread := [name for name in table.other_columns if not name.startswith("Unnamed:")]:
        notify(f"Columns that are not read: {listed(unread)}.")
    return table.rows


def _outcome(row: Row, state_of: Callable[[str], Hashable]) -> Transition:
    next_state = None if _is_done(row) else state_of(row["next_state"])
    return Transition(next_state, _probability(row), _number(row, "reward"))


def _is_done(row: Row) -> bool:
    if (truth := row["done"].lower()) not in _TRUE + _FALSE:
        raise row.error(
            f"{brief(row['done'])} does not say whether the game is done.",
            "Write True or False, or rename the column if it means something else.",
        )
    return truth in _TRUE


def _name(row: Row, column: str) -> str:
    name = row.filled(column)
    if "\n" in name or "\r" in name:
        raise row.error(
            f"the {column} {brief(name)} runs over lines.", 'Look for a stray quote (").'
        )
    return name


def _kind_of_names(kind: str, given: list[str]) -> Callable[[str], Hashable]:
    """Names that are all whole numbers become ints, so that they sort and compare as numbers."""
    names = dict.fromkeys(given)
    _notify_of_twins(kind, names)  # First, as a twin may be the cause of an error.
    return int if all(map(cells.WHOLE_NUMBER.fullmatch, names)) else str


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
