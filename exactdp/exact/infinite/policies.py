"""Where a policy of a component leads, and mending one that stays where it should not."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from exactdp.exact.infinite.component import Component, Policy
from exactdp.model.arrays import strong_components


def closed_states(component: Component, policy: Policy) -> list[int]:
    """The states of the classes that the policy never leaves."""
    size = len(component)
    if size == 1:
        return [0]
    played = enumerate(component.played(policy))
    source, target = np.array([(i, j) for i, a in played for j in a.form.weights if j < size]).T
    label = strong_components(size, source, target)
    leaking = label[source[label[source] != label[target]]]
    closed: list[int] = np.flatnonzero(~np.isin(label, leaking)).tolist()
    return closed


def next_turn(component: Component, policy: Policy, state: int) -> int:
    """The state if it begins a turn, or else one that does, to which the policy may lead."""
    phases = set(component.phases)
    while state in phases:
        state = min(component.actions[state][policy[state]].form.weights)
    return state


def leaving(component: Component, policy: Policy) -> Policy:
    """The policy, changed on the first side where it would never leave the component."""
    played = component.played(policy)
    if sum(map(len, component.actions)) == len(played) or all(action.leaves for action in played):
        return policy
    if len(attractor(component, policy, [(k,) for k in policy])) == len(policy):
        return policy
    options = [
        [k] if is_second else range(len(actions))
        for k, is_second, actions in zip(policy, component.side, component.actions, strict=True)
    ]
    return _led(policy, attractor(component, policy, options))


def leading_to(component: Component, policy: Policy, goal: int) -> Policy:
    """The policy, changed where it cannot get to the goal, so that it does."""
    options = [range(len(actions)) for actions in component.actions]
    return _led(policy, attractor(component, policy, options, goal=goal))


def attractor(
    component: Component,
    policy: Policy,
    options: Sequence[Iterable[int]],
    *,
    goal: int | None = None,
    opposed: Sequence[bool] = (),
) -> dict[int, int]:
    """The states from which play can be led to the goal, or else out, each with a way to do so.

    At an `opposed` state, all the options must lead there. If the result holds every state, play
    gets there with probability 1.
    """
    size = len(component)
    into: list[list[tuple[int, int]]] = [[] for _ in range(size)]
    queue = deque([] if goal is None else [(goal, policy[goal])])
    resisting: dict[int, set[int]] = {}
    for i, actions in enumerate(component.actions):
        if opposed and opposed[i]:
            resisting[i] = set(options[i])
        for k in options[i]:
            if goal is None and actions[k].leaves:
                (queue.appendleft if k == policy[i] else queue.append)((i, k))
            else:
                for j in actions[k].form.weights:
                    if j < size:
                        into[j].append((i, k))
    # Work back by (state, action). The policy's own actions jump the queue.
    led: dict[int, int] = {}
    while queue:
        state, number = queue.popleft()
        if state in resisting:
            resisting[state].discard(number)
        if state not in led and not resisting.get(state):
            led[state] = policy[state] if state in resisting else number
            for i, k in into[state]:
                (queue.appendleft if k == policy[i] else queue.append)((i, k))
    return led


def _led(policy: Policy, led: dict[int, int]) -> Policy:
    return [led.get(i, k) for i, k in enumerate(policy)]
