import gzip
from fractions import Fraction

import numpy as np
import openpyxl
import pytest

from exactdp import ImportNotice, InputError, read_model, solve

HEADER = "state,action,next_state,probability,reward\n"
# Throwing is worth 1/3 * 9 + 2/3 * (-1 + 4) = 5.
GAME = "start,throw,won,1/3,9\nlast,cash,won,1,4\nstart,throw,last,2/3,-1\nstart,stop,won,1,2\n"

pytestmark = pytest.mark.filterwarnings("ignore::exactdp.ImportNotice")


@pytest.fixture
def read(tmp_path):
    def read(rows, name="model.csv", header=HEADER, **options):
        (tmp_path / name).write_text(header + rows, encoding="utf-8")
        return read_model(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("options", "value"),
    [
        ({}, 5),
        ({"name": "MODEL.CSV"}, 5),
        ({"minimize": True}, 2),
        ({"turns": 1}, Fraction(7, 3)),
        ({"discount": Fraction(1, 2)}, Fraction(11, 3)),
        ({"discount": 0.5}, Fraction(11, 3)),
        ({"start": "last"}, 4),
        ({"start": "won"}, 0),
        ({"start": {"start": Fraction(1, 2), "last": 0.5}, "turns": 2}, Fraction(9, 2)),
    ],
)
def test_options(read, options, value):
    assert solve(read(GAME, **options)).value == value


def test_positions_are_named_by_state_even_where_play_cannot_go(read):
    problem = read(GAME, start="last")
    assert problem.at("start").state == "start"
    assert solve(problem).action_values(problem.at("start")) == {"throw": 5, "stop": 2}


def test_endings_are_listed_in_a_notice_that_points_at_the_caller(read):
    with pytest.warns(ImportNotice, match="end the game: 'won'") as notices:
        read(GAME)
    assert [notice.filename for notice in notices] == [__file__]


def test_whole_numbers_are_ints_and_a_typed_start_finds_them(read):
    problem = read("0,1,10,1,1\n10,-2,2,1,5\n", start="10")
    assert problem.start.state == 10
    assert solve(problem).action_values(problem.start) == {-2: 5}


def test_repeated_rows_add_up(read):
    assert solve(read("a,go,b,25%,4\na,go,b,25%,4\na,go,b,0.5,2\n")).value == 3


def test_thirds_saved_by_a_spreadsheet(read):
    with pytest.warns(ImportNotice, match=r"half a unit of its last digit: 0\.333333333 as 1/3"):
        problem = read("".join(f"a,go,b,0.333333333,{reward}\n" for reward in (0, 0, 1)))
    assert solve(problem).value == Fraction(1, 3)


@pytest.mark.parametrize("form", ["{!r}", "{:.18e}", "{:.15g}", "{:.10g}", "{:.8f}"])
def test_a_table_written_from_floats(read, form):
    laws = np.random.default_rng(1).dirichlet([0.3] * 8, size=40).tolist()
    rows = [f"0,{a},0,{form.format(p)},{a}\n" for a, law in enumerate(laws) for p in law]
    with pytest.warns(ImportNotice, match="largest took the difference") as notices:
        problem = read("".join(rows), discount=0.5)
    assert (len(notices), solve(problem).value) == (1, 78)


@pytest.mark.parametrize(
    "header",
    [
        "from_state,action,to_state,probability,reward",
        "idstatefrom,idaction,idstateto,probability,reward",
        "s,a,s',p,r",
        'From,Decision,To,"P(s\'|s,a)",Reward (EUR)',
        "source,action,target,prob,payoff",
    ],
)
def test_other_headings(read, header):
    assert solve(read(GAME, header=header + "\n")).value == 5


def test_a_column_of_its_own_name_wins_and_the_rest_are_named(read):
    with pytest.warns(ImportNotice, match="not read: 'to'"):
        assert solve(read("a,go,b,1,3,a\n", header=HEADER[:-1] + ",to\n")).value == 3
    with pytest.raises(InputError, match="two columns are named state: 'from', 's'"):
        read(GAME, header="from,s,a,to,p,r\n")


