from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from exactdp import ImportNotice, InputError, from_arrays, solve

pytestmark = pytest.mark.filterwarnings("ignore::exactdp.ImportNotice")

# The forest, by action, state and next state.
P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
R = np.array([[0, 0], [0, 1], [4, 2]])
PAIRS = {"s_indices": [0, 1, 2] * 2, "a_indices": [0, 0, 0, 1, 1, 1]}
BY_NEXT_STATE = R.T[:, :, None] * np.ones(3)
SPARSE = [sparse.csr_matrix(matrix) for matrix in P]

FORESTS = {
    "by action": (P, R, {}),
    "lists": (P.tolist(), R.tolist(), {}),
    "single precision": (P.astype("float32"), R.astype("float32"), {}),
    "fractions": ((P * 10).round().astype(int).astype(object) * Fraction(1, 10), R, {}),
    "sparse": (SPARSE, sparse.coo_array(R), {}),
    "array of sparse": (np.fromiter(SPARSE, dtype=object), R, {}),
    "rewards by next state": (P, BY_NEXT_STATE, {}),
    "sparse rewards by next state": (SPARSE, [sparse.csr_array(r) for r in BY_NEXT_STATE], {}),
    "by state": (P.transpose(1, 0, 2), R, {}),
    "by state, rewards by next state": (P.transpose(1, 0, 2), BY_NEXT_STATE.transpose(1, 0, 2), {}),
    "lists of single precision": ([[*rows] for rows in P.astype("float32")], R, {}),
    "pairs": (P.reshape(6, 3), R.T.ravel(), PAIRS),
    "sparse pairs": (sparse.lil_matrix(P.reshape(6, 3)), R.T.ravel(), PAIRS),
}


@pytest.mark.parametrize("name", FORESTS)
def test_every_layout_gives_the_same_value(name):
    transitions, rewards, options = FORESTS[name]
    problem = from_arrays(transitions, rewards, discount=Fraction(9, 10), **options)
    assert solve(problem).value == Fraction(6561, 250)


def test_rewards_by_state_alone():
    assert solve(from_arrays(P, [0, 1, 5], start=1, turns=2)).value == 1 + Fraction(9, 2)


def test_floats_get_a_notice():
    with pytest.warns(ImportNotice, match=r"1e-12.*0\.1 as 1/10"):
        from_arrays(P, R)


def test_a_shape_that_fits_both_layouts_is_never_guessed():
    transitions, rewards = [[[1, 0], [1, 0]], [[0, 1], [0, 1]]], [[0, 0], [1, 1]]
    with pytest.raises(InputError, match="fit two layouts"):
        from_arrays(transitions, rewards)
    assert solve(from_arrays(transitions, rewards, layout="pymdptoolbox", turns=2)).value == 1
    assert solve(from_arrays(transitions, rewards, layout="quantecon", turns=2)).value == 0


def test_the_textbook_layout_is_never_taken_for_the_other():
    transitions, rewards = [[[1, 0], [0, 1]]] * 2, [[[0, 0], [0, 0]], [[0, 0], [0, 4]]]
    with pytest.raises(InputError, match="fit two layouts"):
        from_arrays(transitions, rewards)
    assert solve(from_arrays(transitions, rewards, layout="quantecon", discount=0.5)).value == 4
    with pytest.warns(ImportNotice, match="read as pymdptoolbox's"):
        assert solve(from_arrays(transitions, [0, 4], discount=0.5)).value == 0
    assert solve(from_arrays(transitions, [0, 4], layout="quantecon", discount=0.5)).value == 4


@pytest.mark.parametrize(("row", "paid"), [(None, [9, 9]), (None, None), ([np.nan] * 2,) * 2])
def test_an_action_that_a_state_lacks(row, paid):
    transitions, rewards = [[row, [0.5, 0.5]], [[0, 1], row]], [[paid, [6, 0]], [[0, 0], paid]]
    problem = from_arrays(transitions, rewards, layout="quantecon", discount=0.5)
    assert solve(problem).action_values(problem.start) == {1: 4}


def test_probabilities_that_miss_1_by_their_rounding():
    e = np.exp([0, 1, 3])
    with pytest.warns(ImportNotice, match="largest change is 3e-17") as notices:
        problem = from_arrays([[e / e.sum()] * 3], [1, 1, 1], discount=Fraction(1, 2))
    assert (len(notices), solve(problem).value) == (1, 2)


@pytest.mark.parametrize(
    ("discount", "meant"), [(0.5, "1/2"), (np.float32(0.9), "0.9"), (1 - 1e-13, "0.9999999999999")]
)
def test_a_float_discount(discount, meant):
    assert solve(from_arrays([[[1.0]]], [1.0], discount=discount)).value == 1 / (
        1 - Fraction(meant)
    )


@pytest.mark.parametrize("sign", [1, -1])
def test_an_infinite_loss_forbids_an_action_whatever_its_row(sign):
    transitions = [[[0.5, 0.5], [0, 1]], [[0, 1], [np.nan, 7]]]
    rewards = sign * np.array([[5, 10], [-1, -np.inf]])
    problem = from_arrays(
        transitions, rewards, layout="quantecon", discount=Fraction(19, 20), minimize=sign < 0
    )
    assert solve(problem).value == sign * Fraction(-60, 7)
    assert solve(problem).action_values(problem.at(1)) == {0: sign * -20}


