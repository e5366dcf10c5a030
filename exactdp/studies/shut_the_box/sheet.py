"""The report as a sheet: the rules in force, and the questions that it answers."""

from exactdp import Sheet
from exactdp.games.shut_the_box import ShutTheBox
from exactdp.render.words import spans, spelled
from exactdp.report.sheet.questions import Worked

# The template of its answer, its title, and the question.
_QUESTIONS = [
    (
        "card",
        "A card for the table",
        "Find a strategy that fits on a card. How well does it play?",
    ),
    (
        "values",
        "Best, random and worst play",
        "How much do the player’s choices matter? Compare best, random and worst play.",
    ),
    ("opening", "The opening move", "Which tiles should the first throw shut?"),
    (
        "space",
        "Every position and move",
        "How many positions can play reach, and how many moves do they offer?",
    ),
    (
        "thumbs",
        "Rules of thumb",
        "How near to best play does an easily remembered rule come? Try shutting the highest tile, "
        "the fewest tiles, and the most tiles.",
    ),
    ("open-sum", "The final open sum", "What do the open tiles sum to when play ends?"),
    (
        "audit",
        "The post’s method, audited",
        "The post plays at random, credits each move with the results of its games, and drops the "
        "moves that do clearly worse than their rivals. How good is the strategy that this finds?",
    ),
    (
        "more-games",
        "Are more games the cure?",
        "Would more games close the gap between [that method](#audit) and best play?",
    ),
    (
        "house-rules",
        "House rules",
        "What is best play worth under other common rules, such as throwing one die near the end, "
        "shutting at most two tiles a move, or scoring the open tiles?",
    ),
]
_SCORES = {
    "sum": "the sum of the open tiles",
    "count": "the number of open tiles",
    "digits": "the number that the open tiles spell in rising order (1 and 2 make 12, and a shut "
    "box makes 0)",
}


def sheet(game: ShutTheBox) -> Sheet:
    page = Sheet("Shut the Box\nExact best play, and what a strategy found by simulation loses")
    page.text(f"{_turn(game)} {_aim(game)}")
    page.text(
        f"These {'are the rules of' if game == ShutTheBox() else 'rules are a variant of those in'}"
        " the Matter of Stats post *Finding an Optimal Strategy for Shut The Box: Part 3*, which "
        "estimates a strategy from millions of simulated games. "
        + "A move is named by the tiles that it shuts: 1+2 shuts tiles 1 and 2."
        * (game.tiles > 1 and game.max_tiles != 1)
    )
    for number, (name, title, text) in enumerate(_QUESTIONS, start=1):
        answer = Worked(f"shut-the-box/{name}.html.j2", anchor=name)
        page.question(str(number), f"# {title}\n{text}", answer)
    return page


def dice(game: ShutTheBox) -> str:
    sides = f"{spelled(game.faces)}-sided " * (game.faces != 6)
    return f"{spelled(game.dice)} {sides}{'die' if game.dice == 1 else 'dice'}"


def _turn(game: ShutTheBox) -> str:
    box = f"Tiles {spans(range(1, game.tiles + 1))} start open."
    if game.tiles == 1:
        box = "The box has one tile, numbered 1, and it starts open."
    limit = f"at most {spelled(game.max_tiles)}" if game.max_tiles else "any"
    move = f"{limit} open tiles that sum to" if game.max_tiles != 1 else "the open tile that equals"
    one_die = {
        "never": "",
        "low-sum": f"Once the open tiles sum to {game.faces} or less, only one die is thrown.",
        "optional": f"Once no tile above {game.faces} is open, you may choose before each throw "
        "to take only one die.",
    }[game.one_die]
    return f"{box} Throw {dice(game)}, and shut {move} the throw. Then throw again. {one_die}"


def _aim(game: ShutTheBox) -> str:
    if game.score != "win":
        return (
            "Play ends when every tile is shut or a throw allows no move. Your score is then "
            f"{_SCORES[game.score]}. The *value* of a strategy is its expected score, and lower is "
            "better."
        )
    low = f"the open tiles sum to {game.winning_sum} or less"
    return (
        f"You win as soon as {low if game.winning_sum else 'every tile is shut'}, and you lose if "
        "a throw allows no move. The *value* of a strategy is its chance to win."
    )
