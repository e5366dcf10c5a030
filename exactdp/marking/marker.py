"""Marking one hand-in against the solved game."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from exactdp.formats.tables import TABLE_SUFFIXES
from exactdp.marking.adapters import Adapter
from exactdp.marking.answer_table import TURN, AnswerTable
from exactdp.marking.entry import Entry, entry_of
from exactdp.marking.hand_ins import HandIn
from exactdp.marking.judge import Judge, Judged, failed
from exactdp.marking.programs import mark_program
from exactdp.marking.sources import PROGRAMS
from exactdp.marking.table_strategy import TableStrategy
from exactdp.marking.value_check import check_values
from exactdp.marking.verdicts import Mark, SubmissionError
from exactdp.model.problem import Problem
from exactdp.support.errors import InputError, ModelError


class Marker:
    def __init__(
        self,
        model: Problem | Callable[[], Problem],
        time_limit: float,
        tolerance: Fraction,
        adapter: Adapter | None,
    ) -> None:
        self.judge = Judge(model() if callable(model) else model)
        self.time_limit, self.tolerance, self.adapter = time_limit, tolerance, adapter

    def mark(self, hand_in: HandIn) -> Judged:
        entry = Entry(*hand_in.whole, Path())
        try:
            with entry_of(hand_in, self._is_table) as entry:
                judged = self._mark_file(entry)
        except (SubmissionError, InputError) as error:
            judged = _failure(error, entry.path)
        remarks = tuple(map(_writable, (*judged.mark.remarks, *entry.remarks)))
        file, student = _writable(entry.name), _writable(hand_in.student)
        mark = replace(judged.mark, file=file, student=student, remarks=remarks)
        return replace(judged, mark=mark)

    def _is_table(self, path: Path) -> bool:
        try:
            AnswerTable(path, self.judge.rules)
        except InputError:
            return False
        return True

    def _mark_file(self, entry: Entry) -> Judged:
        kind = entry.path.suffix.lower()
        if kind in PROGRAMS:
            return mark_program(entry, self.judge, self.adapter, self.time_limit)
        if kind not in TABLE_SUFFIXES:
            raise InputError(
                "it is no script, notebook, array or table.",
                "Save it as .py, .ipynb, .npy, .csv or .xlsx.",
            )
        answers = AnswerTable(entry.path, self.judge.rules)
        try:
            judged = self._mark_table(answers, entry.path)
        except InputError as error:
            judged = _failure(error, entry.path)
        return judged.noting(after=answers.unread())

    def _mark_table(self, answers: AnswerTable, path: Path) -> Judged:
        if not answers.has("action"):
            return self._with_values(Judged(Mark("", "right values")), answers)
        table = TableStrategy(answers)
        judged = self.judge.explained(self.judge.value(table.strategy))
        if not judged.mark.optimal and self._counts_from_one(table):
            remark = "Turns count from 0. If its turns count from 1, it is optimal."
            judged = judged.noting(after=[remark])
        try:
            has_values = judged.played and answers.has("value")
            return self._with_values(judged, answers) if has_values else judged
        except InputError as error:
            return judged.noting(after=[f"Its values are not checked: {_cause(error, path)}"])

    def _counts_from_one(self, table: TableStrategy) -> bool:
        answers = table.answers
        cells = [row[answers.columns[TURN]] for row in answers.table.rows]
        if self.judge.problem.turns is None or not any(cells) or any(c[:1] == "0" for c in cells):
            return False
        try:
            return bool(self.judge.value(lambda t, at: table.strategy(t, at, 1)).mark.optimal)
        except InputError:
            return False

    def _with_values(self, judged: Judged, answers: AnswerTable) -> Judged:
        is_right, remarks = check_values(answers, self.judge.solution, self.tolerance)
        is_told = is_right or judged.mark.regret
        return judged.noting(after=remarks, verdict=None if is_told else "wrong values")


def _writable(text: str) -> str:
    """A file name in no encoding must not keep everybody's marks from being saved."""
    return text.encode(errors="backslashreplace").decode()


def _failure(error: SubmissionError | InputError, path: Path) -> Judged:
    if isinstance(error, SubmissionError):
        return failed(error.verdict, str(error))
    if isinstance(error, ModelError):
        return failed("no value", str(error.but(route=())))
    return failed("unreadable", _cause(error, path))


def _cause(error: InputError, path: Path) -> str:
    text = str(error.but(file=None)).replace(str(path), "the file")
    return f"line {error.line}: {text}" if error.line else text
