"""A page for each student, made from that student's own work alone."""

import re
from collections import Counter
from pathlib import Path

from exactdp.marking.comparison import comparisons
from exactdp.marking.judge import Judge, Judged
from exactdp.marking.verdicts import Mark
from exactdp.support.files import write_whole

_SHOWN_MISTAKES = 5
_LONGEST_NAME = 50  # Characters. File systems allow 255 bytes.
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # No file's name on Windows.
_LEADS = {
    "right values": "Your values are right.",
    "wrong values": "Some of your values are wrong.",
    "varies": "Your strategy does not always give the same answer.",
}
_PLAYS = {
    True: "Your strategy is optimal.",
    False: "Your strategy is not optimal.",
    None: "Your work could not be given a value.",
}


def feedback_page(judge: Judge, judged: Judged) -> str:
    from exactdp.render.html import render_html

    mark, played = judged.mark, judged.played
    leads = [_PLAYS[mark.optimal]] * (mark.optimal is not None or mark.verdict not in _LEADS)
    context = {
        "mark": mark,
        "file": Path(mark.file).name,
        "lead": " ".join([*leads, _LEADS.get(mark.verdict, "")]),
        "best": judge.solution.value,
        "remarks": [remark for remark in mark.remarks if remark not in judged.off_page],
        "mistakes": judged.mistakes[:_SHOWN_MISTAKES],
        "mistake_count": len(judged.mistakes),
        "is_timed": played and judge.tells_turns_apart(played),
        "comparisons": comparisons(judge, played) if played else [],
    }
    return render_html("feedback/page.html.j2", context)


def write_pages(folder: Path, marks: list[Mark], pages: list[str]) -> None:
    for name, page in zip(page_names(marks), pages, strict=True):
        write_whole(folder / name, page)


def page_names(marks: list[Mark]) -> list[str]:
    """After the student or the file. They differ also where a file system ignores case."""
    short = [_safe(each.student or Path(each.file).stem) for each in marks]
    counts = Counter(map(str.casefold, short))
    names: dict[str, str] = {}
    for each, stem in zip(marks, short, strict=True):
        if counts[stem.casefold()] > 1:
            stem = _safe(f"{each.student or Path(each.file).parent.name} {Path(each.file).name}")
        name, number = stem, 1
        while name.casefold() in names:
            number += 1
            name = f"{stem}-{number}"
        names[name.casefold()] = f"{name}.html"
    return list(names.values())


def _safe(text: str) -> str:
    name = re.sub(r"[^\w.-]+", "_", text)[:_LONGEST_NAME].strip("._-") or "feedback"
    return f"_{name}" if _DEVICES.fullmatch(name) else name
