"""Where a policy of a component leads, and mending one that circles where it should not."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from exactdp.exact.infinite.component import Component, Policy
from exactdp.model.arrays import strong_components


def closed_states(component: Component, policy: Policy) -> list[int]:
    """The states of the classes that the policy never leaves."""
    if len(component) == 1:
        return [0]
    steps = [(i, j) for i, action in enumerate(component.played(policy)) for j in action.weights]
    source, target = np.array(steps).T
    label = strong_components(len(component), source, target)
    leaking = label[source[label[source] != label[target]]]
    closed: list[int] = np.flatnonzero(~np.isin(label, leaking)).tolist()
    return closed


def leaving(component: Component, policy: Policy) -> Policy:
    """The policy, changed only at the states from which it would never leave the component."""
    goal = [i for i, action in enumerate(component.played(policy)) if action.leaves]
    exits = (
        (i, k) for i, row in enumerate(component.actions) for k, a in enumerate(row) if a.leaves
    )
    return leading_to(component, policy, goal, exits)


def leading_to(
    component: Component, policy: Policy, goal: list[int], exits: Iterable[tuple[int, int]] = ()
) -> Policy:
    """The policy, changed where it cannot get to the goal, so that it does or takes an exit."""
    if len(goal) == len(component):
        return policy
    into: list[list[tuple[int, int]]] = [[] for _ in policy]
    for i, actions in enumerate(component.actions):
        for k, action in enumerate(actions):
            for j in action.weights:
                into[j].append((i, k))
    # Work back from the goal, by (state, action). The policy's own actions jump the queue.
    queue = deque([*((i, policy[i]) for i in goal), *exits])
    led: dict[int, int] = {}
    while queue:
        state, number = queue.popleft()
        if state not in led:
            led[state] = number
            for i, k in into[state]:
                (queue.appendleft if k == policy[i] else queue.append)((i, k))
    return [led.get(i, k) for i, k in enumerate(policy)]
