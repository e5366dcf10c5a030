from fractions import Fraction

import pytest

from exactdp import ImportNotice, InputError, read_model, solve

HEADER = "state,action,next_state,probability,reward\n"
# Throwing is worth 1/3 * 9 + 2/3 * (-1 + 4) = 5.
GAME = "start,throw,won,1/3,9\nlast,cash,won,1,4\nstart,throw,last,2/3,-1\nstart,stop,won,1,2\n"

pytestmark = pytest.mark.filterwarnings("ignore::exactdp.ImportNotice")


@pytest.fixture
def read(tmp_path):
    def read(rows, name="model.csv", **options):
        (tmp_path / name).write_text(HEADER + rows, encoding="utf-8")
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


def test_names_that_look_alike_get_a_notice(read):
    with pytest.warns(ImportNotice, match="spelt almost alike.*'last', 'Last'"):
        read(GAME + "Last,sell,won,1,8\n")
    with pytest.warns(ImportNotice, match="'go', 'Go'"), pytest.raises(InputError, match="sum"):
        read("a,go,b,1/2,0\na,Go,c,1/2,0\n")


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("a,go,b,0.33,0\n" * 3, {}, r"lines 2, 3, 4: .*'go' in state 'a' sum to 99/100.*1/3"),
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
        (GAME, {"discount": 0.9}, r"Fraction\(9, 10\)"),
        (GAME, {"max_positions": 2}, "more than 2 positions"),
        (GAME, {"rewards": "points"}, r"Only a \.drn file"),
        (GAME, {"name": "model.ods"}, r"Save it as a \.csv"),
    ],
)
def test_a_faulty_model_is_refused(read, rows, options, message):
    with pytest.raises(InputError, match=message):
        read(rows, **options)
