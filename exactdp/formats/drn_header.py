"""The header of a DRN file: its @keys, up to @model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from exactdp.support.errors import InputError
from exactdp.support.notices import listed, notify
from exactdp.support.numbers import brief

# DRN has no word for minimising, so our exports say what they mean in a comment.
EXPORT_MARK = "// exactdp: {} the expected total reward"
INDEX = r"([0-9]{1,18})"
CUT_OFF = "The file may be cut off: export it again."

_KEYS = ("type", "value_type", "parameters", "reward_models", "nr_states", "nr_choices", "model")
_AIMS = {EXPORT_MARK.format(aim): aim for aim in ("maximise", "minimise")}


@dataclass
class Header:
    values: dict[str, str] = field(default_factory=dict)
    aim: str | None = None  # "maximise" or "minimise", in a file that we exported.
    reward_line: str = ""  # With its spaces.
    lines: int = 0
    length: int = 0

    def reward_names(self, count: int) -> list[str]:
        """Storm writes a space after each name, and so after the empty one of an unnamed model."""
        spaced = self.reward_line.removesuffix(" ").split(" ")[:count]
        named = self.reward_line.split()
        fits = len(spaced) == count == len(named) + 1 and spaced.count("") == 1
        return spaced if fits else named

    def reward_column(self, names: list[str], wanted: str | None) -> int:
        if wanted is not None and wanted not in names:
            known = f"Choose from {listed(names)}." if names else "Leave the name out."
            raise InputError(f"there is no reward model named {brief(wanted)}.", known)
        if wanted is None and len(names) > 1 and self.aim is None:
            notify(
                f"Of the reward models {listed(names)}, the first was read. "
                "The option `rewards` names another."
            )
        return 0 if wanted is None else names.index(wanted)


def read_header(text: str) -> Header:
    header, key = Header(), ""
    for line in _lines(text, header):
        value = line.strip()
        header.aim = _AIMS.get(value, header.aim)
        if not value or value.startswith("//"):
            continue
        if value.startswith("@"):
            key, _, value = (part.strip() for part in value[1:].partition(":"))
            line = value
        try:
            _add(header.values, key, value, line.strip() or f"@{key}")
        except InputError as error:
            raise error.but(line=header.lines) from None
        if key == "reward_models":
            header.reward_line = line
        if key == "model":
            return header
    raise InputError("there is no line @model.", CUT_OFF)


def interval_model() -> InputError:
    return InputError(
        "this is an interval model, whose numbers are ranges, and so it has no one value.",
        "Export a model with one number for each probability and reward.",
    )


def _lines(text: str, header: Header) -> Iterator[str]:
    """The header keeps count of what has been read."""
    for header.lines, found in enumerate(re.finditer(r"(.*)\n?", text), 1):
        header.length = found.end()
        yield found[1]


def _add(values: dict[str, str], key: str, value: str, line: str) -> None:
    if key not in _KEYS or values.get(key):
        expected = ", ".join(f"@{key}" for key in _KEYS)
        raise InputError(f"{brief(line)} is not in a DRN header.", f"Use {expected}.")
    values[key] = value
    if key.endswith("type") and re.search(r"interval|^i(mdp|dtmc)$", value, re.IGNORECASE):
        raise interval_model()
    if key == "type" and value.upper() not in ("", "MDP", "DTMC"):
        raise InputError(
            f"a model of type {brief(value)} cannot be read.", "Export an MDP or a DTMC."
        )
    if key == "parameters" and value:
        raise InputError(f"the model has parameters, {brief(value)}.", "Give them values in Storm.")
    if key.startswith("nr_") and value and not re.fullmatch(INDEX, value):
        raise InputError(f"@{key} is {brief(value)}.", "Give a whole number.")
    if key == "model" and not (values.get("type") and values.get("nr_states")):
        raise InputError(
            "the header must give @type and @nr_states before @model.", "Add what is missing."
        )
