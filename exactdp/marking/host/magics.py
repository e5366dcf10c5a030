"""A notebook's cell as plain Python. What IPython adds to the language decides no move."""

import ast
import re

_PYTHON_CELLS = ("time", "capture", "prun")  # Cell magics that run their body as it is.
_TIMED = re.compile(r"(?:%time|%prun)\s+(.+)")
_RUN = re.compile(r"""%run\s+(?:-\w+\s+)*["']?([^"']+?\.py)\b.*""")
_MAGIC = re.compile(r"[%!?].*|[\w.*]+\?\??|(?:pip|conda|ls|cd|cat)\s.*")
_LINE = re.compile(r"(\s*(?:[\w., ]+=\s*(?=[%!]))?)(.*?)\s*")


def parse_cell(source: str, name: str) -> ast.Module:
    """A line counts as a magic only where Python refuses it, so strings and `a % b` stay whole."""
    first, _, body = source.lstrip().partition("\n")
    if first.startswith("%%"):
        magic, *words = first[2:].split() or [""]
        if magic in ("writefile", "file") and words:
            return ast.parse(f"__import__('pathlib').Path({words[-1]!r}).write_text({body!r})")
        source = source.replace(first, "", 1) if magic in _PYTHON_CELLS else ""
    lines = re.split(r"\r\n?|\n", source)
    if margin := re.match(r"[ \t]*", next((line for line in lines if line.strip()), "")):
        lines = [line.removeprefix(margin[0]) for line in lines]
    while True:
        try:
            return ast.parse("\n".join(lines), name)
        except SyntaxError as error:
            if not _replace_magic(lines, (error.lineno or 1) - 1):
                raise


def _replace_magic(lines: list[str], number: int) -> bool:
    parts = _LINE.fullmatch(lines[number]) if number < len(lines) else None
    if parts is None or not _MAGIC.fullmatch(parts[2]):
        return False
    if timed := _TIMED.fullmatch(parts[2]):
        python = timed[1]
    elif run := _RUN.fullmatch(parts[2]):
        python = f"globals().update(__import__('runpy').run_path({run[1]!r}))"
    else:
        python = "None"
    last = number
    while python == "None" and lines[last].endswith("\\") and last + 1 < len(lines):
        last += 1
    lines[number : last + 1] = [parts[1] + python, *[""] * (last - number)]
    return True
