"""The results as plain data: for the JSON, for the template, and for the terminal."""

from fractions import Fraction
from typing import Any

from exactdp.games.shut_the_box import ShutTheBox
from exactdp.studies.shut_the_box.audit import Audit
from exactdp.studies.shut_the_box.culling import LEVEL
from exactdp.studies.shut_the_box.opening import first_dice
from exactdp.studies.shut_the_box.results import POST_GAMES, Results
from exactdp.studies.shut_the_box.sheet import dice
from exactdp.studies.shut_the_box.skin import skin
from exactdp.support.numbers import Value, decimal_text, exact_text

LISTED_MISTAKES = 10


def answers(results: Results) -> dict[str, Any]:
    space, audit, card = results.space, results.audit, results.card
    return {
        "optimal": {
            "value": space.value,
            "opening": results.opening,
            "final_open_sum": results.open_sums["best"],
        },
        "random": {"value": results.random.value, "final_open_sum": results.open_sums["random"]},
        "worst": {"value": results.worst.value},
        "space": space.counts(),
        "rules_of_thumb": {rule: {"value": book.value} for rule, book in results.thumbs.items()},
        "card": {
            "value": card.playbook.value,
            "rule": card.rule,
            "wrong_decisions_of_rule": card.errors,
            "exceptions": card.exceptions,
        },
        "culling": {
            "value": audit.found.value,
            "loss": abs(space.value - audit.found.value),
            "stages": audit.stages,
            "wrong_decisions_reached": len(audit.mistakes),
            "costliest": [
                {**vars(mistake), "misled": audit.is_misled(mistake.place, mistake.played)}
                for mistake in audit.mistakes[:LISTED_MISTAKES]
            ],
            "runs": [{"seed": seed, "value": value} for seed, value in audit.by_seed.items()],
        },
        "unlimited_games": _unlimited(audit),
        "house_rules": results.variants,
        "checks": {key: check.as_json() for key, check in results.checks.items()},
    }


def _unlimited(audit: Audit) -> dict[str, Any]:
    example = None
    if case := audit.costliest_misled():
        if_random, if_best = audit.if_random[case.place], audit.space.groups[case.place].values
        actions = [
            {"action": action, "if_random": if_random[action], "if_best": if_best[action]}
            for action in (case.played, *case.best)
        ]
        example = {"open_tiles": case.open_tiles, "throw": case.throw, "actions": actions}
    return {
        "value": audit.limit.value,
        "misled_decisions": audit.misled_decisions(),
        "doubtful_decisions": audit.doubtful_decisions(),
        "example": example,
    }


def context(results: Results) -> dict[str, Any]:
    """What the template needs beside the answers."""
    space = results.space
    return {
        "game": results.game,
        "best": space.value,
        "worst": results.worst.value,
        "is_post": results.game == ShutTheBox(),
        "post_games": POST_GAMES,
        "rank": results.audit.rank,
        "level": Fraction(str(LEVEL)),
        "half": Fraction(1, 2),
        "first_dice": first_dice(space),
        "strategy_rows": len(space.groups),
        "checks": list(results.checks.values()),
        "check_of": results.checks,
        "dice": dice(results.game),
        "skin": skin(results.game),
    }


def headlines(results: Results) -> list[str]:
    def rounded(value: Value) -> str:
        if results.game.score != "win":
            return decimal_text(value, 4)
        return f"{decimal_text(100 * value, 4 if value == 0 or value * 10**5 >= 1 else 12)}%"

    best = results.space.value
    measure = "Chance to win" if results.game.score == "win" else "Expected score"
    runs = sorted(results.audit.by_seed.values())
    spread = f" ({len(runs)} seeds give {rounded(runs[0])} to {rounded(runs[-1])})"
    return [
        f"{measure} with best play: {exact_text(best)} ({rounded(best)})",
        f"With random play: {rounded(results.random.value)}",
        f"With the card: {rounded(results.card.playbook.value)}",
        f"With the post's method: {rounded(results.audit.found.value)}"
        + spread * (runs[0] < runs[-1]),
    ]
