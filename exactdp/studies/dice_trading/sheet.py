"""The sheet as it is handed out: the rules in force, and the questions in our words."""

from exactdp import Sheet
from exactdp.render.words import label, listing, plural, spelled
from exactdp.report.sheet.questions import Worked
from exactdp.studies.dice_trading.rules import Rules


def sheet(rules: Rules) -> Sheet:
    changed = ", with changed rules" * (rules != Rules(seed=rules.seed))
    page = Sheet(f"Dice trading\nThe practical work by Vincent Leclère (v2, 2021){changed}")
    turns, cap = plural(rules.turns, "turn"), spelled(rules.max_dice_doubling, "die", "dice")

    def ask(key: str, title: str, text: str) -> None:
        answer = Worked(f"dice-trading/{key}.html.j2", anchor=f"q{key}")
        page.question(f"{key[0]}({key[1]})", f"# {title}\n{text}", answer)

    page.text(f"""
        **Game 1.** You start with no points and one fair die with {plural(rules.faces, "face")},
        and play {turns}. At the start of a turn, if you have at least
        {plural(rules.price + 1, "point")}, you may buy one more die for
        {plural(rules.price, "point")}, up to a cap of {spelled(rules.max_dice, "die", "dice")}\
{" (so here you never can)" * (rules.max_dice == 1)}. You then throw all your dice, including one
        just bought, and add the highest face to your points. The aim is the greatest expected
        number of points at the end.

        **Game 2.** The same, with a cap of {cap}. After seeing the throw, a player with two dice
        or more may give one up to double that throw.

        # Game 1: buying dice
    """)
    ask(
        "1a",
        "The dynamical system",
        "Describe the game as a controlled dynamical system: its state, control and dynamics.",
    )
    ask(
        "1b",
        "Simple strategies",
        "A strategy maps the turn and the state to a control. Implement a simple one.",
    )
    ask(
        "1c",
        "A simulator",
        "Write a simulator that takes a strategy and a number of games, and estimates the "
        "strategy’s expected score with a 95% confidence interval.",
    )
    ask(
        "1d",
        "The highest of several dice",
        "Compute the law of the highest face of one, two or three dice.",
    )
    ask(
        "1e",
        "Optimal value and strategy",
        "Find the optimal value by dynamic programming, and describe an optimal strategy in simple "
        "terms.",
    )
    ask(
        "1f",
        "The optimum, simulated",
        "Check by simulation that the optimal strategy obtains the optimal value.",
    )
    ask(
        "1g",
        "When buying never pays",
        f"For which horizons is it never worth buying a die, at the price of {rules.price:,}?",
    )
    ask(
        "1h",
        "No cap on dice",
        "What changes if a player may hold any number of dice, still buying at most one a turn?",
    )
    page.text("# Game 2: giving up a die to double a throw")
    ask(
        "2a",
        "Optimal value and strategy",
        f"With at most {cap}, compute the optimal value and describe the optimal strategy.",
    )
    ask("2b", "No cap on dice", "What changes in game 2 if a player may hold any number of dice?")
    ask(
        "2c",
        "Selling the dice at the end",
        f"With the cap of {cap} again, the dice left at the end are sold: {_resale(rules)}. "
        "What is the optimal value?",
    )
    ask(
        "2d",
        "Standing in for more turns",
        f"Which end value $K$ makes the game of {turns} represent a game of {2 * rules.turns}?",
    )
    ask(
        "2e",
        "A game of ten billion turns",
        "Suggest an efficient way to find a nearly optimal strategy, and the value, for a game of "
        "$10^{10}$ turns.",
    )
    return page


def _resale(rules: Rules) -> str:
    most = rules.max_dice_doubling
    if most == 1:
        return f"one die fetches {plural(rules.resale[0], 'point').striptags()}"
    dice = listing(range(1, most + 1)) if most < 7 else f"1, 2, …, {most}"
    return f"{dice} dice fetch {listing(map(label, rules.resale))} points"
