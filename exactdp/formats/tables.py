"""The one reader of tables, as CSV or in a workbook, and the one writer of CSV."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from exactdp.formats import cells
from exactdp.formats.text import MAX_BYTES, blaming, error_in, lines_of, read_bytes, text_of
from exactdp.formats.workbook import Stored, Uncalculated, is_workbook, read_sheets
from exactdp.support.errors import InputError
from exactdp.support.notices import listed, notify
from exactdp.support.numbers import Value, brief, exact_text, parse_number

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
_SEPARATORS = ",;\t"
_HEADER_WITHIN = 100  # Lines, not counting blank ones.
_INFINITIES = {"inf", "infinity", "∞"}
_UNIT = re.compile(r"\(.*|\[.*", re.DOTALL)  # As in `Reward (EUR)`.


@dataclass
class Spreadsheet:
    """The rows under a header. `columns` are the names asked for that the header has."""

    path: Path
    separator: str  # Empty in a workbook.
    columns: dict[str, int]
    other_columns: list[str]
    rows: list["Row"] = field(default_factory=list)

    @cached_property
    def decimal_mark(self) -> str | None:
        """The decimal mark of the whole file, where there is no doubt about it."""
        texts = (row[name] for row in self.rows for name in self.columns)
        seen = cells.decimal_marks(text for text in texts if type(text) is not Stored)
        if self.separator == ",":  # Here "1,250" in quotes is more likely to be thousands.
            return None if seen == {","} else "."
        if not seen:  # Semicolons come from countries that write thousands as 1.250.
            return None if self.separator == ";" else "."
        return seen.pop() if len(seen) == 1 else None


@dataclass(frozen=True, slots=True)
class Row:
    """One row. Its errors name the file and the line."""

    table: Spreadsheet = field(repr=False, compare=False)
    line: int
    texts: list[str]

    def __getitem__(self, column: str) -> str:
        """The cell's text, which is empty if the file or the row lacks the column."""
        index = self.table.columns.get(column, len(self.texts))
        return self.texts[index] if index < len(self.texts) else ""

    def filled(self, column: str) -> str:
        """The text of a cell that must not be empty."""
        if self[column]:
            return self[column]
        cut_off = self is self.table.rows[-1] and not any(self.texts[self.table.columns[column] :])
        hint = ", or save the file again if it was cut off" if cut_off else ""
        raise self.error(f"the {column} is empty.", f"Fill it in or remove the row{hint}.")

    def numeral(self, column: str) -> str:
        """The number as it was typed, but with a decimal point and no marks between thousands."""
        if type(text := self.filled(column)) is Stored:
            return text
        with self.blaming(column):
            return cells.numeral(text, self.table.decimal_mark)

    def number(self, column: str) -> Fraction:
        """The cell's exact number."""
        numeral = self.numeral(column)
        with self.blaming(column):
            return parse_number(numeral)

    def value(self, column: str) -> Value:
        """The cell's exact number, or an infinity."""
        numeral = self.numeral(column).lower()
        sign = -1 if numeral.startswith("-") else 1
        return sign * math.inf if numeral.lstrip("+-") in _INFINITIES else self.number(column)

    def error(self, cause: str, remedy: str) -> InputError:
        return error_in(self.table.path, self.line, cause, remedy)

    def blaming(self, column: str) -> AbstractContextManager[None]:
        """Give the errors raised inside this file, line and column."""
        return blaming(self.table.path, self.line, f"the {column} ")


def read_table(
    path: str | Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
) -> Spreadsheet:
    """Read the rows under the line that names the `required` columns. There is at least one.

    A column's `aliases` are the headings that count where none has its own name.
    """
    path, wanted = Path(path), _Wanted(required, [*required, *optional], aliases or {})
    data = read_bytes(path)
    with blaming(path), _long_cells():
        read = _read_workbook if is_workbook(data) else _read_csv
        table, line = read(path, data, wanted)
    if not table.rows:
        raise error_in(
            path, line, "no rows follow the header.", "Add them, or save the file again."
        )
    return table


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """A table as CSV. Numbers are exact, None is an empty cell, and text is never a formula."""
    out = io.StringIO()
    # With the default line end, the csv module quotes every cell that holds either \r or \n.
    writer = csv.writer(out)
    writer.writerow(map(cell_text, header))
    writer.writerows(map(cell_text, row) for row in rows)
    return out.getvalue()


def cell_text(thing: object) -> str:
    """What `csv_text` writes for one cell."""
    if isinstance(thing, int | Fraction) and not isinstance(thing, bool):
        return exact_text(thing)
    return "" if thing is None else cells.guarded(str(thing))


