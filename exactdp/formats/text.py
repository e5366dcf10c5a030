"""The bytes and the text of a user's file, however it was saved or packed."""

import codecs
import importlib
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from exactdp.support.errors import InputError
from exactdp.support.files import cannot_read

MAX_BYTES = 256 * 2**20
PACKED_SUFFIXES = (".gz", ".xz", ".tar")
_PACKERS = {b"\x1f\x8b": "gzip", b"\xfd7zXZ\0": "lzma"}
_TEXT_BYTES = bytes([*range(0x09, 0x0E), *range(0x20, 0x100)])


def error_in(path: Path, line: int | None, cause: str, remedy: str) -> InputError:
    """An error that points into a file, or with no line, at all of it."""
    return InputError(cause, remedy).but(file=path, line=line)


@contextmanager
def blaming(path: Path, line: int | None = None, subject: str = "") -> Iterator[None]:
    """Point the errors raised inside at this line."""
    try:
        yield
    except InputError as error:
        raise error.but(cause=subject + error.cause, file=path, line=line or error.line) from None


def read_bytes(path: Path) -> bytes:
    """The content of a file, out of any gzip, xz or tar around it."""
    with blaming(path):
        try:
            with path.open("rb") as file:
                data = _within_limit(file)
        except OSError as error:
            raise cannot_read(path, error) from None
        try:
            return _unpacked(data)
        except (InputError, MemoryError):
            raise
        except Exception:  # Each packer has errors of its own.
            raise InputError(
                "the archive is damaged or cut off.", "Fetch or pack it again."
            ) from None


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"its content is larger than {MAX_BYTES // 2**20} MB, the limit for a data file.",
            "Check that it is the right file.",
        )


def text_of(path: Path, data: bytes) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise error_in(
            path,
            None,
            "it is a zip archive, or a workbook that is old, locked or not Excel's.",
            "Unpack it, or save it as CSV or as .xlsx without a password.",
        )
    text = _decode(data, path).lstrip("\ufeff")
    if not text.strip():
        raise error_in(path, None, "the file is empty.", "Save or export it again.")
    if control := text.encode().translate(None, _TEXT_BYTES)[:1].decode():
        raise error_in(
            path,
            len(lines_of(text[: text.index(control) + 1])),
            f"the control character {control!r} is not text.",
            "Remove it, or save the file again as plain text in UTF-8.",
        )
    return text


def lines_of(text: str) -> list[str]:
    """The lines, with their ends."""
    return io.StringIO(text, newline="").readlines()


def _within_limit(file: IO[bytes]) -> bytes:
    data = bytearray()
    while block := file.read(2**20):
        data += block
        check_size(len(data))
    return bytes(data)


def _unpacked(data: bytes) -> bytes:
    if packer := next((name for magic, name in _PACKERS.items() if data.startswith(magic)), None):
        with importlib.import_module(packer).open(io.BytesIO(data)) as file:
            data = _within_limit(file)
    if data[257:263] not in (b"ustar\0", b"ustar ") or 0 not in data[:257]:
        return data
    import tarfile

    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        # macOS adds a hidden twin to each file.
        files = [m for m in archive if m.isfile() and not Path(m.name).name.startswith("._")]
        if len(files) != 1 or not (member := archive.extractfile(files[0])):
            raise InputError(f"the archive holds {len(files)} files.", "Unpack it, and name one.")
        return _within_limit(member)


def _decode(data: bytes, path: Path) -> str:
    for encoding in _encodings(data):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise error_in(
        path,
        None,
        "the file is cut off, or is not text in UTF-8, UTF-16 or Windows-1252.",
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
