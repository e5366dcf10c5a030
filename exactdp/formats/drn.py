"""Reading Storm's explicit format, DRN: a header of @keys, then states, actions and outcomes.

    @type: MDP
    @reward_models
    points
    @nr_states
    2
    @model
    state 0 [0] init
        action throw [1]
            0 : 1/6
            1 : 5/6

A file of a million lines has few that differ in more than the number of a state. So NumPy takes
those numbers out, and each of the lines that remain is parsed once.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactdp.formats.columns import Column, column
from exactdp.formats.drn_header import CUT_OFF, INDEX, Header, interval_model, read_header
from exactdp.formats.moves import Moves, checked_moves
from exactdp.formats.text import read_bytes, text_of
from exactdp.model.arrays import Indices, Mask
from exactdp.support import floats
from exactdp.support.errors import InputError
from exactdp.support.notices import listed
from exactdp.support.numbers import Exact, brief

_STATE = re.compile(rf'state\s+{INDEX}\b\s*+(?:\[([^\]]*)\])?((?:"[^"]*"|[^\[\]"])*+)')
_ACTION = re.compile(r"action\s+([^\s\[]+)\s*(?:\[([^\]]*)\])?")
_OUTCOME = re.compile(rf"{INDEX}\s*:(.*)")
_LABEL = re.compile(r'"([^"]*)"|(\S+)')
_RANGE = re.compile(r":\s*\[|\[\s*\[")
_ORDER = (
    "After `state 0 [reward] labels` come its actions, `action name [reward]`, each with its "
    "outcomes, `state : probability`."
)
_STORM_DIGITS = 10  # Of a double, as Storm prints it.
_INDENT, _INDEX_DIGITS = 16, 18

# Kinds of line.
_BLANK, _STATES, _ACTIONS, _OUTCOMES = range(4)


@dataclass
class Drn:
    moves: Moves
    labels: Column[tuple[str, ...]]  # Of each state.
    has_rewards: bool
    aim: str | None

    @cached_property
    def label_names(self) -> list[str]:
        return [*dict.fromkeys(label for labels in self.labels.table for label in labels)]

    def marked(self, label: str) -> Mask:
        """The states that have this label."""
        if label not in self.label_names:
            known = f"Choose from {listed(self.label_names)}." if self.label_names else "Add it."
            raise InputError(f"no state has the label {brief(label)}.", known)
        return self.labels.array(lambda labels: label in labels, bool)


class _Line(NamedTuple):
    kind: int
    state: int = 0
    numbers: tuple[str, ...] = ()  # The probability, or the rewards.
    words: tuple[str, ...] = ()  # The labels, or the action's name.


class _Lines(NamedTuple):
    """The lines of one kind."""

    parsed: Column[_Line]
    state: Indices
    number: Indices  # In the file.

    def take(self, which: Mask) -> "_Lines":
        return _Lines(self.parsed.take(which), self.state[which], self.number[which])

    def blame(self, i: int, error: InputError) -> InputError:
        return error.but(line=self.number.item(i))

    def refuse(self, faulty: Mask, cause: str, remedy: str) -> None:
        """The cause may name the first faulty line's `{state}`, and its place `{i}`."""
        if faulty.any():
            i = int(faulty.argmax())
            raise self.blame(i, InputError(cause.format(state=self.state[i], i=i), remedy))


def read_drn(
    path: Path, rewards: str | None, fractions: floats.Fractions, reads_rewards: bool
) -> Drn:
    """Read an MDP or DTMC, with the reward model of this name or else the first."""
    text = text_of(path, read_bytes(path)).replace("\r\n", "\n").replace("\r", "\n")
    header = read_header(text)
    lines = _read_lines(text[header.length :].encode(), header.lines + 1)
    kind = lines.parsed.array(lambda line: line.kind, np.int8)
    states, actions, outcomes = (lines.take(kind == k) for k in (_STATES, _ACTIONS, _OUTCOMES))
    _check_order(header, lines, kind, states, len(actions.number))
    state = np.searchsorted(states.number, actions.number) - 1
    first = np.append(np.searchsorted(outcomes.number, actions.number), len(outcomes.number))

    digits = _STORM_DIGITS if _holds_doubles(header, lines) else 0
    probability = outcomes.parsed.map(
        lambda line: floats.typed(line.numbers[0], probability=True, printed_to=digits),
        outcomes.blame,
    )
    brackets = (line.numbers for line in lines.parsed.table if line.kind != _OUTCOMES)
    count = len(next(filter(None, brackets), ()))
    names = header.reward_names(count)
    chosen = header.reward_column(names, rewards) if reads_rewards else None

    def reward_of(line: _Line) -> Exact:
        if len(line.numbers) not in (0, len(names) or 1):
            shown = brief(f"[{', '.join(line.numbers)}]")
            raise InputError(f"{shown} does not fit @reward_models.", "Give one number for each.")
        if chosen is None or not line.numbers:
            return 0
        return fractions.value(floats.typed(line.numbers[chosen], printed_to=digits))

    of_states, of_actions = (part.parsed.map(reward_of, part.blame) for part in (states, actions))
    reward = of_states.take(state).paired(of_actions).map(sum)
    moves = checked_moves(
        range(len(states.number)),
        state,
        _action_names(actions.parsed, state),
        first,
        outcomes.state,
        probability,
        Column(reward.table, reward.codes.repeat(np.diff(first))),
        fractions,
        actions.blame,
    )
    return Drn(moves, states.parsed.map(lambda line: line.words), count > 0, header.aim)


