"""Unpacking an archive into a scratch folder, within limits, and nowhere else."""

import gzip
import lzma
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from exactdp.support.errors import InputError
from exactdp.support.numbers import brief

MAX_BYTES = 4 * 2**30
MAX_FILES = 100_000
_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_UTF8_FLAG = 0x800
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, gzip.BadGzipFile)
_BY_HAND = "Unpack it yourself, and name the folder."


class _Member(NamedTuple):
    name: str
    size: int  # Neither library reads past the size that the archive declares.
    open: Callable[[], IO[bytes] | None] | None  # None for a folder, a link or a device.


def is_archive(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def top_names(archive: Path) -> set[str]:
    """What unpacking it would put in the folder itself, unless it cannot be read."""
    with suppress(InputError), _members(archive, "") as members:
        return {re.split(r"[/\\]", each.name)[0] for each in islice(members, MAX_FILES)}
    return set()


def unpack(archive: Path, folder: Path, name: str) -> None:
    """Write its plain files under `folder`. Errors call the archive `name`."""
    with _members(archive, name) as members:
        folder.mkdir(parents=True)
        _write(members, folder, name)


@contextmanager
def _members(archive: Path, name: str) -> Iterator[Iterator[_Member]]:
    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                yield _zip_members(zipped)
        else:
            with tarfile.open(archive) as tarred:
                yield _tar_members(tarred)
    except InputError:
        raise
    except (*_DAMAGE, EOFError, ValueError):
        raise InputError(f"{name} is cut off or damaged.", "Download it again.") from None
    except RuntimeError:
        cause = f"{name} needs a password, or is packed in a way that Python cannot read."
        raise InputError(cause, _BY_HAND) from None
    except OSError as error:
        raise InputError(f"Cannot unpack {name}: {error.strerror or error}.", _BY_HAND) from None


def _write(members: Iterator[_Member], folder: Path, name: str) -> None:
    """Every member is judged before any is written."""
    files, size = [], 0
    for count, member in enumerate(members, 1):
        size += member.size
        if count > MAX_FILES or size > MAX_BYTES:
            raise InputError(
                f"{name} holds more than {MAX_FILES:,} files or {MAX_BYTES // 2**30} GB, "
                "the limits for an archive.",
                _BY_HAND,
            )
        path = PureWindowsPath(member.name)  # It knows both separators, and drives.
        if path.anchor or ".." in path.parts:
            raise InputError(
                f"{name} holds {brief(member.name)}, which would land outside its folder.",
                "Remove that file from the archive.",
            )
        if member.open is not None and path.parts:
            files.append((folder.joinpath(*path.parts), member.open))
    for target, opened in files:
        target.parent.mkdir(parents=True, exist_ok=True)
        source = opened()
        assert source is not None
        with source, target.open("wb") as file:
            shutil.copyfileobj(source, file)


def _zip_members(zipped: zipfile.ZipFile) -> Iterator[_Member]:
    for info in zipped.infolist():
        name = info.filename
        if not info.flag_bits & _UTF8_FLAG:
            with suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
                name = name.encode("cp437").decode()
        is_file = not name.endswith(("/", "\\")) and not stat.S_ISLNK(info.external_attr >> 16)
        yield _Member(name, info.file_size, partial(zipped.open, info) if is_file else None)


def _tar_members(tarred: tarfile.TarFile) -> Iterator[_Member]:
    for info in tarred:
        opened = partial(tarred.extractfile, info) if info.isfile() else None
        yield _Member(info.name, info.size, opened)
    # tarfile takes damage for the end, and stops short of the checksum that would show it.
    while rest := tarred.fileobj.read(2**20):
        yield _Member("", len(rest), None)
