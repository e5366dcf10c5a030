"""A phase that play meets before the first turn, and again within it."""

from exactdp import choose, phase, turn


@phase
def pick():
    return choose({"play": day(), "cash": 1})


@turn
def day():
    return 2 + pick()
