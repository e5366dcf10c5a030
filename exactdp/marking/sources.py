"""The code in a script or a notebook."""

import json
from contextlib import suppress
from pathlib import Path

from exactdp.support.errors import InputError
from exactdp.support.files import cannot_read
from exactdp.support.numbers import brief

CODE = (".py", ".ipynb")
PROGRAMS = (*CODE, ".npy")  # These are loaded in a process of their own.


def read_code(path: Path) -> str | bytes | list[str] | None:
    """A script's text, a notebook's code cells, or None for any other file."""
    if path.suffix.lower() not in CODE:
        return None
    try:
        data = path.read_bytes()
    except OSError as error:
        raise cannot_read(path, error) from None
    return _decoded(data) if path.suffix.lower() == ".py" else _cells(_decoded(data))


def code_text(path: Path) -> str:
    """All the code as one text to search, which is empty if there is none."""
    with suppress(InputError):
        code = read_code(path) or ""
        if isinstance(code, bytes):
            return code.decode(errors="replace")
        return code if isinstance(code, str) else "\n".join(code)
    return ""


def _decoded(data: bytes) -> str | bytes:
    """Python reads UTF-8, but editors on Windows also save UTF-16 and Windows-1252."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return data.decode("utf-16", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data if b"coding" in data[:200] else data.decode("cp1252", "replace")


def _cells(text: str | bytes) -> list[str]:
    """Notebooks that break the format's schema in small ways are common, so none is validated."""
    import nbformat

    try:
        stored = json.loads(text)
        version = nbformat.versions[stored["nbformat"]]
        notebook = nbformat.convert(version.to_notebook_json(stored), 4)  # type: ignore[no-untyped-call]
        cells = [str(cell.source) for cell in notebook.cells if cell.cell_type == "code"]
        language = str(notebook.metadata.get("kernelspec", {}).get("language") or "python")
    except Exception:  # The library raises whatever a missing or odd part leads to.
        raise InputError("it is no whole notebook.", "Save it again from Jupyter.") from None
    if not language.lower().startswith("python"):
        raise InputError(
            f"the notebook is in {brief(language)}, not in Python.",
            "Let it save its strategy as a table.",
        )
    return cells
