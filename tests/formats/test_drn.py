import gzip
import io
import lzma
import tarfile
from fractions import Fraction

import pytest

from exactdp import ImportNotice, InputError, read_model, solve
from exactdp.formats import text

pytestmark = pytest.mark.filterwarnings("ignore::exactdp.ImportNotice")

# For points, V = 1 + max(2 + V/3, 3) = 9/2. For time, V = 1 + V/3 = 3/2.
DRN = """\
// A comment
@type: MDP
@parameters

@reward_models
points time
@nr_states
2
@nr_choices
3
@model
state 0 [1, 1] "a [label]" init
\taction go [2, 0]
\t\t0 : 1/3
\t\t1 : 2/3
\taction go [3, 0]
\t\t1 : 1
state 1 [0, 0] done
\taction __NOLABEL__ [0, 0]
\t\t1 : 1
"""

PRISM = """
{kind}
module counter
  s : [0..3] init 0;
  [try] s<3 -> 1/3 : (s'=s+1) + 2/3 : (s'=0);
  [] s=1 -> 1/7 : (s'=3) + 6/7 : (s'=2);
endmodule
label "done" = s=3;
rewards [try] true : 2/7; s=2 : 5; endrewards
"""


@pytest.fixture
def read(tmp_path):
    def read(drn, **options):
        (tmp_path / "model.drn").write_bytes(drn.encode())
        return read_model(tmp_path / "model.drn", **options)

    return read


def test_state_and_action_rewards_add_and_actions_of_one_name_stay_apart(read):
    with pytest.warns(ImportNotice, match="'points', 'time', the first was read"):
        problem = read(DRN)
    assert solve(problem).action_values(problem.start) == {"go 0": Fraction(9, 2), "go 1": 4}


def test_options(read):
    assert solve(read(DRN, rewards="time")).value == Fraction(3, 2)
    assert solve(read(DRN, turns=1, minimize=True)).value == 3
    assert solve(read(DRN.replace(" init", ""), start="1")).value == 0
    with pytest.raises(InputError, match="no reward model named 'cost'"):
        read(DRN, rewards="cost")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " \n\n"),
        ("\t", ""),
        ("\t", " " * 30),
        ("\t", "\u00a0"),
        ("state ", "state\t "),
        (" : ", ":"),
        ("\taction", "//[x=1]\n\taction"),
    ],
)
def test_the_layout_of_lines_is_free(read, old, new):
    assert solve(read(DRN.replace(old, new))).value == Fraction(9, 2)


@pytest.mark.parametrize(("names", "column"), [("b  ", 0), (" b ", 1), (" b", 1), (" b   ", 1)])
def test_an_unnamed_reward_model_shows_by_its_space(read, names, column):
    drn, values = DRN.replace("points time", names), [Fraction(9, 2), Fraction(3, 2)]
    assert solve(read(drn)).value == values[0]
    assert solve(read(drn, rewards="b")).value == values[column]
    assert solve(read(drn, rewards="")).value == values[1 - column]


def chain(reward, stay, leave, value_type="@value_type: double"):
    return (
        f"@type: DTMC\n{value_type}\n@reward_models\n \n@nr_states\n2\n@model\n"
        f"state 0 [{reward}] init\naction 0\n0 : {stay}\n1 : {leave}\nstate 1\naction 0\n1 : 1\n"
    )


@pytest.mark.parametrize("value_type", ["@value_type: double", ""])
def test_doubles_have_ten_digits(read, value_type):
    with pytest.warns(ImportNotice, match=r"333\.3333333 as 1000/3"):
        problem = read(chain("333.3333333", "0.6666666667", "0.3333333333", value_type))
    assert solve(problem).value == 1000
    with pytest.warns(ImportNotice, match="largest change is 1e-12"):
        assert solve(read(chain(1, 1, "1e-12", value_type))).value == 10**12
    with pytest.warns(ImportNotice, match=r"33333333\.33 as"):
        read(chain("33333333.33", 0.5, 0.5, value_type))


def test_a_file_of_exact_numbers_is_not_rounded(read):
    assert solve(read(chain("333.3333333", "2/3", "1/3", ""))).value == Fraction("999.9999999")
    with pytest.raises(InputError, match="not exactly 1"):
        read(chain(1, 1, "1/1000000000000", "@value_type: rational"))


