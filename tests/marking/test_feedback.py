"""The page that each student gets."""

import pytest
import zoo
from commands import output, refusal
from hand_ins import BEST_TABLE, DICE, write_files, zipped
from viewers import PHONE, chromium_page, html_text

from exactdp import Mark, explore, solve
from exactdp.games import shut_the_box
from exactdp.marking.comparison import comparisons
from exactdp.marking.feedback import feedback_page, page_names
from exactdp.marking.judge import Judge

DOWNLOAD = {
    "Student A_1_assignsubmission_file_/best.csv": BEST_TABLE,
    "Student B_2_assignsubmission_file_/eager.csv": "action,<img src=x>\nbuy,1",
    "<b>Student C_3_assignsubmission_file_/crash.py": "raise ValueError('<script>x</script>')",
}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("class"), {"class.zip": zipped(DOWNLOAD)})
    for _ in range(2):  # The pages of an earlier run are no student's work.
        printed = output("mark", "dice-trading", folder, "--feedback", folder / "pages")
        assert "Wrote 3 pages" in printed
    return {path.stem: path for path in (folder / "pages").iterdir()}


def test_a_page_has_the_value_the_regret_and_the_mistakes(pages):
    text = html_text(pages["Student_B"].read_text("utf-8"))
    assert "Its value 35.828959 (exactly 33692477003915/940369969152)" in text
    assert "Regret 1.792569" in text
    assert "shop(points=7, dice=2) at t = 3 buy wait 0.200474" in text
    assert "'<img src=x>'" in text


def test_a_page_shows_nothing_of_the_others(pages):
    own = {"Student_A": "best.csv", "Student_B": "eager.csv", "b_Student_C": "crash.py"}
    for name, path in pages.items():
        page = path.read_text("utf-8")
        assert [file for file in own.values() if file in page] == [own[name]]
        assert [letter for letter in "ABC" if f"Student {letter}" in page] == [name[-1]]


def test_work_with_no_value_gets_its_cause_as_text_and_no_answer(pages):
    text = html_text(pages["b_Student_C"].read_text("utf-8"))
    assert "<b>Student C" in text
    assert "ValueError: <script>x</script>" in text
    assert "37.62" not in text


def test_a_page_fits_a_phone(pages):
    with chromium_page(pages["Student_B"], viewport=PHONE) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert set(page.locator("td.wrong").all_inner_texts()) == {"buy"}
        assert set(page.locator("td.instead").all_inner_texts()) == {"wait"}


def compared(problem, strategy):
    judge = Judge(problem)
    return comparisons(judge, judge.value(strategy).played)


def test_the_two_tables_differ_just_where_it_errs():
    [found] = compared(DICE, lambda t, x: "buy" if x.dice == 1 and t <= 5 else "wait")
    assert (found.wrong, set(found.played.fields)) == (6, {"t", "dice"})
    differing = {
        (tuple(map(str, key)), cell.text, found.best.cells[key].text)
        for key, cell in found.played.cells.items()
        if cell != found.best.cells[key]
    }
    assert differing == {(("1", "5"), "buy", "wait")}


def test_a_game_with_one_decision_and_one_with_too_many():
    judge = Judge(explore(zoo.stay_or_quit()))
    text = html_text(feedback_page(judge, judge.explained(judge.value(lambda t, x: "quit"))))
    assert "Its value 5 Best play +∞ Regret +∞" in text
    assert "Those you missed are boxed. action stay" in text
    box = shut_the_box.problem()
    [found] = compared(box, solve(box).strategy)
    assert (found.wrong, found.played) == (0, None)


def test_names_of_pages_are_safe_and_distinct():
    students = ["../A", "CON", "é" * 300, "Student A", "student a", "Student/A", "?"]
    files = ["a/plan.py", "a/plan.csv", "b/plan.py", "solo.py"]
    marks = [Mark("x/p.py", "optimal", student=name) for name in students]
    assert page_names(marks + [Mark(file, "optimal") for file in files]) == [
        f"{name}.html"
        for name in [
            *("A", "_CON", "é" * 50, "Student_A_p.py", "student_a_p.py-2", "Student_A_p.py-3"),
            *("feedback", "a_plan.py", "a_plan.csv", "b_plan.py", "solo"),
        ]
    ]


def test_pages_are_not_written_among_the_submissions(tmp_path):
    write_files(tmp_path, {"a.html": "work"})
    for named in (tmp_path, tmp_path / "a.html"):
        assert "of their own" in refusal("mark", "dice-trading", named, "--feedback", tmp_path)


def test_advice_on_adapters_is_for_the_lecturer_alone(tmp_path):
    write_files(tmp_path, {"a.py": "def policy(t, points, dice): return 'wait'"})
    printed = output("mark", "dice-trading", tmp_path / "a.py", "--feedback", tmp_path / "pages")
    page = html_text((tmp_path / "pages" / "a.html").read_text("utf-8"))
    assert "--adapter" in printed
    assert "no function strategy" in page
    assert "--adapter" not in page
