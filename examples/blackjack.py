"""Blackjack: when should you hit, stand, double or split?

Cards come from an endless deck, and an ace counts as 11 where that does not bust the hand, which
is then *soft*. The dealer looks for a blackjack first, and stands on every 17. You may double on
any two cards, and split a pair once; split aces get one card each. The value is the mean gain on a
stake of 1.
"""

from fractions import Fraction

from exactdp import Problem, Step, chance, choose, coin, explore, phase, turn, uniform

CARDS = [2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10, 11]
CARD = uniform(CARDS)


def add(hand: str, points: int, card: int) -> tuple[str, int]:
    aces, points = (hand == "soft") + (card == 11), points + card
    while points > 21 and aces:
        aces, points = aces - 1, points - 10
    return "soft" if aces else "hard", points


def holding(*cards: int) -> tuple[str, int]:
    return add(*holding(*cards[:-1]), cards[-1]) if cards else ("hard", 0)


@phase
def deal() -> Step:
    """You get two cards, and the dealer shows one."""
    cards = uniform((a, b, dealer) for a in CARDS for b in CARDS for dealer in CARDS)
    return chance(cards, lambda dealt: peek(*dealt))


@phase
def peek(a: int, b: int, dealer: int) -> Step:
    """A dealer's blackjack ends the game at once. Yours pays 3 to 2, unless the dealer has one."""
    hand, points = ("pair", a) if a == b else holding(a, b)
    if points == 21:
        return chance(coin(CARD.get(21 - dealer, 0)), lambda tie: 0 if tie else Fraction(3, 2))
    play_on = two_cards(hand, points, dealer, stake=1)
    return chance(coin(CARD.get(21 - dealer, 0)), lambda lost: -1 if lost else play_on)


@turn
def two_cards(hand: str, points: int, dealer: int, stake: int) -> Step:
    """Hit, stand, double the stake for one last card, or split a pair. The `points` of a pair are
    those of one card, and 11 is an ace."""
    held = holding(points, points) if hand == "pair" else (hand, points)
    options = {"hit": draw(*held, dealer, stake), "stand": stand(held[1], dealer, stake)}
    options["double"] = draw(*held, dealer, 2 * stake, last=True)
    return choose(options | {"split": split(points, dealer)} if hand == "pair" else options)


@turn
def more_cards(hand: str, points: int, dealer: int, stake: int) -> Step:
    """With three cards or more, hit or stand."""
    return choose({"hit": draw(hand, points, dealer, stake), "stand": stand(points, dealer, stake)})


@phase
def draw(hand: str, points: int, dealer: int, stake: int, last: bool = False) -> Step:
    """Take a card. Over 21, you lose."""

    def take(card: int) -> Step:
        held = add(hand, points, card)
        if held[1] > 21:
            return -stake
        return stand(held[1], dealer, stake) if last else more_cards(*held, dealer, stake)

    return chance(CARD, take)


@phase
def split(card: int, dealer: int) -> Step:
    """On average, two hands earn what one would at twice the stake."""
    if card == 11:
        return draw("soft", 11, dealer, stake=2, last=True)
    return chance(CARD, lambda other: two_cards(*holding(card, other), dealer, stake=2))


@phase
def stand(points: int, dealer: int, stake: int) -> Step:
    """The dealer turns up the hidden card, which makes no blackjack."""
    hidden = uniform(card for card in CARDS if card + dealer != 21)
    return chance(hidden, lambda card: showdown(points, *holding(dealer, card), stake))


@phase
def showdown(points: int, hand: str, dealer: int, stake: int) -> Step:
    """The dealer draws to 17. The higher hand wins, and one over 21 loses."""
    if dealer < 17:
        return chance(CARD, lambda card: showdown(points, *add(hand, dealer, card), stake))
    return stake if dealer > 21 or points > dealer else -stake * (points < dealer)


def problem() -> Problem:
    return explore(deal())
