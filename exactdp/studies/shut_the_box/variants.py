"""Best play under well-known house rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from exactdp import Solution, solve
from exactdp.analysis.checks import check_value
from exactdp.games.shut_the_box import ShutTheBox, most_positions, objection_to
from exactdp.support.numbers import Value
from exactdp.support.progress import progress

_QUICK = 60_000  # Positions. A larger game is compared only if the one in force is as large.


@dataclass(frozen=True)
class Variant:
    rules: ShutTheBox
    value: Value


def compare(solution: Solution) -> list[Variant]:
    """The rules in force, then those of the others that make sense with the same box and dice."""
    game: ShutTheBox = solution.problem.start.self
    most = max(_QUICK, 2 * most_positions(game))
    others = [
        rules
        for rules in _well_known(game)
        if rules != game and not objection_to(rules) and most_positions(rules) <= most
    ]
    return [Variant(game, solution.value), *map(_solved, progress(others, "House rules", "games"))]


def _well_known(game: ShutTheBox) -> Iterator[ShutTheBox]:
    plain = ShutTheBox(game.tiles, game.dice, game.faces, winning_sum=0)
    yield replace(plain, winning_sum=3)
    yield plain
    yield replace(plain, one_die="low-sum")
    yield replace(plain, one_die="optional")
    yield replace(plain, max_tiles=2)
    yield from (replace(plain, score=score) for score in ("sum", "count", "digits"))


def _solved(rules: ShutTheBox) -> Variant:
    problem = rules.explored()
    value = solve(problem).value
    check_value(repr(rules), problem, value)
    return Variant(rules, value)
