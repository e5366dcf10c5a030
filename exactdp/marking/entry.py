"""Which of a student's files to mark, and a scratch folder in which it finds the others."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from exactdp.formats.tables import TABLE_SUFFIXES
from exactdp.marking.archives import MAX_BYTES, is_archive, unpack
from exactdp.marking.hand_ins import File, HandIn, files_in
from exactdp.marking.sources import CODE, PROGRAMS
from exactdp.marking.uses import Uses
from exactdp.marking.verdicts import SubmissionError
from exactdp.support.errors import InputError
from exactdp.support.notices import listed

_MOST_COPIED = 256 * 2**20  # Bytes of each file or folder that lies beside a single file.


@dataclass(frozen=True)
class Entry:
    path: Path
    name: str
    folder: Path  # Where it runs, among copies of the files that it may load.
    remarks: tuple[str, ...] = ()

    def search_path(self, libraries: list[str]) -> list[str]:
        """A student's own modules come first, but in a shared folder none may hide a library."""
        if self.path.parent == self.folder:
            return [str(self.folder), *libraries]
        return [*libraries, str(self.path.parent), str(self.folder)]


@contextmanager
def entry_of(hand_in: HandIn, is_table: Callable[[Path], bool]) -> Iterator[Entry]:
    """`is_table` tells a table of answers from other data."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        if hand_in.files is None:
            _copy_neighbours(hand_in.whole.path, scratch)
            yield Entry(*hand_in.whole, scratch)
        else:
            yield _choose(_copy(hand_in.files, scratch), hand_in.files, is_table)


def _copy(files: dict[str, File], folder: Path, most: int = MAX_BYTES) -> dict[str, File]:
    try:
        if sum(file.path.stat().st_size for file in files.values()) > most:
            raise InputError(
                f"its files hold more than {most // 2**20:,} MB.", "Name the one to mark."
            )
        for name, file in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file.path, folder / name)
    except OSError as error:
        cause = f"its files cannot be copied: {error.strerror}."
        raise InputError(cause, "Name the one to mark.") from None
    return {name: File(folder / name, file.name) for name, file in files.items()}


def _copy_neighbours(path: Path, scratch: Path) -> None:
    """The folder may hold anything, so only what the program uses is copied."""
    with suppress(OSError):
        beside = list(path.parent.iterdir()) if path.suffix.lower() in CODE else []
        for each in _used(path, beside, Uses):
            with suppress(InputError):
                file = File(each, each.name)
                files = files_in(file, f"{each.name}/") if each.is_dir() else {each.name: file}
                _copy(files, scratch, _MOST_COPIED)


def _used(program: Path, files: list[Path], uses: Callable[[Path], Uses]) -> list[Path]:
    """The files that the program uses, itself or through its helper modules."""
    found = [program]
    for user in found:
        if user.suffix.lower() in CODE:
            its_uses = uses(user)
            found += [path for path in files if path in its_uses and path not in found]
    return found[1:]


def _choose(
    files: dict[str, File], originals: dict[str, File], is_table: Callable[[Path], bool]
) -> Entry:
    if any(map(is_archive, files)) and not _candidates(files, is_table):
        for name in list(filter(is_archive, files)):
            archive = files.pop(name)
            archive.path.unlink()
            unpack(originals[name].path, archive.path, name)
            files |= files_in(archive, f"{name}/")
    if not (candidates := _candidates(files, is_table)):
        raise InputError(
            f"it holds no script, notebook, array or table{': ' * bool(files)}{listed([*files])}.",
            "Hand in one of these.",
        )
    chosen, *rivals = unused = _unused(candidates, files)
    if rivals:
        cause = f"it holds {len(unused)} files that could be marked: {listed(unused)}."
        raise SubmissionError("ambiguous", f"{cause} Name the one to mark.")
    programs = [name for name, file in files.items() if file.path.suffix.lower() in PROGRAMS]
    others = [name for name in _unused(programs, files) if name != chosen]
    remarks = (f"Not marked, for want of a function strategy: {listed(others)}.",) * bool(others)
    return Entry(*files[chosen], files[chosen].path.parent, remarks)


def _candidates(files: dict[str, File], is_table: Callable[[Path], bool]) -> list[str]:
    """Those that can be marked as they stand, or else by an adapter, or else not at all."""
    kinds = {name: file.path.suffix.lower() for name, file in files.items()}
    tables = [name for name, kind in kinds.items() if kind in TABLE_SUFFIXES]
    uses = {name: Uses(file.path) for name, file in files.items()}
    sources = {files[name].path.stem for name in files if uses[name].defines_strategy}
    ready = [name for name in files if uses[name].defines_strategy or uses[name].starred & sources]
    return (
        ready + [name for name in tables if is_table(files[name].path)]
        or [name for name, kind in kinds.items() if kind in PROGRAMS]
        or [name for name in tables if kinds[name] != ".txt"]
    )


def _unused(names: list[str], files: dict[str, File]) -> list[str]:
    """Those that none of the others uses, unless they use each other."""
    paths, uses = [file.path for file in files.values()], cache(Uses)
    used = {files[name].path: set(_used(files[name].path, paths, uses)) for name in names}
    below = {path for user, its in used.items() for path in its if user not in used.get(path, ())}
    return [name for name in names if files[name].path not in below]