@contextmanager
def _long_cells() -> Iterator[None]:
    """Exact values outgrow the csv module's limit on a cell, which the whole process shares."""
    before = csv.field_size_limit(MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


class _Header(NamedTuple):
    line: int
    texts: list[str]
    separator: str = ""


@dataclass
class _Wanted:
    required: Sequence[str]
    names: Sequence[str]
    aliases: Mapping[str, Sequence[str]]

    def places(self, header: _Header) -> dict[str, list[int]]:
        """For each name that the header has, the columns that may be meant."""
        keys = [cells.folded(text) for text in header.texts]
        free = [i for i, text in enumerate(header.texts) if text not in self.names]
        places = {}
        for name in self.names:
            # A model may have fields whose names differ only in case.
            key = cells.folded(name)
            found = [i for i, text in enumerate(header.texts) if text == name]
            found += [i for i in free if keys[i] == key]
            if not found and name in self.aliases:
                others = {key, *map(cells.folded, self.aliases[name])}
                found = [i for i in free if _UNIT.sub("", keys[i]) in others]
            if found:
                places[name] = found
        return places

    def count(self, header: _Header) -> int:
        """The header is the first line that names the most columns."""
        return len(self.places(header))

    def table(self, path: Path, header: _Header) -> Spreadsheet:
        places = self.places(header)
        for name, found in places.items():
            if len(found) > 1:
                both = listed([header.texts[i] for i in found], 2)
                cause = f"two columns are named {name}: {both}."
                raise error_in(path, header.line, cause, "Rename or remove one.")
        if missing := [name for name in self.required if name not in places]:
            seen = brief((header.separator or ",").join(header.texts))
            how = ", with commas, semicolons or tabs between them" * bool(header.separator)
            raise error_in(
                path,
                header.line,
                f"no column is named {' or '.join(missing)} in {seen}.",
                f"The header must name the columns {', '.join(self.required)}{how}.",
            )
        columns = {name: found[0] for name, found in places.items()}
        others = [text for i, text in enumerate(header.texts) if text and i not in columns.values()]
        return Spreadsheet(path, header.separator, columns, others)


def _read_workbook(path: Path, data: bytes, wanted: _Wanted) -> tuple[Spreadsheet, int]:
    sheets = read_sheets(data)
    headers = {
        name: max(map(_Header, islice(rows, _HEADER_WITHIN), rows.values()), key=wanted.count)
        for name, rows in sheets.items()
        if rows
    }
    if not headers:
        raise InputError("the workbook is empty.", "Fill in a visible sheet, and save it again.")
    most = max(map(wanted.count, headers.values()))
    name, *rivals = [name for name, header in headers.items() if wanted.count(header) == most]
    header = headers[name]
    table = wanted.table(path, header)
    if rivals and most:
        notify(f"Of the sheets {listed([name, *rivals])} in {path.name}, the first was read.")
    for line, texts in sheets[name].items():
        row = Row(table, line, texts)
        read = [row[column] for column in table.columns] if line > header.line else []
        if formula := next((text for text in read if type(text) is Uncalculated), None):
            raise row.error(
                f"the formula in {formula} was saved without its result.",
                "Open the workbook in a spreadsheet, recalculate it, and save it.",
            )
        # Beside the table there may be notes.
        if any(read) or (line > header.line and not table.columns):
            table.rows.append(row)
    return table, header.line


def _read_csv(path: Path, data: bytes, wanted: _Wanted) -> tuple[Spreadsheet, int]:
    lines = lines_of(text_of(path, data))
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    splits = (
        _Header(number, _split(line, separator), separator)
        for number, line in islice(filled, _HEADER_WITHIN)
        for separator in _SEPARATORS
    )
    header = max(splits, key=wanted.count)
    table = wanted.table(path, header)
    table.rows.extend(_rows(table, lines, header.line, width=len(header.texts)))
    return table, header.line


def _rows(table: Spreadsheet, lines: list[str], header_line: int, width: int) -> Iterator[Row]:
    # A quote that never closes swallows every later line, and so this extra blank one too.
    below = [*lines[header_line:], "\n"]
    reader = csv.reader(below, delimiter=table.separator, skipinitialspace=True)
    line = header_line + 1
    for record in reader:
        row = Row(table, line, _texts(record))
        line = header_line + reader.line_num + 1
        if record and line > len(lines) + 1:
            raise row.error('a quote (") is never closed.', "Close it, or save the file again.")
        if len(row.texts) > width:
            hint = ' Put quotes around a cell with a comma: "0,5".' * (table.separator == ",")
            raise row.error(
                f"the row has {len(row.texts)} cells, but the header has {width}.",
                f"Name each column or remove the extra cells.{hint}",
            )
        if row.texts:
            yield row


def _split(line: str, separator: str) -> list[str]:
    return _texts(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))


def _texts(record: list[str]) -> list[str]:
    """The cells, up to the last one that is not empty."""
    texts = [cells.content(text) for text in record]
    while texts and not texts[-1]:
        texts.pop()
    return texts
