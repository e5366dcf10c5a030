"""A model as a family of games: run once with the stand-in, and again at single values."""

import warnings
from collections.abc import Callable, Hashable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from exactdp.analysis.piecewise.roots import inner_ends
from exactdp.analysis.piecewise.stand_in import USE_SWEEP, Parameter, fractions_of_formulas
from exactdp.exact.solution import Solution
from exactdp.model.diagnosis import describe_failure, error_at
from exactdp.model.graph import CHOICE, START, Graph
from exactdp.model.player import Strategy
from exactdp.model.position import Branch, Position, bare, rule_of, with_fields
from exactdp.model.problem import Problem, check_problem
from exactdp.support.errors import InputError, ModelError
from exactdp.support.numbers import brief, exact_text
from exactdp.support.varying import VETTING

_SHAPE = "so the parameter changes the shape of the game."


class Family:
    """`problem` holds formulas. It has the positions and actions of every game in the range."""

    def __init__(self, model: Callable[..., Problem], parameter: Parameter) -> None:
        self.model, self.parameter = model, parameter
        # By rule and field: the first argument seen there, and whether it holds the parameter.
        self._first: dict[tuple[Any, str], tuple[Any, bool]] = {}
        try:
            self.problem = self._run()
        except Exception as error:
            raise self._explained(error) from error
        self._check_actions(self.problem.graph)

    def _run(self) -> Problem:
        token = VETTING.set(self._vet)
        try:
            with fractions_of_formulas():
                problem = self.model(**{self.parameter.name: self.parameter.stand_in()})
        finally:
            VETTING.reset(token)
        if self.parameter.refusals:
            raise self.parameter.refusals[0]
        check_problem(problem)
        self._vet(problem.start)
        return problem

    def _vet(self, branch: Any) -> Any:
        """An argument may hold the parameter as a setting, the same at every position."""
        if isinstance(branch, Branch):
            rule = rule_of(branch)
            if rule.owner is not None and (rule, "") not in self._first:
                self._first[rule, ""] = None, False
                self._check_setting((type(rule.owner), "self"), self._held(rule.owner), branch)
            for field, argument in zip(rule.fields, bare(branch), strict=True):
                self._check_setting((rule.function, field), argument, branch)
        return branch

    def _check_setting(self, name: tuple[Any, str], argument: Any, branch: Branch) -> None:
        holds = bool(self._held(argument))
        first, held = self._first.setdefault(name, (argument, holds))
        if (holds or held) and (holds != held or hash(argument) != hash(first)):
            self.parameter.refuse(
                f"`{name[1]}` depends on {self.parameter.name} and differs from one position to "
                f"the next, as in {bare(branch)!r}, {_SHAPE}",
                "Pay it as a reward instead",
            )

    def _held(self, thing: Any) -> tuple[Any, ...]:
        """The formulas inside a thing, which all show up when it is hashed."""
        if type(thing) in (int, str, bool):
            return ()
        if isinstance(thing, tuple | frozenset):  # A frozenset remembers its hash.
            return tuple(formula for part in thing for formula in self._held(part))
        found: list[Any] = []
        self.parameter.hashed = found
        with suppress(TypeError):
            hash(thing)
        self.parameter.hashed = None
        return tuple(found)

    def _check_actions(self, graph: Graph) -> None:
        for node in np.flatnonzero(graph.kind == CHOICE).tolist():
            if varying := [action for action in graph.labels[node] if self._held(action)]:
                raise error_at(
                    graph,
                    node,
                    f"the action {brief(varying[0])} depends on {self.parameter.name}, {_SHAPE}",
                    f"Give the action a fixed name, or {USE_SWEEP}.",
                )

    def _explained(self, error: Exception) -> InputError:
        """Why the model failed with the stand-in, at a position if any can be named."""
        if isinstance(error, InputError) and error.position is not None and "sweep" in error.remedy:
            return error
        if isinstance(error, InputError) and self.parameter.refusals:
            return self._other_shape() or error.but(cause=_sentence(error.cause))
        try:
            self.at(self.parameter.sample)
        except InputError as numeric:
            return self._other_shape() or numeric
        if isinstance(error, InputError):
            remedy = f"{error.remedy} A model that needs one number can {USE_SWEEP}."
            return error if "sweep" in error.remedy else error.but(remedy=remedy.lstrip())
        cause, _ = describe_failure(f"With a formula for {self.parameter.name}, the model", error)
        return ModelError(cause, f"Instead of piecewise, {USE_SWEEP}.")

    def _other_shape(self) -> ModelError | None:
        """For a model that insists on whole numbers: where the games of two of them part."""
        low, high = map(round, inner_ends(self.parameter.low, self.parameter.high))
        try:
            one, other = (self._quietly(x).graph for x in (low, min(low + 1, high)))
        except Exception:
            return None
        if (node := _first_difference(one, other)) is None:
            return None
        name = self.parameter.name
        cause = f"play goes on differently with {name} = {low} and with {low + 1}, {_SHAPE}"
        return error_at(one, node, cause, f"Instead of piecewise, {USE_SWEEP}.")

    def _quietly(self, x: int | Fraction) -> Problem:
        with warnings.catch_warnings():  # They were given in the first run.
            warnings.simplefilter("ignore")
            return self.model(**{self.parameter.name: x})

    def at(self, x: Fraction) -> Problem:
        """The game at one value, from the model itself."""
        try:
            problem = self._quietly(x)
        except InputError as error:
            raise self.blaming(x, error) from error
        check_problem(problem)
        return problem

    def blaming(self, x: Fraction, error: InputError) -> InputError:
        cause = f"with {self.parameter.name} = {exact_text(x)}, {error.cause[:1].lower()}"
        cause += error.cause[1:]
        return error.but(cause=cause if error.position is not None else _sentence(cause))

    def solved_at(self, x: Fraction) -> Solution:
        """Its nodes are those of `problem`."""
        problem, ours = self.at(x), self.problem
        node = _first_difference(ours.graph, problem.graph)
        if node or (problem.turns, problem.minimize) != (ours.turns, ours.minimize):
            cause = f"play goes on differently than with a formula, {_SHAPE}"
            remedy = f"Keep {self.parameter.name} out of names and look-ups, or {USE_SWEEP}."
            raise self.blaming(x, error_at(ours.graph, node or START, cause, remedy))
        try:
            return Solution(problem)
        except InputError as error:
            raise self.blaming(x, error.but(remedy=f"{error.remedy} {NARROW}")) from error

    def strategy(self, solution: Solution) -> Strategy:
        """The solution's, for the games of other values too, whose settings differ."""
        if not any(holds and field != "self" for (_, field), (_, holds) in self._first.items()):
            return solution.strategy
        graph, settings = self.problem.graph, {}
        for node in np.flatnonzero(graph.kind == CHOICE).tolist():
            position = solution.problem.graph.position(node)
            pairs = zip(graph.rule(node).fields, graph.position(node), position, strict=True)
            settings[graph.rule(node).name] = {
                field: x for field, held, x in pairs if self._held(held)
            }
        return partial(_with_settings, solution, settings)


NARROW = f"Keep to a range in which the value is finite, or {USE_SWEEP}."


def _with_settings(solution: Solution, settings: dict[str, Any], t: int, at: Position) -> Hashable:
    return solution.strategy(t, with_fields(at, settings.get(rule_of(at).name, {})))


def _first_difference(one: Graph, other: Graph) -> int | None:
    """The first node with other branches, or with other names for them or for itself."""

    def shape(graph: Graph, node: int) -> tuple[Any, ...]:
        edges = graph.edges(node)
        actions = graph.labels[node] if graph.kind.item(node) == CHOICE else ()
        # Objects of other kinds may belong to one run of the model, and equal none of another.
        names = [x for x in (*graph.position(node), *actions) if type(x) in (int, str)]
        return graph.kind.item(node), graph.target.data[edges.start : edges.stop], names

    nodes = range(START, min(len(one), len(other)))
    return next((node for node in nodes if shape(one, node) != shape(other, node)), None)


def _sentence(cause: str) -> str:
    return cause[:1].upper() + cause[1:] if cause.startswith(("the ", "with ", "this ")) else cause