def tar_of(*names):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name in names:
            member = tarfile.TarInfo(name)
            member.size = len(DRN)
            archive.addfile(member, io.BytesIO(DRN.encode()))
    return data.getvalue()


@pytest.mark.parametrize(("suffix", "pack"), [("gz", gzip.compress), ("XZ", lzma.compress)])
def test_packed_files(tmp_path, monkeypatch, suffix, pack):
    def value(data):
        (path := tmp_path / f"model.drn.{suffix}").write_bytes(data)
        return solve(read_model(path)).value

    for content in DRN.encode(), tar_of("model.drn"), tar_of("._model.drn", "model.drn"):
        assert value(pack(content)) == Fraction(9, 2)
    with pytest.raises(InputError, match="holds 2 files"):
        value(pack(tar_of("a.drn", "b.drn")))
    with pytest.raises(InputError, match="damaged or cut off"):
        value(pack(DRN.encode())[:-9])
    monkeypatch.setattr(text, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="larger than"):
        value(pack(DRN.encode() + b"\n" * 1000))


def test_a_loop_that_pays_nothing_is_an_ending(read):
    assert read(DRN, start=1).is_bounded


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("MDP", "CTMC", "line 2: a model of type 'CTMC'"),
        ("@parameters\n", "@parameters\np q", "line 4: the model has parameters"),
        ("@nr_states\n2\n", "", "must give @type and @nr_states"),
        ("@nr_states\n2", "@nr_states\ntwo", "line 8: .*whole number"),
        ("@nr_states\n2", "@nr_states\n" + "9" * 18, "2 states of 9+"),
        ("@nr_choices\n3", "@nr_choices\n4", "3 actions, but @nr_choices is 4"),
        ("// A comment", "state,action", "line 1: .*not in a DRN header"),
        ("1 : 2/3", "1 : 1/3", "line 13: .*sum to 2/3"),
        ("1 : 2/3", "2 : 2/3", "line 15: state 2 is out of range"),
        ("1 : 2/3", "1 : [0.6, 0.7]", "line 15: this is an interval model"),
        ("[1, 1]", "[[1, 1], [1, 1]]", "line 12: this is an interval model"),
        ("@parameters", "@value_type: double-interval", "line 3: this is an interval model"),
        ("1 : 2/3", "1 : two", "line 15: 'two' is not a number"),
        ("1 : 2/3", "1 = 2/3", "line 15: cannot read '1 = 2/3'"),
        ("\taction go [2, 0]\n", "", "line 13: this line is out of place"),
        ("\t\t0 : 1/3\n\t\t1 : 2/3\n", "", "line 13: .*sum to 0"),
        ("[2, 0]", "[2]", "line 13: .*does not fit @reward_models"),
        ("[2, 0]", "[1e999999999, 0]", "line 13: .*out of range"),
        ("[0, 0] done", "done [5, 5]", "line 18: cannot read"),
        ("state 1", "state 0", "line 18: state 1 must come next"),
        (" init", "", "no state is marked `init`"),
        ("done", "init", "states 0, 1 are marked `init`"),
    ],
)
def test_a_faulty_file_is_refused(read, old, new, message):
    with pytest.raises(InputError, match=message) as caught:
        read(DRN.replace(old, new))
    assert caught.value.file.name == "model.drn" not in caught.value.cause
    assert caught.value.remedy


def test_a_file_cut_off_anywhere_is_refused(read):
    for length in range(len(DRN.rstrip())):
        with pytest.raises(InputError):
            read(DRN[:length])


@pytest.mark.parametrize("kind", ["mdp", "dtmc"])
@pytest.mark.parametrize("as_floats", [False, True])
def test_what_storm_exports_has_the_value_that_storm_finds(tmp_path, kind, as_floats):
    stormpy = pytest.importorskip("stormpy")
    (tmp_path / "model.prism").write_text(PRISM.format(kind=kind))
    program = stormpy.parse_prism_program(str(tmp_path / "model.prism"))
    model = stormpy.build_model[stormpy.Rational](program)
    goal = stormpy.parse_property('Rmin=? [F "done"]')
    result = stormpy.model_checking(model, goal, environment=stormpy.environments.exact())
    exported = stormpy.build_model(program) if as_floats else model
    stormpy.io.export_to_drn(exported, str(tmp_path / "model.drn"))
    ours = solve(read_model(tmp_path / "model.drn", minimize=True)).value
    assert ours == Fraction(str(result[model.initial_states[0]].value))
