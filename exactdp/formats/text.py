"""The text of a user's file, however it was saved."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from exactdp.support.errors import InputError
from exactdp.support.files import cannot_read

MAX_BYTES = 256 * 2**20
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")


def read_lines(path: Path) -> list[str]:
    """The lines, with their ends, of a file in UTF-8, UTF-16 or Windows-1252."""
    text = _decode(_read_bytes(path), path).lstrip("\ufeff")
    if not text.strip():
        raise InputError(f"{path} is empty.", "Save or export it again.")
    lines = io.StringIO(text, newline="").readlines()
    for number, line in enumerate(lines, 1):
        if found := _CONTROL.search(line):
            raise error_at(
                path,
                number,
                f"the control character {found[0]!r} is not text.",
                "Remove it, or save the file again as plain text in UTF-8.",
            )
    return lines


def error_at(path: Path, line: int, cause: str, remedy: str = "") -> InputError:
    """An error that points into a file."""
    return InputError(cause, remedy).but(file=path, line=line)


@contextmanager
def blaming(path: Path, line: int, subject: str = "") -> Iterator[None]:
    """Point the errors raised inside at this line."""
    try:
        yield
    except InputError as error:
        raise error_at(path, line, subject + error.cause, error.remedy) from None


def _read_bytes(path: Path) -> bytes:
    data = bytearray()
    try:
        with path.open("rb") as file:
            while len(data) <= MAX_BYTES and (block := file.read(2**20)):
                data += block
    except OSError as error:
        raise cannot_read(path, error) from None
    if len(data) > MAX_BYTES:
        raise InputError(
            f"{path} is larger than {MAX_BYTES // 2**20} MB, the limit for a data file.",
            "Check that it is the right file.",
        )
    if data.startswith(_WORKBOOKS):
        raise InputError(f"{path} is a workbook or an archive, not text.", "Save it as CSV.")
    return bytes(data)


def _decode(data: bytes, path: Path) -> str:
    for encoding in _encodings(data):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise InputError(
        f"{path} is cut off, or is not text in UTF-8, UTF-16 or Windows-1252.",
        "Save it again in UTF-8.",
    )


def _encodings(data: bytes) -> list[str]:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return ["utf-16"]
    if data.startswith(codecs.BOM_UTF8):
        return ["utf-8"]
    if 0 in data[:2]:  # UTF-16 with no byte-order mark: half of an ASCII letter is zero.
        return ["utf-16-le" if data[0] else "utf-16-be"]
    return ["utf-8", "cp1252"]
