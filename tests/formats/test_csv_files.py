import csv
import io
import math
import sys
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactdp.formats import text
from exactdp.formats.cells import tidy
from exactdp.formats.tables import csv_text, read_table
from exactdp.support.errors import InputError

CLEAN = "next_state,reward\nété,0.25\nhiver,-1400.5\n"
CONTENT = [("été", Fraction(1, 4)), ("hiver", Fraction(-2801, 2))]


@pytest.fixture
def read(tmp_path):
    def read(content, required=("next_state", "reward"), optional=()):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, required, optional)

    return read


SAVED = {
    "clean": CLEAN,
    **{
        code: CLEAN.encode(code)
        for code in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
    },
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'next_state,reward\nété,"0,25"\nhiver,"-1.400,5"\n',
    "order and case": "REWARD,Next State\n1/4,été\n-2801/2,hiver\n",
    "spaces": ' next_state , reward \n "été" , 25 % \nhiver\u00a0,\u22121\u202f400.5\n',
    "blank rows": "\n\nnext_state,reward\n,\nété,25%\n  \nhiver,-1400 1/2\n,,,\n",
    "title": 'Rewards; 5" wide, by season\nreward\n\n' + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "other columns": ",next_state,reward,note,\n0,été,0.25,warm,\n1,hiver,-1400.5\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, name):
    rows = read(SAVED[name]).rows
    assert [(row["next_state"], row.number("reward")) for row in rows] == CONTENT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (b"\xef\xbb\xbf\r\n", "is empty"),
        (b"PK\x03\x04....", "zip archive.*save it as CSV"),
        (CLEAN.encode("utf-16")[:-1], "cut off"),
        (CLEAN + "\0\0\0", "line 4: the control character"),
        ("next_state,reward\n", "line 1: no rows follow"),
        (
            "Title\nnext_state;rewad\na;1\n",
            "line 2: no column is named reward in 'next_state;rewad'",
        ),
        ("next_state,reward,Reward\na,1,2\n", "line 1: two columns are named reward"),
        ("next_state,reward,\na,0,5,\n", 'line 2: the row has 3 cells.*"0,5"'),
        ('next_state,reward\n"a,1\nb,2\n', "line 2: a quote .* never closed"),
        ('next_state,reward\n"a\nb",1\n\nc,x\n', "line 5: the reward 'x' is not a number"),
        ("next_state,reward\na,1\nb", "line 3: the reward is empty.*cut off"),
        ("next_state,reward\na,1e999999999\n", "line 2: the reward .* out of range"),
        ("next_state,reward\na,1/0\n", "divides by zero"),
        ("next_state,reward\na,inf\n", "not a number"),
        ("next_state,reward\na,10²\n", "not a number"),
        ("next_state,reward\na,1 234/5\n", "not a number"),
        ('next_state,reward\na,"1,250"\n', "line 2: .*ambiguous.*1250.*1,2500"),
        ("next_state;reward\na;1,250\n", "ambiguous"),
        ("next_state;reward\na;1.250\n", "ambiguous"),
        ("next_state;reward\na;0,5\nb;1.250\n", "line 3: .*ambiguous"),
    ],
)
def test_a_file_in_doubt_is_refused_with_line_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        [row.number("reward") for row in read(content).rows]


@pytest.mark.parametrize(
    "date",
    [
        "06-Jan",
        "1-Jun",
        "Jan-36",
        "01. Jun",
        "1-juin",
        "janv.-36",
        "1/6/2025",
        "2025-01-06",
        "01.06.25",
        "1/6/2025 0:00",
        "1月6日",
    ],
)
def test_a_fraction_that_became_a_date_is_named_as_that(read, date):
    with pytest.raises(InputError, match=r"line 2: the reward .* is a date: a spreadsheet"):
        read(f"next_state,reward\na,{date}\n").rows[0].number("reward")


@pytest.mark.parametrize(
    ("separator", "cells", "last"),
    [
        (",", ["1.250"], Fraction(5, 4)),
        (";", ["0,5", "1,250"], Fraction(5, 4)),
        (";", ["0.5", "1.250"], Fraction(5, 4)),
        (";", ["0,125"], Fraction(1, 8)),
        (";", ["12,125%"], Fraction(97, 800)),
        (";", ["1,250,000"], 1_250_000),
        (";", ["1'250.5"], Fraction(2501, 2)),
        (";", ["2,5E-01"], Fraction(1, 4)),
        (",", ["'1/6"], Fraction(1, 6)),
        (",", ["\uff10\uff0e\uff15"], Fraction(1, 2)),
        (",", ["-Infinity"], -math.inf),
    ],
)
def test_numbers_as_people_spell_them(read, separator, cells, last):
    lines = [f"next_state{separator}reward", *(f"a{separator}{cell}" for cell in cells)]
    assert read("\n".join(lines)).rows[-1].value("reward") == last


def test_optional_and_unknown_columns(read):
    table = read("X,x,Action,note\n1,2,go,hm\n", ["action"], ["t", "x", "X"])
    assert (set(table.columns), table.other_columns) == ({"action", "x", "X"}, ["note"])
    assert [table.rows[0][name] for name in ("t", "x", "X")] == ["", "2", "1"]


def test_a_missing_or_oversized_file_is_refused(tmp_path, read, monkeypatch):
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path / "absent.csv", ["a"])
    monkeypatch.setattr(text, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than"):
        read(CLEAN)


def test_text_stays_text_and_numbers_stay_plain():
    row = ["=1+1", "@x", "-a", " +b", "-1/6", Fraction(-10835, 288), -math.inf, None, True, (1, 2)]
    written = next(csv.reader(io.StringIO(csv_text(row, []))))
    assert written[:4] == ["'=1+1", "'@x", "'-a", "' +b"]
    assert written[4:] == ["-1/6", "-10835/288", "-inf", "", "True", "(1, 2)"]


def test_a_very_long_value_reads_back_and_no_limit_of_the_process_changes(read):
    limits = csv.field_size_limit(), sys.get_int_max_str_digits()
    value = Fraction(-(7**80_000), 10**70_000)
    assert read(csv_text(["next_state", "reward"], [["a", value]])).rows[0].value("reward") == value
    assert limits == (csv.field_size_limit(), sys.get_int_max_str_digits())


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.text("=+-@'\",;\t\r\n 1aé"), st.fractions()), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(csv_text(["name", "value"], rows).encode())
    read_back = [(r["name"], r.number("value")) for r in read_table(path, ["name", "value"]).rows]
    assert read_back == [(tidy(name), value) for name, value in rows]
