"""An exercise sheet: prose, and questions with their answers."""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from exactdp.report.findings import Findings
from exactdp.report.sheet.questions import Question, accepted
from exactdp.support.errors import InputError, MisuseError
from exactdp.support.numbers import brief


class Sheet:
    """Prose and questions, in the order in which they are added. `write_report` writes it.

    A second line of `title` is the subtitle. `lang` is a tag such as "en" or "fr".
    """

    def __init__(self, title: str, lang: str = "en") -> None:
        if not isinstance(lang, str) or not re.fullmatch("[A-Za-z]{2,3}(-[A-Za-z0-9]+)*", lang):
            raise InputError(f"{brief(lang)} is no language tag.", 'Write lang="en" or lang="fr".')
        with _naming("The title"):
            self.title, self.lang = _checked(title), lang
        self._items: list[str | Question] = []

    def text(self, text: str) -> None:
        """Add Markdown, with `$maths$`. A heading with `#` or `##` begins a part of the sheet."""
        labels = self._labels()
        with _naming(f"The text after question {labels[-1]}" if labels else "The opening text"):
            self._items.append(_checked(text))

    def question(self, label: str, text: str, *answer: object) -> None:
        """Add a question. A heading in the first line of `text` is its title.

        The answer is any number of: Markdown, exact numbers, laws, tables, matplotlib figures,
        sympy expressions, and results of the solvers, which bring their own checks.
        """
        if not isinstance(label, str | int) or not str(label).strip():
            raise MisuseError(
                f"{brief(label)} is no label.", 'Write question("1(a)", text, answer, ...).'
            )
        label = " ".join(str(label).split())
        with _naming(f"Question {label}"):
            if label in self._labels():
                raise InputError("an earlier question has the same label.", "Give each its own.")
            text = _checked(text)
            parts = [_checked(x) if isinstance(x, str) else accepted(x) for x in answer]
        self._items.append(Question(label, text, tuple(parts)))

    def _labels(self) -> list[str]:
        return [item.label for item in self._items if isinstance(item, Question)]

    def __repr__(self) -> str:
        return f"<Sheet {self.title!r} with the questions {', '.join(self._labels()) or '(none)'}>"

    def _repr_html_(self) -> str:
        from exactdp.render.html import render_fragment

        findings = key_of(self, "sheet")
        return render_fragment(findings.template, findings.context)


def handout_of(sheet: Sheet, stem: str) -> Findings:
    from exactdp.report.sheet.frame import frame

    return Findings(stem, "sheet/handout.html.j2", {}, {}, frame(sheet))


def key_of(
    sheet: Sheet, stem: str, parameters: Mapping[str, Any] | None = None, seed: int = 0
) -> Findings:
    from exactdp.report.sheet.key import key

    return key(sheet, stem, parameters or {}, seed)


def _checked(text: object) -> str:
    from exactdp.render.markdown import check_formulas, has_pictures, unindented

    if not isinstance(text, str):
        raise MisuseError(f"{brief(text)} is no text.", "Give a string of Markdown.")
    text = unindented(text)
    check_formulas(text)
    if has_pictures(text):
        warnings.warn("A sheet loads no picture: its description stands instead.", stacklevel=3)
    return text


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.but(cause=f"{place}: {error.cause}") from error.__cause__
