"""Storm's questions about a label, as models whose total reward is the answer.

For `R=? [F "goal"]`, Storm gives infinity to every strategy that may miss the goal, even if it
then collects nothing. A plain total agrees once every way of missing the goal pays without end.
"""

from dataclasses import replace

import numpy as np

from exactdp.formats.columns import Column, bounds
from exactdp.formats.moves import Moves
from exactdp.model.arrays import Indices, Mask, strong_components
from exactdp.support.notices import listed, notify


def stopping_at(moves: Moves, goal: Mask, prize: int) -> Moves:
    """The states of the goal end the game, and pay the prize."""
    return replace(moves.take(np.flatnonzero(~goal[moves.state])), prize=goal * prize)


def idling_ends(moves: Moves) -> Moves:
    """DRN cannot end play: it writes an ending as a state that only loops, and pays nothing."""
    goes_on = _having(moves, ~(_stays(moves) & _is_free(moves)))
    return moves.take(np.flatnonzero(goes_on[moves.state]))


def missing_is_infinite(moves: Moves, goal: Mask, minimize: bool, label: str) -> Moves:
    """The moves are those that stop at the goal."""
    everything = np.ones(len(moves.state), dtype=bool)
    # The player takes any loop when maximising, and else only where it cannot be avoided.
    endless = ~_is_sure(moves, goal)[moves.state] if minimize else _loops(moves, everything)
    if endless.any():
        notify(
            f"Play can miss {label!r} from the states {_names(moves, endless)}. Storm counts that "
            "as an infinite total, so each step that misses it pays 1 here."
        )
        paid = np.where(endless[moves.move], len(moves.reward.table), moves.reward.codes)
        moves = replace(moves, reward=Column([*moves.reward.table, 1], paid))
    if minimize and (free := _loops(moves, _is_free(moves))).any():
        notify(
            f"Play could loop for free in the states {_names(moves, free)}, but must reach "
            f"{label!r}. So the actions that only keep it there were left out."
        )
        moves = _without_loops(moves, free)
    return moves


def _without_loops(moves: Moves, loops: Mask) -> Moves:
    """In a free loop, play can get to any of its states, and so all are worth its best way out.

    The first state of each loop is given every way out, as `ACTION in state N`. Each other state
    keeps its own ways out, and one action that leads towards the first.
    """
    is_member = _having(moves, loops)
    _, lowest, component = np.unique(
        _components(moves, loops), return_index=True, return_inverse=True
    )
    leader = lowest[component]
    is_leader = leader == np.arange(len(leader))
    kept = np.flatnonzero(~loops | _routes(moves, loops, is_leader))
    lent = np.flatnonzero(~loops & (is_member & ~is_leader)[moves.state])
    names = [f"{moves.action[i]} in state {moves.state[i]}" for i in lent.tolist()]
    state = np.concatenate([moves.state[kept], leader[moves.state[lent]]])
    action = Column(
        [*moves.action.table, *names],
        np.concatenate([moves.action.codes[kept], len(moves.action.table) + np.arange(len(lent))]),
    )
    order = np.argsort(state, kind="stable")
    taken = moves.take(np.concatenate([kept, lent])[order])
    return replace(taken, state=state[order], action=action.take(order))


def _loops(moves: Moves, allowed: Mask) -> Mask:
    """The moves of the end components: where play can stay for ever, and go anywhere at will."""
    stays = allowed & _stays(moves)  # Set aside, or a corridor would lose one state a round.
    allowed = allowed & ~stays
    while True:
        component = _components(moves, allowed)
        is_inner = component[moves.state[moves.move]] == component[moves.next_state]
        inner = allowed & moves.where_all(is_inner)
        if (inner == allowed).all():
            return allowed | stays
        allowed = _never_stuck(moves, inner, np.zeros(len(moves.states), dtype=bool))


def _is_sure(moves: Moves, goal: Mask) -> Mask:
    """The states from which some strategy reaches the goal with probability 1."""
    allowed = ~_stays(moves)
    while True:
        allowed = _never_stuck(moves, allowed, goal)
        has_route = goal | _having(moves, _routes(moves, allowed, goal))
        if has_route[moves.state[allowed]].all():
            return has_route
        allowed &= has_route[moves.state]


def _never_stuck(moves: Moves, allowed: Mask, goal: Mask) -> Mask:
    """The most moves with which play never comes to a state that has none, but for the goal."""
    allowed, left = allowed.copy(), np.bincount(moves.state[allowed], minlength=len(goal)) + goal
    outcomes = np.flatnonzero(allowed[moves.move])
    target = moves.next_state[outcomes]
    entering = moves.move[outcomes[np.argsort(target)]].tolist()
    first = bounds(np.bincount(target, minlength=len(goal))).tolist()
    stuck = np.unique(target[left[target] == 0]).tolist()
    is_allowed, count, state_of = allowed.data, left.data, moves.state.data
    while stuck:
        state = stuck.pop()
        for move in entering[first[state] : first[state + 1]]:
            if is_allowed[move]:
                is_allowed[move] = False
                count[state_of[move]] -= 1
                if not count[state_of[move]]:
                    stuck.append(state_of[move])
    return allowed


def _routes(moves: Moves, allowed: Mask, goal: Mask) -> Mask:
    """For each other state from which play may get to the goal, a move on a shortest way."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    # The nodes are the states, the moves, and a root from which all goals hang.
    states, used = len(goal), np.flatnonzero(allowed & ~goal[moves.state])
    root, goals = states + len(allowed), np.flatnonzero(goal)
    later = np.concatenate([moves.next_state, states + used, np.full(len(goals), root)])
    earlier = np.concatenate([states + moves.move, moves.state[used], goals])
    back = csr_array((np.ones(len(later)), (later, earlier)), shape=(root + 1, root + 1))
    found_by = breadth_first_order(back, root)[1]
    is_route: Mask = found_by[moves.state] == np.arange(states, root)
    return is_route


def _components(moves: Moves, allowed: Mask) -> Indices:
    outcomes = allowed[moves.move]
    source, target = moves.state[moves.move[outcomes]], moves.next_state[outcomes]
    return strong_components(len(moves.states), source, target)


def _stays(moves: Moves) -> Mask:
    return moves.where_all(moves.next_state == moves.state[moves.move])


def _is_free(moves: Moves) -> Mask:
    return moves.where_all(~moves.reward.array(bool, bool))


def _having(moves: Moves, some: Mask) -> Mask:
    """The states that have one of these moves."""
    return np.bincount(moves.state[some], minlength=len(moves.states)) > 0


def _names(moves: Moves, some: Mask) -> str:
    return listed(np.flatnonzero(_having(moves, some)).tolist())
