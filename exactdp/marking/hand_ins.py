"""Who handed in what: files, folders and archives, sorted into one hand-in for each row."""

import os
import re
import tempfile
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from exactdp.formats.tables import TABLE_SUFFIXES
from exactdp.marking.archives import is_archive, top_names, unpack
from exactdp.marking.sources import PROGRAMS
from exactdp.support.errors import InputError
from exactdp.support.files import cannot_read
from exactdp.support.notices import listed

# Moodle names a folder so, or in its flat downloads puts this before each file's own name.
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_CLUTTER = re.compile(r"\..*|~\$.*|__MACOSX|__pycache__|site-packages|Thumbs\.db|desktop\.ini")


class File(NamedTuple):
    path: Path
    name: str  # As the lecturer would find it: inside an archive, it begins with the archive's.

    def child(self, name: str) -> "File":
        return File(self.path / name, str(Path(self.name, name)))


@dataclass(frozen=True)
class HandIn:
    """One file among other people's, or else a student's own files, by their relative names."""

    whole: File
    student: str = ""
    files: dict[str, File] | None = field(default=None, hash=False)


@contextmanager
def gathered(names: Iterable[str], skipped: Collection[Path] = ()) -> Iterator[list[HandIn]]:
    """The hand-ins, whose files last as long as the context. `skipped` are resolved paths."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        sorter = _Sorter(Path(scratch), skipped)
        for name in names:
            sorter.add_named(sorter.find(name))
        yield sorter.hand_ins()


def files_in(folder: File, prefix: str = "") -> dict[str, File]:
    """At any depth, but for clutter and links to folders."""
    files = {}
    for child in _children(folder):
        if child.path.is_file():
            files[prefix + child.path.name] = child
        elif not child.path.is_symlink():
            files |= files_in(child, f"{prefix}{child.path.name}/")
    return files


def _children(folder: File) -> list[File]:
    try:
        names = sorted(name for name in os.listdir(folder.path) if not _CLUTTER.fullmatch(name))
    except OSError as error:
        raise cannot_read(Path(folder.name), error) from None
    return [
        child
        for child in map(folder.child, names)
        if os.path.isfile(child.path)
        or (os.path.isdir(child.path) and not os.path.exists(child.path / "pyvenv.cfg"))
    ]


class _Sorter:
    def __init__(self, scratch: Path, skipped: Collection[Path]) -> None:
        self.scratch, self.skipped = scratch, skipped
        self.found: list[HandIn] = []
        self.moodle: dict[tuple[Path, str, str], int] = {}  # Each student's place in `found`.

    def find(self, name: str) -> File:
        """The name may lead into an archive, as the names in the marks do."""
        path = Path(name).absolute()
        for outer in reversed(Path(name).parents):
            if is_archive(outer.name) and os.path.isfile(outer):
                inner = Path(name).relative_to(outer)
                path = self._unpacked(File(outer, str(outer))).path / inner
        if not os.path.isfile(path) and not os.path.isdir(path):
            raise InputError(f"There is no file {name}.", "Check the name.")
        return File(path, name)

    def add_named(self, file: File) -> None:
        if file.path.resolve() in self.skipped:
            return
        if file.path.is_dir() and _MOODLE.fullmatch(file.path.name):
            self._add_from_moodle(file)
        elif file.path.is_dir():
            self._add_class(file)
        elif is_archive(file.name) and not _MOODLE.fullmatch(file.path.name):
            self._add_class(self._unpacked(file), archive=file.path.name)
        elif is_archive(file.name):
            self._add_from_moodle(file)
        else:
            owners = filter(None, map(_MOODLE.fullmatch, Path(file.name).absolute().parts))
            self.found.append(HandIn(file, next((owner["name"] for owner in owners), "")))

    def _add_class(self, folder: File, archive: str = "") -> None:
        children = [c for c in _children(folder) if c.path.resolve() not in self.skipped]
        moodle = [child for child in children if _MOODLE.fullmatch(child.path.name)]
        others = [child for child in children if not _MOODLE.fullmatch(child.path.name)]
        folders = [child for child in others if child.path.is_dir()]
        if len(children) == len(folders) == 1 and _wraps_class(folders[0], archive):
            self._add_class(folders[0], archive)
            return
        for child in moodle:
            self._add_from_moodle(child)
        are_students = len(folders) > len(moodle) + _count_work(others)
        passed = []
        for child in others:
            if _is_download(child):
                self.add_named(child)
            elif child.path.is_file() and is_archive(child.name):
                student = re.sub(r"(\.tar)?\.\w+$", "", child.path.name)
                self.found.append(HandIn(child, student, {child.path.name: child}))
            elif child.path.is_dir() and (are_students or (archive and not moodle)):
                self.found.append(HandIn(child, child.path.name, files_in(child)))
            elif child.path.is_file() and (_count_work([child]) or not (moodle or are_students)):
                self.found.append(HandIn(child))
            else:
                passed.append(child.path.name)
        if passed:
            warnings.warn(f"Not marked, in {folder.name}: {listed(passed)}.", stacklevel=2)

    def _add_from_moodle(self, child: File) -> None:
        """A student may have several folders there, or several files with one prefix."""
        parts = _MOODLE.fullmatch(child.path.name)
        assert parts is not None
        key = child.path.parent, parts["name"], parts["id"] or ""
        if key not in self.moodle:
            self.moodle[key] = len(self.found)
            self.found.append(HandIn(child, parts["name"], {}))
        files = self.found[self.moodle[key]].files
        assert files is not None
        own_name = (parts["file"] or "").lstrip(".") or child.path.name
        files |= files_in(child) if child.path.is_dir() else {own_name: child}

    def _unpacked(self, archive: File) -> File:
        folder = Path(tempfile.mkdtemp(dir=self.scratch)) / "files"
        unpack(archive.path, folder, archive.name)
        return File(folder, archive.name)

    def hand_ins(self) -> list[HandIn]:
        """Namesakes are told apart by Moodle's numbers."""
        numbers = defaultdict(str, {i: key[2] for key, i in self.moodle.items()})
        namesakes = Counter(self.found[i].student for i in self.moodle.values())
        names = [
            each.student + f" ({numbers[i]})" * bool(numbers[i] and namesakes[each.student] > 1)
            for i, each in enumerate(self.found)
        ]
        return [
            replace(each, student=unicodedata.normalize("NFC", name))
            for each, name in zip(self.found, names, strict=True)
        ]


def _is_download(child: File) -> bool:
    """Whether it is a whole Moodle download, which lies among other things."""
    if child.path.is_dir():
        return any(_MOODLE.fullmatch(each.path.name) for each in _children(child))
    return is_archive(child.name) and any(map(_MOODLE.fullmatch, top_names(child.path)))


def _wraps_class(folder: File, archive: str) -> bool:
    """Whether the only folder holds the class, rather than one student's files."""
    inside = _children(folder)
    folders = [child for child in inside if child.path.is_dir()]
    return archive.startswith(f"{folder.path.name}.") or len(folders) > _count_work(inside)


def _count_work(files: list[File]) -> int:
    kinds = (f.path.suffix.lower() for f in files if f.path.is_file())
    return sum(kind in (*PROGRAMS, *TABLE_SUFFIXES) and kind != ".txt" for kind in kinds)
