"""The one reader and the one writer of CSV files."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path

from exactdp.formats import cells
from exactdp.formats.text import MAX_BYTES, blaming, error_at, read_lines
from exactdp.support.errors import InputError
from exactdp.support.numbers import Value, brief, exact_text, parse_number

_SEPARATORS = ",;\t"
_HEADER_WITHIN = 100  # Lines, not counting blank ones.
_INFINITIES = {"inf", "infinity", "∞"}


@dataclass
class Spreadsheet:
    """The rows under a header. `columns` are the names asked for that the header has."""

    path: Path
    separator: str
    columns: dict[str, int]
    other_columns: list[str]
    rows: list["Row"] = field(default_factory=list)

    @cached_property
    def decimal_mark(self) -> str | None:
        """The decimal mark of the whole file, where there is no doubt about it."""
        seen = cells.decimal_marks(row[name] for row in self.rows for name in self.columns)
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
        text = self.filled(column)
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

    def error(self, cause: str, remedy: str = "") -> InputError:
        return error_at(self.table.path, self.line, cause, remedy)

    def blaming(self, column: str) -> AbstractContextManager[None]:
        """Give the errors raised inside this file, line and column."""
        return blaming(self.table.path, self.line, f"the {column} ")


def read_table(
    path: str | Path, required: Sequence[str], optional: Sequence[str] = ()
) -> Spreadsheet:
    """Read the rows under the line that names the `required` columns. There is at least one."""
    path = Path(path)
    lines = read_lines(path)
    with _long_cells():
        table, header, line = _find_header(path, lines, required, [*required, *optional])
        table.rows.extend(_rows(table, lines, line, width=len(header)))
    if not table.rows:
        raise error_at(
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


def _find_header(
    path: Path, lines: list[str], required: Sequence[str], wanted: Sequence[str]
) -> tuple[Spreadsheet, list[str], int]:
    """The header is the first line, split at any separator, that names the most columns."""
    keys = {cells.folded(name) for name in wanted}
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    splits = (
        (number, separator, _split(line, separator))
        for number, line in islice(filled, _HEADER_WITHIN)
        for separator in _SEPARATORS
    )
    line, separator, header = max(splits, key=lambda s: len(keys & set(map(cells.folded, s[2]))))
    columns = {}
    for name in wanted:
        # A model may have fields whose names differ only in case.
        found = [
            i for i, text in enumerate(header) if text == name or _respells(text, name, wanted)
        ]
        if len(found) > 1:
            raise error_at(path, line, f"two columns are named {name}.", "Rename or remove one.")
        if found:
            columns[name] = found[0]
    if missing := [name for name in required if name not in columns]:
        raise error_at(
            path,
            line,
            f"no column is named {' or '.join(missing)} in {brief(lines[line - 1].strip())}.",
            f"The header must name the columns {', '.join(required)}, with commas, semicolons or "
            "tabs between them.",
        )
    others = [text for i, text in enumerate(header) if text and i not in columns.values()]
    return Spreadsheet(path, separator, columns, others), header, line


def _respells(text: str, name: str, wanted: Sequence[str]) -> bool:
    return text not in wanted and cells.folded(text) == cells.folded(name)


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
    texts = [cells.tidy(cells.unguarded(text.strip())) for text in record]
    while texts and not texts[-1]:
        texts.pop()
    return texts
