"""Models in data files."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

from exactdp.formats.csv_model import read_csv_model
from exactdp.formats.drn import Drn, read_drn
from exactdp.formats.explicit import ImportedProblem
from exactdp.formats.notices import listed, notify
from exactdp.support.errors import InputError
from exactdp.support.numbers import Exact

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".drn")


def read_model(
    path: str | Path,
    *,
    start: Any = None,
    turns: int | None = None,
    discount: Exact = 1,
    minimize: bool = False,
    rewards: str | None = None,
    max_positions: int | None = None,
) -> ImportedProblem:
    """The Problem in a table (.csv, .tsv or .txt) or in a file from Storm (.drn).

    `start` is a state, or a mapping from states to probabilities. By default it is the state of a
    table's first row, or DRN's `init`. `rewards` names one of a DRN file's reward models.
    """
    path = Path(path)
    first: Hashable
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot read {path} as a model.", "Save it as a .csv or a .drn file.")
    if path.suffix.lower() == ".drn":
        drn = read_drn(path, rewards)
        model, first = drn.model, _only_start(path, drn) if start is None else None
        if drn.goal:
            _notify_of_export(drn.goal, overruled=turns is not None or discount != 1)
        minimize = minimize or drn.goal == "minimise"
    elif rewards is not None:
        raise InputError(
            "Only a .drn file has reward models to choose from.", "Leave `rewards` out."
        )
    else:
        model, first = read_csv_model(path)
    return model.problem(
        first if start is None else start,
        turns=turns,
        discount=discount,
        minimize=minimize,
        max_positions=max_positions,
    )


def _only_start(path: Path, drn: Drn) -> int:
    if len(drn.starts) != 1:
        which = f"the states {listed(drn.starts)} are" if drn.starts else "no state is"
        raise InputError(f"In {path}, {which} marked `init`.", "Name one with the option `start`.")
    return drn.starts[0]


def _notify_of_export(goal: str, overruled: bool) -> None:
    if overruled:
        notify(
            "exactdp exported this file with its horizon and discount built in, and its steps are "
            "not the game's turns. Give neither option to get the value of the game."
        )
    if goal == "minimise":
        notify("The total is minimised, as the file's comments ask.")
