"""The cells of an Excel workbook, as the texts that a CSV file of it would hold."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeAlias

from exactdp.formats import cells
from exactdp.formats.text import check_size
from exactdp.support.errors import InputError

Cells: TypeAlias = dict[int, list[str]]  # The rows that hold anything, by their numbers.

_LAST_ROW = 2**20
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]+(\d+)"')
_NEVER_CALCULATED = re.compile(rb'fullCalcOnLoad="(1|true)"')


class Stored(str):
    """A cell that holds a number and not its spelling, so that its point is a decimal point."""


class Uncalculated(str):
    """A formula that a program wrote, and that no spreadsheet has worked out yet."""


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"xl/" in data


def read_sheets(data: bytes) -> dict[str, Cells]:
    """The visible sheets, by name. A formula counts as the result that was saved with it."""
    try:
        # openpyxl warns of the styles and extensions that it drops.
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            check_size(sum(part.file_size for part in archive.infolist()))
            is_stale = bool(_NEVER_CALCULATED.search(archive.read("xl/workbook.xml")))
            pairs = zip(_sheets(data, results=True), _sheets(data, results=False), strict=True)
            return {sheet.title: _cells(sheet, typed, is_stale) for sheet, typed in pairs}
    except (InputError, MemoryError):
        raise
    except Exception:  # The zip, XML and workbook layers each have errors of their own.
        raise InputError(
            "the workbook is damaged or cut off.", "Save it again, as .xlsx or as CSV."
        ) from None


def _sheets(data: bytes, results: bool) -> list[Any]:
    from openpyxl import load_workbook

    book = load_workbook(io.BytesIO(data), read_only=True, data_only=results, keep_links=False)
    return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _cells(sheet: Any, typed: Any, is_stale: bool) -> Cells:
    from openpyxl.utils import column_index_from_string

    with sheet._get_source() as source:  # Read row by row, a sheet does not tell what is merged.
        xml = source.read()
    rows: Cells = {}
    formulas = _rows(typed) if _FORMULA.search(xml) else None
    for number, row in enumerate(_rows(sheet), 1):
        texts = [_text(cell.value) for cell in row]
        for i, cell in enumerate(next(formulas) if formulas else ()):
            # Programs leave the result out, or write 0 and ask for it to be worked out on opening.
            is_missing = row[i].value is None and row[i].data_type == "n"
            if cell.data_type == "f" and (is_missing or (is_stale and row[i].value == 0)):
                texts[i] = Uncalculated(cell.coordinate)
        if any(texts):
            rows[number] = texts
    for letters, top, bottom in _MERGED.findall(xml):
        column, top = column_index_from_string(letters.decode()) - 1, int(top)
        if merged := rows.get(top, [])[column : column + 1]:
            for number in rows.keys() & range(top + 1, min(int(bottom), _LAST_ROW) + 1):
                rows[number] += [""] * (column + 1 - len(rows[number]))
                rows[number][column] = merged[0]
    return rows


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    return islice(sheet.iter_rows(), _LAST_ROW)


def _text(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Stored(repr(value).removesuffix(".0"))
    return "" if value is None else cells.content(str(value))
