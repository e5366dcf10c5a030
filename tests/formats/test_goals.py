"""`reach` and `until`: the questions that Storm asks about a label."""

import math
import random
from fractions import Fraction

import pytest

from exactdp import ImportNotice, InputError, evaluate, read_model, solve, verify

pytestmark = pytest.mark.filterwarnings("ignore::exactdp.ImportNotice")


def write(folder, states, goal):
    """Each state is a list of actions, and each of those a reward and a list of next states."""
    lines = ["@type: MDP", "@parameters", "", "@reward_models", "r", "@nr_states", len(states)]
    lines += ["@nr_choices", sum(map(len, states)), "@model"]
    for state, actions in enumerate(states):
        lines.append(f"state {state} [0]{' init' * (state == 0)}{' goal' * (state in goal)}")
        for action, (reward, targets) in enumerate(actions):
            lines.append(f"\taction {action} [{reward}]")
            for to in sorted(set(targets)):
                lines.append(f"\t\t{to} : {Fraction(targets.count(to), len(targets))}")
    (folder / "model.drn").write_text("\n".join(map(str, lines)) + "\n")
    return folder / "model.drn"


def random_model(seed, largest, rewards):
    """The last state is a goal that loops and pays."""
    rng = random.Random(seed)
    size = rng.randint(2, largest)

    def action():
        return rng.choice(rewards), rng.choices(range(size), k=rng.choice([1, 1, 2, 3]))

    states = [[action() for _ in range(rng.randint(1, 3))] for _ in range(size - 1)]
    return [*states, [(1, [size - 1])]], {size - 1, rng.choice([size - 1, rng.randrange(size)])}


def values(path, size, **options):
    problem = read_model(path, **options)
    solution = solve(problem)
    assert evaluate(problem, solution.strategy).value == solution.value
    return [solution.value_at(problem.at(state), 0) for state in range(size)]


def test_a_goal_that_loops_and_pays(tmp_path):
    path = write(tmp_path, [[(2, [0, 1])], [(1, [1])]], goal={1})
    assert values(path, 2, until="goal") == [4, 0]
    assert values(path, 2, reach="goal") == [1, 1]
    assert values(path, 2, reach="goal", turns=2) == [Fraction(3, 4), 1]
    assert values(path, 2, until="goal", discount=0.5) == [Fraction(8, 3), 0]
    with pytest.warns(ImportNotice, match="labels 'goal' are not read.*`until`.*`reach`"):
        assert values(path, 2) == [math.inf, math.inf]


def test_a_free_loop_is_no_way_to_the_goal(tmp_path):
    path = write(tmp_path, [[(0, [0]), (5, [1])], [(0, [1])]], goal={1})
    with pytest.warns(ImportNotice, match="loop for free in the states 0"):
        solution = solve(read_model(path, until="goal", minimize=True))
    assert solution.action_values(solution.problem.start) == {1: 5}
    verify(solution)
    with pytest.warns(ImportNotice, match="can miss 'goal' from the states 0"):
        assert solve(read_model(path, until="goal")).value == math.inf


def test_the_way_out_of_a_free_loop_is_named(tmp_path):
    path = write(tmp_path, [[(0, [1]), (5, [2])], [(0, [0]), (3, [2])], [(0, [2])]], goal={2})
    solution = solve(read_model(path, until="goal", minimize=True))
    assert solution.action_values(solution.problem.start) == {1: 5, "1 in state 1": 3}


def test_a_trap_costs_infinity_even_if_it_pays(tmp_path):
    path = write(tmp_path, [[(0, [1, 2]), (7, [2])], [(-1, [1])], [(0, [2])]], goal={2})
    assert values(path, 3, until="goal", minimize=True) == [7, math.inf, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"until": "end"}, "no state has the label 'end'. Choose from 'init', 'goal'"),
        ({"until": "goal", "reach": "goal"}, "Ask for one"),
        ({"rewards": "r", "reach": "goal"}, "Ask for one"),
    ],
)
def test_a_faulty_question_is_refused(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        read_model(write(tmp_path, [[(1, [1])], [(1, [1])]], goal={1}), **options)


@pytest.mark.parametrize("option", ["reach", "until"])
@pytest.mark.parametrize("aim", ["min", "max"])
def test_storm_agrees_on_random_models(tmp_path, option, aim):
    stormpy = pytest.importorskip("stormpy")
    question = stormpy.parse_property(f'{"P" if option == "reach" else "R"}{aim}=? [F "goal"]')
    for seed in range(50):
        states, goal = random_model(seed, 7, [0, 0, 0, 1, 2, 5])
        path = write(tmp_path, states, goal)
        model = stormpy.build_model_from_drn[stormpy.Rational](str(path))
        result = stormpy.model_checking(model, question, environment=stormpy.environments.exact())
        texts = [str(result[state].value) for state in range(len(states))]
        theirs = [math.inf if text == "inf" else Fraction(text) for text in texts]
        assert values(path, len(states), **{option: "goal"}, minimize=aim == "min") == theirs, seed
