"""Everything that the report says, computed and checked."""

from dataclasses import replace

from exactdp import Law, Solution, distribution, solve
from exactdp.analysis.checks import Check, check_solution, confirm
from exactdp.games.shut_the_box import ShutTheBox
from exactdp.studies.shut_the_box import strategies
from exactdp.studies.shut_the_box.audit import audit
from exactdp.studies.shut_the_box.opening import first_throws
from exactdp.studies.shut_the_box.space import Space
from exactdp.studies.shut_the_box.strategies import Playbook
from exactdp.studies.shut_the_box.variants import compare
from exactdp.support.numbers import Exact

POST_GAMES = 5_000_000
RUNS = 20_000
_FEWEST_EXPECTED = 10  # With fewer wins or losses than this, a t interval cannot be trusted.


class Results:
    def __init__(self, game: ShutTheBox, games: int, seed: int, seeds: int | None) -> None:
        problem = game.explored()
        self.game, self.games, self.seed = game, games, seed
        self.space = space = Space(solve(problem))
        self.worst = solve(replace(problem, minimize=not problem.minimize))
        self.random = strategies.random_play(space)
        self.opening = first_throws(space)
        self.thumbs = {rule: strategies.by_thumb(space, rule) for rule in strategies.RULES_OF_THUMB}
        self.card = strategies.card(space, self.thumbs)
        self.audit = audit(space, self.random, games, seed, seeds)
        self.open_sums = self._open_sums()
        self.variants = compare(space.solution)
        self._check_totals()
        self.checks = self._checks()

    def _open_sums(self) -> dict[str, Law[Exact]]:
        """The same play, stopped by the same rules, but paid the open sum."""
        problem = replace(self.game, score="sum").explored()
        ways = {"best": self.space.solution.strategy, "random": self.random.strategy}
        laws = {name: distribution(problem, strategy) for name, strategy in ways.items()}
        if self.game.score in ("win", "sum"):
            for name, value in (("best", self.space.value), ("random", self.random.value)):
                law = laws[name]
                found = law.mean if self.game.score == "sum" else law.cdf(self.game.winning_sum)
                confirm(f"The value of {name} play by its final open sums", found, value)
        return laws

    def _check_totals(self) -> None:
        best, found = self.space.value, self.audit.found.value
        opening = sum(first.probability * first.value for first in self.opening)
        confirm("The mean value of the first throws", opening, best)
        costs = sum(mistake.cost for mistake in self.audit.mistakes)
        confirm("The cost of the method's mistakes", costs, abs(best - found))

    def _checks(self) -> dict[str, Check]:
        played: dict[str, tuple[str, Solution | Playbook]] = {
            "best": ("Best play", self.space.solution),
            "random": ("Random play", self.random),
            "worst": ("Worst play", self.worst),
            "highest": ("Highest tile", self.thumbs["highest"]),
            "fewest": ("Fewest tiles", self.thumbs["fewest"]),
            "most": ("Most tiles", self.thumbs["most"]),
            "card": ("The card", self.card.playbook),
            "culling": ("The post’s method", self.audit.found),
            "unlimited_games": ("With unlimited games", self.audit.limit),
        }
        return {
            key: self._check(label, way, seed)
            for seed, (key, (label, way)) in enumerate(played.items(), start=self.seed + 1)
        }

    def _check(self, label: str, way: Solution | Playbook, seed: int) -> Check:
        rarer = min(way.value, 1 - way.value) if self.game.score == "win" else 1
        runs = 0 if 0 < rarer * RUNS < _FEWEST_EXPECTED else RUNS
        if isinstance(way, Solution):
            is_best = way is self.space.solution
            return check_solution(label, way, runs=runs, seed=seed, bellman=is_best)
        return way.followed.check(label, runs=runs, seed=seed)
