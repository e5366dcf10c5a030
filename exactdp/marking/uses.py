"""Which files a program imports or loads, as far as its text shows. It need not be valid Python."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from exactdp.marking.sources import CODE, code_text

_IMPORT = re.compile(r"(?:^|;)[ \t]*(?:from\s+(\S+)\s+)?import\b([^#;\n]*)", re.MULTILINE)
_RUN = re.compile(r"^[ \t]*%run\b.*?(\w+)\.py\b", re.MULTILINE)
_STRATEGY = re.compile(
    r"^\s*(def\s+strategy\b|strategy\s*[:=]|from\s.*\simport\s.*\bstrategy\b)", re.MULTILINE
)


class Uses:
    def __init__(self, program: Path) -> None:
        code = code_text(program)
        self.defines_strategy = bool(_STRATEGY.search(code))
        self.starred = set(_RUN.findall(code))  # The modules whose every name it takes over.
        self._modules = set(self.starred)
        for source, names in _IMPORT.findall(code):
            package = source.split(".")
            imported = re.findall(r"\w+", re.sub(r"\bas\s+\w+", "", names))
            self._modules |= {*package, *(f"{package[-1]}.{n}".lstrip(".") for n in imported)}
            self.starred |= {package[-1]} if "*" in names else set()
        self._words = set(re.split(r"""["'/\\\n]""", code))
        self._forms = [  # As in f"policy_{t}.npy".
            re.sub(r"\{.*?\}", "*", word) for word in self._words if re.search(r"\}\w*\.\w+$", word)
        ]

    def __contains__(self, path: Path) -> bool:
        if path.suffix.lower() in CODE:
            name = path.parent.name if path.stem == "__init__" else path.stem
            names = {name, f"{path.parent.name}.{name}"}
            return path.suffix == ".py" and not names.isdisjoint(self._modules)
        is_named = path.name in self._words or path.stem in self._words
        return is_named or any(fnmatchcase(path.name, form) for form in self._forms)
