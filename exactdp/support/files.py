"""Writing files whole or not at all, and saying why a file cannot be used."""

import os
import secrets
import tempfile
from pathlib import Path

from exactdp.support.errors import InputError


def write_whole(path: Path, content: str | bytes) -> None:
    """Write beside `path`, then rename: a failure or Ctrl-C leaves any earlier file as it was."""
    data = content.encode() if isinstance(content, str) else content
    check_writable(path)
    real = Path(os.path.realpath(path))  # Write through a link instead of replacing it.
    draft = real.with_name(f".{secrets.token_hex(8)}.part")
    try:
        draft.write_bytes(data)
        if real.exists():
            draft.chmod(real.stat().st_mode)
        draft.replace(real)
    except OSError as error:
        raise _cannot_write(path, error) from None
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Make the file's folder and try it, so that a bad path is refused before any long work."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device.", "Name a file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except (FileExistsError, NotADirectoryError):
        raise InputError(
            f"Cannot write {path}: {path.parent} is not a folder.", "Choose another place."
        ) from None
    except OSError as error:
        raise _cannot_write(path, error) from None


def cannot_read(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot read it: {error.strerror}.", "Check the name.").but(file=path)


def _cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write {path}: {error.strerror}.",
        "Choose another place, or close the file if another program has it open.",
    )