def _read_lines(body: bytes, first_line: int) -> _Lines:
    """All but blank lines and comments."""
    data = np.frombuffer(bytearray(body + b"\n" * 8), dtype=np.uint8)
    at = np.append(0, np.flatnonzero(data[: len(body)] == ord("\n")) + 1)
    indented = np.arange(len(at))
    for _ in range(_INDENT):
        letter = data[at[indented]]
        indented = indented[(letter == ord("\t")) | (letter == ord(" "))]
        at[indented] += 1
    is_read = (data[at] != ord("/")) | (data[at + 1] != ord("/"))
    at = at[is_read]
    is_state = data[at] == ord("s")
    at[is_state] += len("state ") * (data[at[is_state] + len("state")] == ord(" "))
    state = _take_numbers(data, at)
    number = first_line + np.flatnonzero(is_read)

    def blame(i: int, error: InputError) -> InputError:
        try:  # Again, for a message that shows the line as it was.
            _parse(body.split(b"\n")[number[i] - first_line])
        except InputError as same:
            error = same
        return error.but(line=number.item(i))

    texts = [*compress(data.tobytes().split(b"\n"), is_read.tolist())]
    parsed = column(texts).map(_parse, blame)
    # On a line with an unusual layout, the number is still there.
    state += parsed.array(lambda line: line.state, np.int64)
    return _Lines(parsed, state, number).take(parsed.array(lambda x: x.kind != _BLANK, bool))


def _take_numbers(data: NDArray[np.uint8], at: Indices) -> Indices:
    """The whole numbers that begin at these places, or 0. Their digits are replaced by zeros."""
    numbers, going = np.zeros(len(at), dtype=np.int64), np.arange(len(at))
    for _ in range(_INDEX_DIGITS):
        digit = data[at] - np.uint8(ord("0"))
        going, at, digit = going[digit < 10], at[digit < 10], digit[digit < 10]
        numbers[going] = 10 * numbers[going] + digit
        data[at] = ord("0")
        at += 1
    return numbers


def _parse(text: bytes) -> _Line:
    def rewards(bracket: str | None) -> tuple[str, ...]:
        return () if bracket is None else tuple(map(str.strip, bracket.split(",")))

    line = text.decode().strip()
    if not line or line.startswith("//"):
        return _Line(_BLANK)
    if (outcome := _OUTCOME.fullmatch(line)) and "[" not in line:
        return _Line(_OUTCOMES, int(outcome[1]), (outcome[2].strip(),))
    if action := _ACTION.fullmatch(line):
        return _Line(_ACTIONS, 0, rewards(action[2]), (action[1],))
    if state := _STATE.fullmatch(line):
        labels = tuple(quoted or bare for quoted, bare in _LABEL.findall(state[3]))
        return _Line(_STATES, int(state[1]), rewards(state[2]), labels)
    raise (
        interval_model()
        if _RANGE.search(line)
        else InputError(f"cannot read {brief(line)}.", _ORDER)
    )


def _check_order(header: Header, lines: _Lines, kind: Indices, states: _Lines, moves: int) -> None:
    size, found = int(header.values["nr_states"]), len(states.number)
    lines.refuse(np.diff(kind, prepend=_BLANK) > 1, "this line is out of place.", _ORDER)
    lines.refuse(
        (lines.state >= size) & (kind != _ACTIONS),
        "state {state} is out of range.",
        "Correct it, or @nr_states.",
    )
    states.refuse(
        states.state != np.arange(found), "state {i} must come next.", "Number them in order."
    )
    last = lines.number.item(-1) if len(kind) else header.lines
    if found < size or not found:
        raise InputError(f"there are {found} states of {size}.", CUT_OFF).but(line=last)
    if int(choices := header.values.get("nr_choices") or moves) != moves:
        cause = f"there are {moves} actions, but @nr_choices is {choices}."
        raise InputError(cause, CUT_OFF).but(line=last)
    is_idle = (kind == _STATES) & (np.append(kind[1:], _BLANK) != _ACTIONS)
    lines.refuse(is_idle, "state {state} has no action.", CUT_OFF)


def _holds_doubles(header: Header, lines: _Lines) -> bool:
    """Older versions of Storm do not say. A file of exact numbers then shows by its fractions."""
    if stated := header.values.get("value_type"):
        return stated.lower() == "double"
    return not any("/" in number for line in lines.parsed.table for number in line.numbers)


def _action_names(actions: Column[_Line], state: Indices) -> Column[Hashable]:
    """Storm's names need not differ within a state, and ours must."""

    def label(item: tuple[str, int]) -> Hashable:
        name, (place, is_shared) = item[0], divmod(item[1], 2)
        if name in ("__NOLABEL__", str(place)):
            return place
        return f"{name} {place}" if is_shared else name

    names = actions.map(lambda line: line.words[0]).distinct(str)
    pair = state * len(names.table) + names.codes
    _, same, counts = np.unique(pair, return_inverse=True, return_counts=True)
    place = np.arange(len(state)) - np.searchsorted(state, state)
    return names.paired(column(2 * place + (counts[same] > 1))).map(label)