@pytest.mark.parametrize(
    ("transitions", "rewards", "options", "message"),
    [
        (R, P, {}, r"shape \(3, 2\).*do not fit"),
        (P, R.T, {}, "do not fit"),
        (None, None, {}, "do not fit"),
        ([], [], {}, "do not fit"),
        (P, R, {"layout": "quantecon"}, "do not fit"),
        (P, R, {"layout": "gym"}, "The layout is"),
        ([[[1, 0], [1]]], [0, 0], {}, "differ in shape"),
        (P * 0.99, R, {}, "action 0 in state 0 sum to 99/100"),
        (P * (1 + 1e-10), R, {}, r"sum to 1 \+ 1e-10, not exactly 1"),
        (P * 0, R, {}, "sum to 0"),
        (P, R + np.inf, {}, "Action 0 in state 0: inf is not a finite"),
        (P * np.nan, R, {}, "nan is not a finite"),
        (P, R.astype(str), {}, "the reward must be"),
        (P, R - np.inf, {}, "State 0 allows no action"),
        (P, R, {"start": 3}, "no state 3"),
        (P.reshape(6, 3), R.ravel(), {"s_indices": PAIRS["s_indices"]}, "6 integers each"),
        (P.reshape(6, 3), R.ravel(), PAIRS | {"a_indices": [0] * 6}, "each pair .* once"),
    ],
)
def test_faulty_arrays_are_refused(transitions, rewards, options, message):
    with pytest.raises(InputError, match=message):
        from_arrays(transitions, rewards, **options)


def values_and_actions(problem, states):
    solution = solve(problem)
    positions = [problem.at(state) for state in range(states)]
    return [float(solution.value_at(x)) for x in positions], map(solution.best_actions, positions)


@pytest.mark.parametrize("is_sparse", [False, True])
def test_pymdptoolbox_agrees(is_sparse):
    toolbox = pytest.importorskip("mdptoolbox")
    forest = pytest.importorskip("mdptoolbox.example").forest
    peer = toolbox.mdp.PolicyIteration(*forest(S=12, p=0.15), 0.95)
    peer.run()
    problem = from_arrays(*forest(S=12, p=0.15, is_sparse=is_sparse), discount=Fraction(19, 20))
    values, best = values_and_actions(problem, 12)
    assert values == pytest.approx(peer.V, rel=1e-10)
    assert all(action in actions for action, actions in zip(peer.policy, best, strict=True))


@pytest.mark.parametrize("is_sparse", [False, True])
def test_pymdptoolbox_agrees_on_its_random_models(is_sparse):
    toolbox = pytest.importorskip("mdptoolbox")
    np.random.seed(1)
    transitions, rewards = pytest.importorskip("mdptoolbox.example").rand(6, 3, is_sparse)
    dense = [np.array([sparse.csr_array(x).toarray() for x in xs]) for xs in (transitions, rewards)]
    peer = toolbox.mdp.PolicyIteration(*dense, 0.9)
    peer.run()
    values, _ = values_and_actions(from_arrays(transitions, rewards, discount=0.9), 6)
    assert values == pytest.approx(peer.V, rel=1e-10)


def test_quantecon_agrees_on_its_random_model_and_on_a_tauchen_chain():
    markov = pytest.importorskip("quantecon.markov")
    peer = markov.random_discrete_dp(6, 3, beta=0.95, random_state=1)
    values, _ = values_and_actions(from_arrays(peer.Q, peer.R, discount=peer.beta), 6)
    assert values == pytest.approx(peer.solve().v, rel=1e-10)
    chain = markov.tauchen(7, 0.9, 0.1)
    income = np.exp(chain.state_values)
    values, _ = values_and_actions(from_arrays(chain.P, income, discount=0.9), 7)
    assert values == pytest.approx(np.linalg.solve(np.eye(7) - 0.9 * chain.P, income), rel=1e-10)


def test_quantecon_agrees():
    markov = pytest.importorskip("quantecon.markov")
    rng = np.random.default_rng(1)
    transitions = rng.multinomial(21, [1 / 7] * 7, size=(7, 3)) / 21
    rewards = rng.integers(-9, 9, size=(7, 3)) / 3
    rewards[::2, 1] = -np.inf
    peer = markov.DiscreteDP(rewards, transitions, 0.9)
    pairs, answer = peer.to_sa_pair_form(), peer.solve()
    indices = {"s_indices": pairs.s_indices, "a_indices": pairs.a_indices}
    for problem in (
        from_arrays(peer.Q, peer.R, discount=Fraction(9, 10)),
        from_arrays(pairs.Q, pairs.R, discount=Fraction(9, 10), **indices),
    ):
        values, best = values_and_actions(problem, 7)
        assert values == pytest.approx(answer.v, rel=1e-10)
        assert all(action in actions for action, actions in zip(answer.sigma, best, strict=True))
