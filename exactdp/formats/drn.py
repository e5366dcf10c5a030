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
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from exactdp.formats import floats
from exactdp.formats.explicit import Builder, Transition
from exactdp.formats.notices import listed, notify
from exactdp.formats.text import blaming, error_at, lines_of, read_bytes, text_of
from exactdp.support.errors import InputError
from exactdp.support.numbers import brief

# DRN has no word for minimising, so our exports say what they mean in a comment.
EXPORT_MARK = "// exactdp: {} the expected total reward"

_KEYS = ("type", "value_type", "parameters", "reward_models", "nr_states", "nr_choices", "model")
_INDEX = r"([0-9]{1,18})"
_STATE = re.compile(rf'state\s+{_INDEX}\b\s*+(?:\[([^\]]*)\])?((?:"[^"]*"|[^\[\]"])*+)')
_ACTION = re.compile(r"action\s+([^\s\[]+)\s*(?:\[([^\]]*)\])?")
_OUTCOME = re.compile(rf"{_INDEX}\s*:(.*)")
_CUT_OFF = "The file may be cut off: export it again."


class Drn(NamedTuple):
    model: Builder
    starts: list[int]
    goal: str | None  # "maximise" or "minimise", in a file that we exported.


@dataclass
class _Action:
    line: int
    name: str
    reward: floats.Number
    outcomes: list[tuple[int, floats.Number]] = field(default_factory=list)


@dataclass
class _State:
    line: int
    reward: floats.Number
    is_start: bool
    actions: list[_Action] = field(default_factory=list)


def read_drn(path: Path, rewards: str | None) -> Drn:
    """Read an MDP or DTMC, with the reward model of this name or else the first."""
    stripped = [line.strip() for line in lines_of(text_of(path, read_bytes(path)))]
    lines = ((n, line) for n, line in enumerate(stripped, 1) if line and not line.startswith("//"))
    header = _header(path, lines)
    goal = next((g for g in ("maximise", "minimise") if EXPORT_MARK.format(g) in stripped), None)
    names = header.get("reward_models", "").split()
    body = _Body(int(header["nr_states"]), len(names), _column(path, names, rewards, goal))
    for number, line in lines:
        with blaming(path, number):
            body.read(number, line)
    with blaming(path, len(stripped)):
        body.check_complete(header.get("nr_choices"))
    model = Builder()
    for number, state in enumerate(body.states):
        _add(model, path, number, state)
    return Drn(model, [number for number, state in enumerate(body.states) if state.is_start], goal)


def _header(path: Path, lines: Iterator[tuple[int, str]]) -> dict[str, str]:
    """Consume the lines up to @model."""
    header: dict[str, str] = {}
    key = ""
    for number, line in lines:
        value = line
        if line.startswith("@"):
            key, _, value = line[1:].partition(":")
            key = key.strip()
        if key not in _KEYS or header.get(key):
            expected = ", ".join(f"@{key}" for key in _KEYS)
            raise error_at(
                path, number, f"{brief(line)} is not in a DRN header.", f"Use {expected}."
            )
        header[key] = value.strip()
        with blaming(path, number):
            _check_header(key, header)
        if key == "model":
            return header
    raise InputError(f"{path} has no line @model.", _CUT_OFF)


def _check_header(key: str, header: dict[str, str]) -> None:
    value = header[key]
    if key == "type" and value.upper() not in ("", "MDP", "DTMC"):
        raise InputError(
            f"a model of type {brief(value)} cannot be read.", "Export an MDP or a DTMC."
        )
    if key == "parameters" and value:
        raise InputError(f"the model has parameters, {brief(value)}.", "Give them values in Storm.")
    if key.startswith("nr_") and value and not re.fullmatch(_INDEX, value):
        raise InputError(f"@{key} is {brief(value)}.", "Give a whole number.")
    if key == "model" and not (header.get("type") and header.get("nr_states")):
        raise InputError("the header must give @type and @nr_states before @model.")


def _column(path: Path, names: list[str], wanted: str | None, goal: str | None) -> int:
    if wanted is not None and wanted not in names:
        known = f"Choose from {listed(names)}." if names else "Leave the name out."
        raise InputError(f"{path} has no reward model named {brief(wanted)}.", known)
    if wanted is None and len(names) > 1 and goal is None:
        notify(
            f"Of the reward models {listed(names)}, the first was read. "
            "The option `rewards` names another."
        )
    return 0 if wanted is None else names.index(wanted)


@dataclass
class _Body:
    """The lines after @model."""

    size: int
    reward_models: int
    column: int
    states: list[_State] = field(default_factory=list)
    has_rewards: bool = False

    def read(self, number: int, line: str) -> None:
        actions = self.states[-1].actions if self.states else None
        if (outcome := _OUTCOME.fullmatch(line)) and actions:
            probability = floats.typed(outcome[2].strip(), probability=True)
            actions[-1].outcomes.append((self._index(outcome[1]), probability))
        elif (action := _ACTION.fullmatch(line)) and actions is not None:
            actions.append(_Action(number, action[1], self._reward(action[2])))
        elif state := _STATE.fullmatch(line):
            if self._index(state[1]) != len(self.states):
                raise InputError(
                    f"state {len(self.states)} must come next.", "Number them in order."
                )
            labels = re.findall(r'"[^"]*"|\S+', state[3])
            self.states.append(_State(number, self._reward(state[2]), "init" in labels))
        else:
            raise InputError(
                f"cannot read {brief(line)} here.",
                "After `state 0 [reward] labels` come its actions, `action name [reward]`, each "
                "with its outcomes, `state : probability`.",
            )

    def check_complete(self, choices: str | None) -> None:
        found = sum(len(state.actions) for state in self.states)
        if len(self.states) < self.size:
            raise InputError(f"there are {len(self.states)} states of {self.size}.", _CUT_OFF)
        if choices and int(choices) != found:
            raise InputError(f"there are {found} actions, but @nr_choices is {choices}.", _CUT_OFF)
        if not self.has_rewards:
            notify("The file has no rewards, so every strategy is worth 0. Labels are not read.")

    def _index(self, text: str) -> int:
        if int(text) >= self.size:
            raise InputError(f"state {text} is out of range.", "Correct it, or @nr_states.")
        return int(text)

    def _reward(self, text: str | None) -> floats.Number:
        if text is None:
            return 0
        self.has_rewards = True
        rewards = text.split(",")
        if len(rewards) != max(self.reward_models, 1):
            raise InputError(
                f"{brief(f'[{text}]')} does not fit @reward_models.", "Give one number for each."
            )
        return floats.typed(rewards[self.column].strip())


def _add(model: Builder, path: Path, number: int, state: _State) -> None:
    if not state.actions:
        raise error_at(path, state.line, f"state {number} has no action.", _CUT_OFF)
    # Storm's names need not differ within a state, and ours must.
    counts = Counter(action.name for action in state.actions)
    for i, action in enumerate(state.actions):
        name = f"{action.name} {i}" if counts[action.name] > 1 else action.name
        reward = model.fractions.reward(state.reward) + model.fractions.reward(action.reward)
        transitions = [Transition(to, probability, reward) for to, probability in action.outcomes]
        label = i if action.name in ("__NOLABEL__", str(i)) else name
        model.add(number, label, transitions, f"{path}, line {action.line}: ")
    # DRN cannot end play: it writes an ending as a loop that pays nothing.
    if all(law == {(number, 0): 1} for law in model.rules.moves[number].values()):
        model.rules.moves[number].clear()
