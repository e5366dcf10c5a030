import json

import pytest
from example_models import example
from viewers import html_text, need_pango, pdf_text

from exactdp import InputError, solve, write_report
from exactdp.report import any_model


@pytest.fixture
def problem(monkeypatch):
    monkeypatch.setattr(any_model, "RUNS", 50)
    return example("inventory").problem()


def test_the_suffix_picks_the_one_file_to_write(problem, tmp_path):
    write_report(problem, tmp_path / "new" / "key.JSON")
    write_report(solve(problem), str(tmp_path / "new" / "key.html"))
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"key.JSON", "key.html"}
    assert json.loads((tmp_path / "new" / "key.JSON").read_text())["answers"]["value"] == "67/16"
    text = html_text((tmp_path / "new" / "key.html").read_text("utf-8"))
    assert "How much should a shop order each month?" in text
    assert "67/16" in text
    assert ".csv" not in text


def test_a_handout_has_the_rules_and_no_answer(problem, tmp_path):
    need_pango()
    write_report(problem, tmp_path / "sheet.pdf", handout=True)
    text = pdf_text(tmp_path / "sheet.pdf")
    assert "Order as many units as fit" in text
    assert "67/16" not in text
    assert "Answers" not in text


def test_a_slip_is_refused_before_any_work(problem, tmp_path):
    with pytest.raises(InputError, match=r"End it in \.pdf"):
        write_report(problem, tmp_path / "key.docx")
    with pytest.raises(InputError, match="explore"):
        write_report(problem.start, tmp_path / "new" / "key.pdf")
    with pytest.raises(InputError, match="no file name"):
        write_report("key.pdf", problem)
    assert list(tmp_path.iterdir()) == []