def test_costs_are_read_only_to_be_minimised(read):
    header = HEADER.replace("reward", "Cost")
    assert solve(read(GAME, header=header, minimize=True)).value == 2
    with pytest.raises(InputError, match="give the option `minimize`"):
        read(GAME, header=header)


@pytest.mark.parametrize("column", ["done", "Terminated", "is_terminal"])
@pytest.mark.parametrize(
    ("row", "value"),
    [("a,1,5,True", 5), ("a,1,5,1", 5), (",1,5,yes", 5), ("a,1,5,FALSE", 10), ("a,1,5,", 10)],
)
def test_a_row_that_is_done_ends_the_game(read, column, row, value):
    problem = read(f"a,go,{row}\n", header=f"{HEADER[:-1]},{column}\n", discount=Fraction(1, 2))
    assert solve(problem).value == value


def test_done_must_be_true_or_false(read):
    with pytest.raises(InputError, match="line 2: 'soon' does not say"):
        read("a,go,a,1,5,soon\n", header=HEADER[:-1] + ",done\n")


def test_a_workbook_and_a_packed_table(tmp_path):
    book = openpyxl.Workbook()
    for line in (HEADER + GAME).splitlines():
        book.active.append([float(Fraction(x)) if x[-1].isdigit() else x for x in line.split(",")])
    book.save(tmp_path / "model.xlsx")
    (tmp_path / "model.csv.gz").write_bytes(gzip.compress((HEADER + GAME).encode()))
    for name in "model.xlsx", "model.csv.gz":
        assert solve(read_model(tmp_path / name)).value == 5


def test_names_that_look_alike_get_a_notice(read):
    with pytest.warns(ImportNotice, match="spelt almost alike.*'last', 'Last'"):
        read(GAME + "Last,sell,won,1,8\n")
    with pytest.warns(ImportNotice, match="'go', 'Go'"), pytest.raises(InputError, match="sum"):
        read("a,go,b,1/2,0\na,Go,c,1/2,0\n")


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("a,go,b,0.33,0\n" * 3, {}, r"line 2: .*'go' in state 'a' sum to 99/100.*1/3.*2, 3, 4"),
        ("a,go,b,1/3,0\n" * 2, {}, r"sum to 2/3 .*missing or mistyped"),
        ("a,go,b,50,0\n" * 2, {}, "line 2: the probability '50' is not from 0 to 1.*25%"),
        ("a,go,b,-1/2,0\n", {}, "not from 0 to 1"),
        ("a,go,b,-0.123456789,0\n", {}, r"line 2: .*include -0\.123456789"),
        ("a,go,b,45663,0\n", {}, "line 2: .*date"),
        ("a,go,b,06-Jan,0\n", {}, "line 2: the probability '06-Jan' is a date"),
        ("a,go,b,1,1e999999999\n", {}, "line 2: the reward .*out of range"),
        (GAME + "Total,,,3,14\n", {}, "line 6: the next_state is empty"),
        ('a,go,"b,1,0\nb,go,c",1,0\n', {}, "line 2: .*stray quote"),
        (GAME, {"start": "Start"}, "no state 'Start'. Choose from 'start', "),
        (GAME, {"start": {"last": Fraction(1, 2)}}, "probabilities of the start sum to 1/2"),
        (GAME, {"discount": 1.5}, "from 0 to 1, not 3/2"),
        (GAME, {"until": "won"}, r"Only a \.drn file"),
        (GAME, {"max_positions": 2}, "more than 2 positions"),
        (GAME, {"rewards": "points"}, r"Only a \.drn file"),
        (GAME, {"name": "model.ods"}, r"Save it as a \.csv"),
    ],
)
def test_a_faulty_model_is_refused(read, rows, options, message):
    with pytest.raises(InputError, match=message):
        read(rows, **options)
