"""Policy iteration in integers, on one component.

    total reward:    V(x)        = max over actions of  reward + sum of p(y) V(y)
    average reward:  h(x) + gain = max over actions of  reward + sum of p(y) h(y)

Solve the equations of one policy, switch wherever another action is strictly better, and stop when
none is. No policy comes twice, and the last comparison proves the equation at every state.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

from exactdp.exact.infinite.component import Action, Component, Policy
from exactdp.exact.infinite.policies import closed_states, leading_to, leaving
from exactdp.exact.infinite.warm_start import guess
from exactdp.exact.linear.approximate import Row
from exactdp.exact.linear.refinement import FEW_UNKNOWNS, Estimate, estimate_linear, solve_linear
from exactdp.support.progress import progress

# For the guess. The values of an endless game grow as 1/leak, and must leave digits to compare.
_TOTAL_LEAK = 1e-12
_AVERAGE_LEAK = 1e-7
_ESTIMATED_ROUNDS = 1_000


@dataclass
class Evaluated:
    """A policy, and its `values` and `gain` as numerators over `denominator`."""

    policy: Policy
    values: list[int]
    gain: int
    denominator: int
    tied: list[int]  # The edges of the actions that are just as good as the policy's.


Solver: TypeAlias = Callable[[list[Row], list[int]], Estimate]
Rounds: TypeAlias = Callable[[Component, Policy, Solver], Iterator[Evaluated]]


def best_total(component: Component) -> Evaluated:
    """The best of the policies that leave the component for sure. No loop in it may gain."""
    return _best(component, _total_rounds, _TOTAL_LEAK)


def best_gain(component: Component) -> Evaluated:
    """For an end component, where the best gain is the same from every state."""
    return _best(component, _gain_rounds, _AVERAGE_LEAK)


def _best(component: Component, rounds: Rounds, leak: float) -> Evaluated:
    """Exact rounds are dear. Floats find the start, and estimates settle the near ties in it."""
    policy = [0] * len(component)
    if len(component) > FEW_UNKNOWNS and any(len(actions) > 1 for actions in component.actions):
        estimated = islice(
            rounds(component, guess(component, leak), estimate_linear), _ESTIMATED_ROUNDS
        )
        policy = _last(progress(estimated, "Improving the strategy", "rounds")).policy
    return _last(rounds(component, policy, lambda rows, rhs: (*solve_linear(rows, rhs), 0)))


def _last(rounds: Iterable[Evaluated]) -> Evaluated:
    return deque(rounds, maxlen=1).pop()


def _total_rounds(component: Component, better: Policy, solve: Solver) -> Iterator[Evaluated]:
    """Exact improvement never makes a policy stay for ever: the loop that it closed would gain."""
    policy = None
    while better != policy:
        policy = leaving(component, better)
        values, denominator, error = solve(*_equations(component.played(policy)))
        better, tied = _improve(component, policy, (values, denominator, error), gain=0)
        yield Evaluated(policy, values, 0, denominator * component.scale, tied)


def _gain_rounds(component: Component, better: Policy, solve: Solver) -> Iterator[Evaluated]:
    """Each policy is made to lead to one closed class, so that it has one gain.

    A closed class in which a state has just switched has a higher gain than the old class.
    """
    policy, anchor = [-1] * len(component), 0
    while better != policy:
        anchor = next(
            (i for i in closed_states(component, better) if better[i] != policy[i]), anchor
        )
        policy = leading_to(component, better, [anchor])
        rows, rhs = _equations(component.played(policy))
        # The anchor's bias is 0, which frees its column for the gain.
        for row, action in zip(rows, component.played(policy), strict=True):
            row[anchor] = action.turns
        values, denominator, error = solve(rows, rhs)
        gain, values[anchor] = values[anchor], 0
        better, tied = _improve(component, policy, (values, denominator, error), gain)
        yield Evaluated(policy, values, gain, denominator * component.scale, tied)


def _equations(played: list[Action]) -> tuple[list[Row], list[int]]:
    rows = [{j: -weight for j, weight in action.weights.items()} for action in played]
    for i, action in enumerate(played):
        rows[i][i] = rows[i].get(i, 0) + action.total
    return rows, [action.constant for action in played]


def _improve(
    component: Component, policy: Policy, solved: Estimate, gain: int
) -> tuple[Policy, list[int]]:
    """The policy with beaten actions replaced. If there are none, also the edges that tie.

    A state's value is raised, rounding down, as soon as it can do better. It stays a lower bound,
    and good news runs the length of a corridor in one round instead of one state a round.
    """
    values, denominator, error = solved[0].copy(), solved[1], solved[2]
    better, tied, margin = policy.copy(), [], 16 * error
    for order in (range(len(component) - 1, -1, -1), range(len(component))):
        for i in order:
            actions = component.actions[i]
            # By how much each action beats the state's value, times the action's total.
            excess = [
                constant * denominator
                + sum([weight * values[j] for j, weight in weights.items()])
                - turns * gain
                - total * values[i]
                for _, total, weights, turns, _, constant in actions
            ]
            for k, action in enumerate(actions):
                total = actions[better[i]].total
                if excess[k] == 0:
                    tied.append(action.edge)
                if excess[k] * total > (excess[better[i]] + margin * total) * action.total:
                    better[i] = k
            values[i] += max(0, excess[better[i]] // actions[better[i]].total)
        if better == policy:
            break
    return better, tied
