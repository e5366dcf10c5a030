"""Marking a script, a notebook or an array."""

import time
from dataclasses import replace

from exactdp.marking.adapters import AS_NUMBER, AS_TUPLE, Adapter, Guess, guesses
from exactdp.marking.entry import Entry
from exactdp.marking.judge import Judge, Judged, failed
from exactdp.marking.submission import Submission, running
from exactdp.marking.verdicts import SubmissionError
from exactdp.support.numbers import Value, brief

_VARIES = (
    "It answers differently when asked again, so only its first answers are valued. "
    "To play at random, return a dict of probabilities."
)
_RIVALS = "Several readings fit it, with different values: check which one the student meant."


def mark_program(entry: Entry, judge: Judge, adapter: Adapter | None, time_limit: float) -> Judged:
    with running(entry, judge, time_limit) as submission:
        judged = _attempt(submission, adapter)
        if not adapter and entry.path.suffix.lower() == ".npy":
            judged = failed("incomplete", "an array needs an adapter, to say what its axes mean.")
        # One adapter seldom fits a whole class.
        if adapter and not judged.played and (own := _attempt(submission, None)).played:
            remark = "The adapter does not fit it, so its own function strategy is marked."
            judged, adapter = own.noting(after=[remark, f"Adapted: {judged.mark.remarks[0]}"]), None
        printed = "" if entry.path.suffix.lower() == ".ipynb" else submission.process.printed
        varies = judged.played is not None and submission.varies()
        if not judged.played:
            advice = _advise_adapter(submission)
        elif judged.mark.regret and not adapter and not varies:
            advice = _advise_plain(submission, judged)
        else:
            advice = []
    judged = _with_loading(judge.explained(judged), submission).noting(after=advice)
    judged = replace(judged, off_page=(*judged.off_page, *advice))
    if judged.played and printed:
        line = printed.strip().partition("\n")[0]
        judged = judged.noting([f"It prints, beginning with {brief(line)}."], verdict="prints")
    return judged.noting([_VARIES], verdict="varies") if varies else judged


def _attempt(submission: Submission, adapter: Adapter | None) -> Judged:
    try:
        submission.adopt(adapter)
    except SubmissionError as error:
        return failed(error.verdict, str(error))
    return submission.judge.value(submission.strategy)


def _with_loading(judged: Judged, submission: Submission) -> Judged:
    """What went wrong while loading is the cause of a failure, and beside a value a warning."""
    where, failures, process = submission.stopped_at, submission.failures, submission.process
    lacks_something = judged.mark.verdict in ("incomplete", "crashes")
    if failures:
        more = f" Statements that fail in all: {len(failures):,}." * (len(failures) > 1)
        remark = f"The notebook {failures[0]}{more} Its other statements were run."
        judged = judged.noting([remark], verdict="crashes" if lacks_something else None)
    if where is not None and lacks_something:
        remarks = failed("hangs", str(process.too_slow(where))).mark.remarks
        return judged.noting(remarks, verdict="hangs")
    if where is not None:
        remark = (
            f"It was still loading after {process.limit:g} s{where}, and the rest did not run. "
            "What it had defined by then is marked."
        )
        return judged.noting([remark])
    return judged


def _advise_adapter(submission: Submission) -> list[str]:
    """Try likely adapters. Best play is seldom met by chance, so one that finds it is preferred."""
    try:
        contents = submission.process.call("contents")
    except SubmissionError:
        return []
    fitting: dict[Value | None, Guess] = {}  # The first reading that gives each value.
    deadline = time.monotonic() + submission.process.limit
    for guess in guesses(submission.judge, *contents):
        tried = _attempt(submission, guess.adapter)
        if tried.played and tried.mark.value not in fitting and not submission.varies():
            if tried.mark.optimal:
                return [guess.remark]
            fitting[tried.mark.value] = guess
        if tried.mark.verdict == "hangs" or time.monotonic() > deadline:
            break
    remarks = [guess.remark for guess in fitting.values()]
    return [_RIVALS, remarks[0]] if remarks[1:] else remarks


def _advise_plain(submission: Submission, judged: Judged) -> list[str]:
    """A position equals no tuple or number, so `x == 3` and `policy.get(x)` fail without a word."""
    deciding = (rule for rule in submission.judge.rules.values() if rule.decides)
    is_number = all(len(r.fields) == 1 and r.spellings[r.fields[0]].are_numbers for r in deciding)
    for guess in (AS_TUPLE, AS_NUMBER) if is_number else (AS_TUPLE,):
        tried = _attempt(submission, guess.adapter)
        if tried.played and tried.mark.value != judged.mark.value:
            return [guess.remark]
    return []
