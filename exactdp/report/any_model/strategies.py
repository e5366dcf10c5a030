"""How to show each decision: in words, as a table, as maps, or failing those in a summary."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from exactdp.analysis.bands import Band, Key, bands, essentials, is_numeric
from exactdp.analysis.decisions import Decision, decisions
from exactdp.analysis.strategy_tables import Table, strategy_table
from exactdp.analysis.wording import Clauses, Threshold, as_amounts, in_words
from exactdp.exact.solution import Solution, evaluate
from exactdp.model.fields import Fields
from exactdp.model.position import Position, rule_of
from exactdp.support.errors import ModelError

MOST_ROWS = 45  # A thin table is folded, and may have three times as many.
MOST_NAMES = 300  # Values that are no numbers must be listed one by one.
MOST_PANELS = 4
MOST_KINDS = 8
MOST_MAP_CELLS = 60_000
_FEW_ROWS = 12
_EXAMPLES = 12

Actions = tuple[Hashable, ...]


@dataclass(frozen=True)
class Map:
    """Best actions by two fields. With no `y`, the vertical axis is the action itself."""

    x: str
    y: str | None
    cells: Mapping[Key, Actions]
    where: Sequence[Band]  # The part of a third field that this panel shows.


@dataclass(frozen=True)
class Shown:
    decision: Decision
    words: Clauses | Threshold | None
    table: Table[Actions] | None
    maps: list[Map]
    choices: int
    ties: int
    tally: list[tuple[Hashable, int]]  # The actions that are best most often, and how often.
    examples: list[tuple[Key, Actions]]  # The choices nearest the start.


def strategies(solution: Solution) -> list[Shown]:
    every = decisions(solution)
    shown = []
    for decision, words in zip(every, _proven_words(solution, every), strict=True):
        choices = decision.choices
        table, maps = _table_and_maps(decision)
        tally = Counter(action for actions in choices.values() for action in actions)
        shown.append(
            Shown(
                decision,
                words,
                table,
                maps,
                choices=len(choices),
                ties=sum(len(actions) > 1 for actions in choices.values()),
                tally=tally.most_common(MOST_KINDS),
                examples=list(islice(choices.items(), _EXAMPLES)),
            )
        )
    return shown


def _proven_words(solution: Solution, every: list[Decision]) -> list[Clauses | Threshold | None]:
    """Words for each decision, kept only if playing by all of them attains the value.

    Words pick a best action everywhere, yet tied actions may circle for ever without winning.
    Then they are sought again, among the actions that the solver's own strategy plays.
    """
    words = [in_words(decision.choices, decision.fields) for decision in every]
    if not any(words) or _attains(solution, every, words):
        return words
    words = [in_words(d.choices, d.fields) for d in decisions(solution, only_played=True)]
    return words if _attains(solution, every, words) else [None] * len(every)


def _attains(
    solution: Solution, every: list[Decision], words: list[Clauses | Threshold | None]
) -> bool:
    fields, timed = Fields(solution.problem.graph), solution.problem.turns is not None
    stated = {d.function: (d.fields, rule) for d, rule in zip(every, words, strict=True) if rule}

    def by_the_words(t: int, position: Position) -> Any:
        function = rule_of(position).function
        if function not in stated:
            return solution.strategy(t, position)
        names, rule = stated[function]
        return rule.action(dict(zip(names, (t,) * timed + fields.values(position), strict=True)))

    try:
        return evaluate(solution.problem, by_the_words).value == solution.value
    except ModelError:  # Circling may leave no total at all.
        return False


def _table_and_maps(decision: Decision) -> tuple[Table[Actions] | None, list[Map]]:
    """Both only where each adds something to the other."""
    grid, fields = essentials(decision.best, decision.fields)
    ignored = [field for field in decision.fields if field not in fields]
    grids = filter(None, [grid, as_amounts(grid, fields)])
    tables = (_table(Decision(decision.function, tuple(fields), dict(g))) for g in grids)
    table = min(filter(None, tables), key=lambda table: len(table.cells), default=None)
    maps = list(_maps(grid, fields))
    if table is None or (len(maps) == 1 and maps[0].y and len(table.rows) > 2 * _FEW_ROWS):
        return None, maps
    helps = len(maps) == 1 and (table.covers_unreached or len(table.rows) > _FEW_ROWS)
    return replace(table, ignored=ignored), maps if helps else []


def _table(decision: Decision) -> Table[Actions] | None:
    table = strategy_table(decision, most_rows=3 * MOST_ROWS)
    if table is None or (
        len(table.rows) > MOST_ROWS and len(table.fields) + len(table.columns) > 1
    ):
        return None
    listed = [band for box, _ in table.rows for band in box if not (band.numeric or band.whole)]
    return table if sum(len(band.values) for band in listed) <= MOST_NAMES else None


def _maps(grid: Mapping[Key, Actions], fields: Sequence[str]) -> Iterator[Map]:
    kinds = {actions if len(actions) < 2 else "tie" for actions in grid.values()}
    by_action = len(kinds) > MOST_KINDS
    if by_action and not is_numeric(action for actions in grid.values() for action in actions):
        return
    axes = 1 if by_action else 2
    if len(fields) == axes:
        panels: list[tuple[list[Band], Mapping[Key, Actions]]] = [([], grid)]
    elif len(fields) == axes + 1:
        fewest = min((bands(grid, fields, field) for field in fields), key=len)
        panels = [([band], part) for band, part in fewest if any(part.values())]
        fields = [field for field in fields if field != fewest[0][0].field]
    else:
        return
    drawable = all(is_numeric(key[i] for _, part in panels for key in part) for i in range(axes))
    if drawable and len(panels) <= MOST_PANELS and sum(len(p) for _, p in panels) <= MOST_MAP_CELLS:
        for where, part in panels:
            yield Map(fields[0], None if by_action else fields[1], part, where)
