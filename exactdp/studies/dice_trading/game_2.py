"""Questions 2(a) to 2(c): doubling, with and without a cap, and with the dice sold at the end."""

from exactdp.analysis.phrases import headline
from exactdp.studies.dice_trading.answer import Answer
from exactdp.studies.dice_trading.full_purse import merged
from exactdp.studies.dice_trading.horizons import CapCosts, uncapped
from exactdp.studies.dice_trading.policy import Policy, Spot, read_policy
from exactdp.studies.dice_trading.rule_of_thumb import fit
from exactdp.studies.dice_trading.rules import Rules
from exactdp.studies.dice_trading.solved import Solved, solved

_FIRST_SEARCH = 12  # Turns. The uncapped game grows fast, so longer ones are tried only if need be.


def optimum_with_doubling(best: Solved, policy: Policy) -> Answer:
    """2(a)."""
    rule = fit(policy)
    trial = best.trial("Game 2, the rule in words", rule.strategy)
    by_table = best.trial("Game 2, the table alone", policy.strategy) if policy.departures else None
    data = {
        "value": best.value,
        "rule": {"buy": rule.buy, "double": rule.double, **trial.data},
        "table": policy.data,
    }
    context = {
        "rule": rule,
        "policy": policy,
        "by_table": by_table,
        "ties_at_the_price": _ties_at_the_price(policy, best.game.price),
        "check": best.check,
    }
    checks = [best.check, trial.check, *([by_table.check] if by_table else [])]
    playable = best.solution if policy.has_choices else None
    return Answer(data, context, checks, headline("Game 2", best.value), playable)


def _ties_at_the_price(policy: Policy, price: int) -> bool:
    """Whether a throw equal to the price ties somewhere, with the die then bought back."""
    return any(
        roll == price and len(best) > 1 and "buy" in policy.best.get(Spot(t + 1, dice - 1), ())
        for (t, dice, roll), best in policy.best.items()
    )


def game_2_uncapped(rules: Rules, capped: Solved) -> Answer:
    """2(b)."""
    game = merged(uncapped(rules.game_2, rules.turns), rules.turns)
    free = solved("Game 2, no cap", game, rules.turns)
    limit = max(rules.turns, rules.longest_search)
    costs = CapCosts(rules.game_2, min(_FIRST_SEARCH, limit))
    while costs.first is None and costs.longest < limit:
        longer = 2 * costs.longest if 3 * costs.longest <= limit else limit
        costs = CapCosts(rules.game_2, longer)
    data = {
        "value": free.value,
        "cost_of_cap": free.value - capped.value,
        "cap_binds_from": costs.first,
        "searched_up_to": costs.longest,
    }
    checks = [free.check, *costs.checks("Game 2", rules.turns)]
    return Answer(
        data,
        {"costs": costs, "check": free.check},
        checks,
        headline("Game 2 without a cap", free.value),
    )


def with_resale(rules: Rules, unsold: Solved, unsold_policy: Policy) -> Answer:
    """2(c)."""
    resale = dict(enumerate(rules.resale, start=1))
    best = solved("Game 2 with resale", rules.game_2, rules.turns, lambda at: resale[at.dice])
    policy = read_policy(best)
    changed = [spot.t for spot, acts in policy.best.items() if acts != unsold_policy.best[spot]]
    data = {"value": best.value, "change": best.value - unsold.value, "table": policy.data}
    context = {"policy": policy, "first_change": min(changed, default=None), "check": best.check}
    return Answer(data, context, [best.check], headline("Game 2 with resale", best.value))
