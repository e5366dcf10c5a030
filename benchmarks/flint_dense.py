"""FLINT's exact solver of dense linear equations: in policy iteration, and for a chain."""

from fractions import Fraction

from flint import fmpq, fmpz_mat

from benchmarks.workloads import Action, random_model, sparse_chain


def discounted(states: int) -> Fraction:
    model = random_model(states, None)
    policy = [max(actions, key=lambda action: action[0]) for actions in model]
    while True:
        value = _evaluate(policy)

        def worth(action: Action, value: list[fmpq] = value) -> fmpq:
            return action[0] + fmpq(19, 240) * sum(n * value[s] for s, n in action[1].items())

        # `max` returns the first of equals, so a tie keeps the present action.
        better = [max([now, *rest], key=worth) for now, rest in zip(policy, model, strict=True)]
        if better == policy:
            return Fraction(int(value[0].p), int(value[0].q))
        policy = better


def _evaluate(policy: list[Action]) -> list[fmpq]:
    """Solve (240 I - 19 twelfths) v = 240 rewards."""
    matrix = fmpz_mat(len(policy), len(policy))
    for state, (_, law) in enumerate(policy):
        matrix[state, state] = 240
        for successor, twelfths in law.items():
            matrix[state, successor] -= 19 * twelfths
    return list(matrix.solve(fmpz_mat([[240 * reward] for reward, _ in policy])).entries())


def stationary(states: int) -> Fraction:
    """Solve pi (I - P) = 0, with the first equation replaced by sum(pi) = 1."""
    matrix, totals = _identity_less_chain(states)
    matrix = matrix.transpose()
    for state, total in enumerate(totals):
        matrix[0, state] = total
    share = matrix.solve(fmpz_mat([[int(not state)] for state in range(states)]))[0, 0]
    return Fraction(str(share * totals[0]))


def hitting(states: int) -> Fraction:
    """Solve (I - P) h = 1, with the first equation replaced by h(0) = 0."""
    matrix, totals = _identity_less_chain(states)
    for state in range(states):
        matrix[0, state] = int(not state)
    return Fraction(str(matrix.solve(fmpz_mat([[0], *([total] for total in totals[1:])]))[1, 0]))


def _identity_less_chain(states: int) -> tuple[fmpz_mat, list[int]]:
    """I - P with each row multiplied by the total of its odds, and those totals."""
    matrix, rows = fmpz_mat(states, states), sparse_chain(states, None)
    for state, row in enumerate(rows):
        matrix[state, state] = row.total()
        for successor, weight in row.items():
            matrix[state, successor] -= weight
    return matrix, [row.total() for row in rows]
