"""The advisor in this game's own words, with its row of tiles."""

from exactdp.games.shut_the_box import ShutTheBox
from exactdp.report.advisor import Skin
from exactdp.report.advisor.words import WORDS

_WORDS = {
    "chance": "Throw the dice. What do they sum to?",
    "choice.take_dice": "How many dice will you throw?",
    "choice.shut": "You threw {throw}. Pick a move, or tap its tiles.",
    "name.take_dice": "{open_tiles} open",
    "name.roll": "{open_tiles} open, dice to throw: {dice}",
    "name.shut": "{open_tiles} open, a throw of {throw}",
    "gave": "Threw {label}",
    "played.take_dice": "Took {label}",
    "played.shut": "Shut {label}",
    "rule": "",
    "open": "tile {number}, open",
    "shut": "tile {number}, shut",
}
_TO_WIN = {
    "value": "Chance to win",
    "loses": "loses {loss} points",
    "about": WORDS["en"]["about"] + " A loss is in percentage points.",
    "over.take_dice": "The game is won.",
    "over.shut": "A throw of {throw} allows no move: the game is lost.",
}
_TO_SCORE = {
    "value_low": "Expected score (lower is better)",
    "over.take_dice": "The box is shut. The score is {total}.",
    "over.shut": "A throw of {throw} allows no move. The score is {total}.",
}


def skin(game: ShutTheBox) -> Skin:
    wins = game.score == "win"
    words = _WORDS | (_TO_WIN if wins else _TO_SCORE)
    return Skin(words, percent=wins, places=4, script="shut-the-box/tiles.js")
