"""Marking one file against the solved game."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from exactdp.analysis.mistakes import Mistake, gap, mistakes
from exactdp.analysis.phrases import approximate, either, place
from exactdp.exact.solution import solve
from exactdp.marking.answer_table import AnswerTable, RuleIndex, index_rules
from exactdp.marking.submission import Submission, running
from exactdp.marking.table_strategy import TableStrategy
from exactdp.marking.value_check import check_values
from exactdp.marking.verdicts import Mark, SubmissionError, Verdict
from exactdp.model.play import Play, follow
from exactdp.model.position import Position
from exactdp.model.problem import Problem
from exactdp.support.clock import UNKNOWN, note, peek
from exactdp.support.errors import InputError, MisuseError, ModelError
from exactdp.support.numbers import brief

_NAMED_MISTAKES = 3


class Marker:
    def __init__(
        self, model: Problem | Callable[[], Problem], time_limit: float, tolerance: Fraction
    ) -> None:
        self.problem = model() if callable(model) else model
        self.solution = solve(self.problem)
        self.time_limit, self.tolerance = time_limit, tolerance

    @cached_property
    def rules(self) -> dict[Any, RuleIndex]:
        return index_rules(self.problem.graph)

    def mark(self, path: Path) -> Mark:
        try:
            is_python = path.suffix.lower() == ".py"
            return self._mark_program(path) if is_python else self._mark_table(path)
        except SubmissionError as error:
            return _failed(error.verdict, str(error))
        except ModelError as error:
            return _failed("no value", str(error.but(route=())))
        except InputError as error:
            return _failed("unreadable", _cause(error, path))

    def _mark_program(self, path: Path) -> Mark:
        with running(path, self.problem.graph, self.time_limit) as submission:
            played = self._play(submission)
            varies = submission.varies()
        found = self._value(played)
        if submission.printed:
            line = submission.printed.strip().partition("\n")[0]
            remark = f"It prints, beginning with {brief(line)}."
            found = replace(found, verdict="prints", remarks=(remark, *found.remarks))
        if varies:
            remark = (
                "It answers differently when asked again, so only its first answers are valued. "
                "To play at random, return a dict of probabilities."
            )
            found = replace(found, verdict="varies", remarks=(remark, *found.remarks))
        return found

    def _mark_table(self, path: Path) -> Mark:
        if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
            raise InputError("it is neither a Python file nor a table.", "Save it as .py or .csv.")
        sheet = AnswerTable(path, self.rules)
        if not sheet.has("action"):
            return self._with_values(Mark("", "right values"), sheet)
        found = self._value(self._play(TableStrategy(sheet)))
        try:
            return self._with_values(found, sheet) if sheet.has("value") else found
        except InputError as error:
            remark = f"Its values are not checked: {_cause(error, path)}"
            return replace(found, remarks=(*found.remarks, remark))

    def _with_values(self, found: Mark, sheet: AnswerTable) -> Mark:
        is_right, remarks = check_values(sheet, self.solution, self.tolerance)
        verdict = found.verdict if is_right or found.regret else "wrong values"
        return replace(found, verdict=verdict, remarks=(*found.remarks, *remarks))

    def _play(self, player: Submission | TableStrategy) -> Play:
        watched = _Watched(player)
        try:
            return follow(self.problem, watched.strategy)
        except ModelError as error:
            cause = error.__cause__
            if isinstance(cause, ModelError):  # The probabilities are at fault.
                remedy = f" {cause.remedy}" if isinstance(cause, MisuseError) else ""
                cause = SubmissionError("illegal move", cause.cause + remedy)
            if not isinstance(cause, SubmissionError):
                raise cause or error from None
            where = place(self.problem, *watched.last)
            raise SubmissionError(cause.verdict, f"at {where}, {cause}") from None

    def _value(self, played: Play) -> Mark:
        value = solve(played.chain).value
        regret = gap(self.solution.value, value)
        if not regret:
            return Mark("", "optimal", value, regret, played.doubts)
        return Mark("", "suboptimal", value, regret, (*played.doubts, *self._explain(played)))

    def _explain(self, played: Play) -> list[str]:
        try:
            found = mistakes(self.solution, played)
        except ModelError:
            return ["Its mistakes cannot be ranked: some actions lead where no total exists."]
        remarks = [self._describe(mistake) for mistake in found[:_NAMED_MISTAKES]]
        if len(found) > _NAMED_MISTAKES:
            remarks.append(f"Wrong decisions in all: {len(found):,}.")
        return remarks or [self._circling(played)]

    def _describe(self, mistake: Mistake) -> str:
        return (
            f"At {place(self.problem, mistake.t, mistake.position)}, it plays "
            f"{either(mistake.played)}; best is {either(mistake.best)}. "
            f"This costs {approximate(mistake.cost)}."
        )

    def _circling(self, played: Play) -> str:
        """With no horizon, actions that each tie for best can put off a reward for ever."""
        graph, chain = self.problem.graph, played.chain.graph
        decisions = np.flatnonzero(graph.is_decision[played.node])
        # The lowest components are those that play ends up in.
        for i in decisions[np.argsort(chain.component[decisions], kind="stable")].tolist():
            position = chain.position(i)
            if (best := self.solution.strategy(0, position)) not in chain.labels[i]:
                return (
                    f"Each move ties for best if best play follows, but it never does. At "
                    f"{position!r}, it plays {either(chain.labels[i])}; best play takes {best}."
                )
        return "Each move ties for best if best play follows, but it never does."


class _Watched:
    """Remembers the last question, which is where a submission failed."""

    last: tuple[int, Position]

    def __init__(self, player: Submission | TableStrategy) -> None:
        self.player = player

    def strategy(self, t: int, position: Position) -> Any:
        self.last = peek(t), position
        note(t, 0 if self.player._ignores_t else UNKNOWN)
        return self.player.strategy(*self.last)


def _cause(error: InputError, path: Path) -> str:
    return f"line {error.line}: " * bool(error.line) + str(error.but(file=None)).replace(
        str(path), "the file"
    )


def _failed(verdict: Verdict, cause: str) -> Mark:
    return Mark("", verdict, remarks=(cause[0].upper() + cause[1:],))
