"""From rules to a problem."""

import gc
import random
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

import numpy as np

from exactdp.model import diagnosis
from exactdp.model.builder import Builder
from exactdp.model.graph import ENDING
from exactdp.model.position import Paid, Position
from exactdp.model.problem import Problem
from exactdp.support.errors import MisuseError, ModelError
from exactdp.support.numbers import brief, exact, exact_text, whole_number

MAX_POSITIONS = 3_000_000
MAX_HORIZON = 10**100
POSITION_LIMIT = ContextVar("POSITION_LIMIT", default=MAX_POSITIONS)


def explore(
    start: Position,
    *,
    turns: int | None = None,
    final: Callable[[Position], Any] | None = None,
    discount: Any = 1,
    minimize: bool = False,
    max_positions: int | None = None,
) -> Problem:
    """Run the rule of every position that play can reach from `start`, once.

    Play stops on entering turn `turns`, and is then paid `final(position)`. The rewards of turn
    `t` weigh `discount**t`. A model with more than `max_positions` positions is refused;
    the default is 3,000,000.
    """
    check_position(start)
    if turns is not None:
        turns = whole_number(turns, "turns", 0)
        if turns > MAX_HORIZON:
            raise ModelError("turns may be at most 10**100.", "For more, use long_run.")
    if final is not None and not callable(final):
        raise MisuseError(f"final must be a function of the position, not {brief(final)}.")
    if final is not None and turns is None:
        raise ModelError("final is paid when the turns run out, so it needs turns= as well.")
    discount = Fraction(exact(discount, "the discount"))
    if not 0 <= discount <= 1:
        raise ModelError(f"the discount must be from 0 to 1, not {exact_text(discount)}.")
    limit = POSITION_LIMIT.get() if max_positions is None else max_positions
    limit = whole_number(limit, "max_positions", 1)
    with _watching_for_side_effects(start):
        return _compile(start, turns, final, discount, bool(minimize), limit, within_turn=False)


def explore_from(problem: Problem, position: Position, t: int) -> Problem:
    """The rest of `problem` for a player who is put at `position` in turn `t`."""
    turns = None if problem.turns is None else problem.turns - t
    if turns == 0 and not position._key_[0].is_turn:
        raise ModelError(f"{position!r} is a phase, and play has stopped by turn {t}.", "Lower t.")
    question = turns, problem.final, problem.discount, problem.minimize, problem.max_positions
    return _compile(position, *question, within_turn=True)


def check_position(position: object) -> None:
    if type(position) is Paid:
        raise MisuseError(f"Expected a position, not {position!r}.", "Pay that reward in a @phase.")
    if not isinstance(position, Position):
        raise MisuseError(
            f"Expected a position, not {_sketch(position)}.",
            "A position is made by calling a function that is marked @turn or @phase: is the "
            "decorator or the call missing?",
        )
    try:
        hash(position._key_)
    except TypeError:
        raise diagnosis.unhashable(position._key_) from None


def _sketch(thing: object) -> str:
    has_repr = type(thing).__repr__ is not object.__repr__
    return brief(thing) if has_repr else f"a {type(thing).__name__}"


def _compile(
    start: Position,
    turns: int | None,
    final: Callable[[Position], Any] | None,
    discount: Fraction,
    minimize: bool,
    max_positions: int,
    within_turn: bool,
) -> Problem:
    with collector_paused():
        graph = Builder(start, turns, max_positions).build(within_turn)
    if graph.has_loops:
        diagnosis.check_phase_loops(graph)
    problem = Problem(graph, turns, discount, minimize, final, max_positions)
    if turns is not None:
        _fill_end_values(problem, turns)
    return problem


def _fill_end_values(problem: Problem, turns: int) -> None:
    graph = problem.graph
    for node in np.flatnonzero(graph.is_turn & (graph.kind == ENDING)).tolist():
        problem.end_values[node] = graph.rewards[graph.first[node]]
    if problem.final is None:
        return
    last = np.flatnonzero(graph.first_turn == turns) if graph.is_graded else problem.layers[turns]
    for node in last[graph.is_turn[last] & (graph.kind[last] != ENDING)].tolist():
        try:
            problem.end_values[node] = diagnosis.end_value(problem.final(graph.position(node)))
        except Exception as error:
            failure = diagnosis.describe_failure("`final`", error)
            raise diagnosis.error_at(graph, node, *failure) from error


@contextmanager
def _watching_for_side_effects(start: Position) -> Iterator[None]:
    """Rules written like a simulation run without an error, and give a wrong value."""
    attributes = getattr(start._key_[0].owner, "__dict__", {})
    before, lots = dict(attributes), random.getstate()
    yield
    # In a pool of threads, the draw may well be another thread's.
    if random.getstate() != lots and threading.current_thread() is threading.main_thread():
        warnings.warn(
            "The rules drew from `random`. A rule runs once for each position, so that one draw "
            "now counts as certain. Write chance(law, lambda outcome: ...) instead.",
            stacklevel=4,
        )
    if changed := [name for name, value in before.items() if attributes.get(name) is not value]:
        warnings.warn(
            f"The rules changed self.{changed[0]}. A rule runs once for each position, so "
            "whatever changes in play must be one of its arguments.",
            stacklevel=4,
        )


@contextmanager
def position_limit(most: int) -> Iterator[None]:
    """Change the default of `max_positions`, for calls of `explore` inside a user's model."""
    token = POSITION_LIMIT.set(most)
    try:
        yield
    finally:
        POSITION_LIMIT.reset(token)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Python's cycle collector would walk the growing graph again and again, to find nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
