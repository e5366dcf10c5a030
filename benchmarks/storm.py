"""Storm through stormpy, in exact mode unless a name says otherwise."""

from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import stormpy

from benchmarks.workloads import (
    DEMANDS,
    STOCKS,
    THREE_DICE,
    box_moves,
    highest_odds,
    random_model,
    sparse_chain,
)

EXACT = stormpy.environments.exact()


def trading(turns: int) -> Fraction:
    """Two steps a turn, throw and then score, which is faster in Storm than one."""
    top = 12 * turns
    lines = [f"p : [0..{top}] init 0;", "d : [1..5] init 1;", "roll : [0..6] init 0;"]
    for dice in range(1, 6):
        lottery = [(f"{ways}/{6**dice}", roll) for roll, ways in highest_odds(dice).items()]
        wait = " + ".join(f"{p}:(roll'={roll})" for p, roll in lottery)
        buy = " + ".join(f"{p}:(roll'={roll})&(p'=p-5)&(d'=d+1)" for p, roll in lottery)
        lines += [f"[] roll=0 & d={dice} -> {wait};", f"[] roll=0 & d={dice - 1} & p>5 -> {buy};"]
    lines.append(f"[] roll>0 -> (p'=min(p+roll,{top}))&(roll'=0);")
    lines.append(f"[] roll>0 & d>1 -> (p'=min(p+2*roll,{top}))&(roll'=0)&(d'=d-1);")
    return _check_prism(lines, "rewards true : p; endrewards", f"Rmax=? [I={2 * turns}]")


def box(tiles: int) -> Fraction:
    lines = [f"t{tile} : bool init true;" for tile in range(1, tiles + 1)]
    lines.append("throw : [0..18] init 0;")
    lottery = " + ".join(f"{ways}/216:(throw'={throw})" for throw, ways in THREE_DICE.items())
    lines.append(f"[] throw=0 -> {lottery};")
    for throw, moves in box_moves(tiles).items():
        for move in moves:
            guard = " & ".join(f"t{tile}" for tile in move)
            update = "&".join(f"(t{tile}'=false)" for tile in move)
            lines.append(f"[] throw={throw} & {guard} -> {update}&(throw'=0);")
    shut = " & ".join(f"!t{tile}" for tile in range(1, tiles + 1))
    return _check_prism(lines, "", f"Pmax=? [F {shut}]")


def inventory(turns: int) -> Fraction:
    """States below STOCKS order; the others sell, so each expectation is shared."""
    rows: list[Row] = [
        [(q and 30 + 2 * q, {STOCKS + stock + q: 1}) for q in range(STOCKS - stock)]
        for stock in range(STOCKS)
    ]
    for stock in range(STOCKS):
        left = [max(stock - wanted, 0) for wanted in range(DEMANDS)]
        lost = sum(max(wanted - stock, 0) for wanted in range(DEMANDS))
        law = {rest: Fraction(left.count(rest), DEMANDS) for rest in left}
        rows.append([((Fraction(sum(left), 4) + 10 * lost) / DEMANDS, law)])
    return _check_explicit(rows, f"Rmin=? [C<={2 * turns}]")


def discounted(states: int) -> Fraction:
    """Storm refuses an exact discount, so each turn has a chance of 1/20 to stop."""
    rows: list[Row] = [
        [
            (reward, {s: Fraction(19 * n, 240) for s, n in law.items()} | {states: Fraction(1, 20)})
            for reward, law in actions
        ]
        for actions in random_model(states, None)
    ]
    return _check_explicit([*rows, [(0, {states: 1})]], 'Rmax=? [F "last"]')


def average(states: int) -> Fraction:
    rows: list[Row] = [
        [(reward, {s: Fraction(n, 12) for s, n in law.items()}) for reward, law in actions]
        for actions in random_model(states, None)
    ]
    return _check_explicit(rows, "Rmax=? [LRA]")


def stationary(states: int) -> Fraction:
    law = stormpy.analysis.compute_steady_state_distribution(_chain(states), environment=EXACT)
    return Fraction(str(law[0].value))


def hitting(states: int) -> Fraction:
    goal = stormpy.parse_property('R=? [F "init"]')
    return Fraction(str(stormpy.model_checking(_chain(states), goal, environment=EXACT)[1].value))


def drn(path: str, question: str) -> Fraction:
    return exact_check(path, question)()


def exact_check(path: str, question: str) -> Callable[[], Fraction]:
    model = stormpy.build_model_from_drn[stormpy.Rational](path)
    return lambda: _check(model, stormpy.parse_property(question))


def sound_floats(path: str, question: str) -> Callable[[], float]:
    """At Storm's default precision, a relative error of 10**-6."""
    model, goal = stormpy.build_model_from_drn(path), stormpy.parse_property(question)
    sound, start = stormpy.environments.sound(), model.initial_states[0]
    return lambda: stormpy.model_checking(model, goal, environment=sound)[start].value


Row = list[tuple[Fraction | int, dict[int, Any]]]


def _check_prism(module: list[str], rewards: str, question: str) -> Fraction:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.prism")
        path.write_text("\n".join(["mdp", "module game", *module, "endmodule", rewards]))
        program = stormpy.parse_prism_program(str(path))
    goal = stormpy.parse_property(question, program)
    return _check(stormpy.build_model[stormpy.Rational](program, goal), goal)


def _check_explicit(rows: list[Row], question: str) -> Fraction:
    return _check(_explicit(rows, "MDP"), stormpy.parse_property(question))


def _chain(states: int) -> Any:
    laws = [
        {s: Fraction(n, row.total()) for s, n in row.items()} for row in sparse_chain(states, None)
    ]
    return _explicit([[(1, law)] for law in laws], "DTMC")


def _explicit(rows: list[Row], kind: str) -> Any:
    lines = [f"@type: {kind}", "@parameters", "", "@reward_models", "r"]
    lines += ["@nr_states", str(len(rows)), "@nr_choices", str(sum(map(len, rows))), "@model"]
    for state, row in enumerate(rows):
        labels = {0: "init", len(rows) - 1: "last"}
        lines.append(f"state {state} [0] {labels.get(state, '')}")
        for action, (reward, law) in enumerate(row):
            lines.append(f"\taction {action} [{reward}]")
            lines += [f"\t\t{successor} : {p}" for successor, p in sorted(law.items())]
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.drn")
        path.write_text("\n".join(lines) + "\n")
        return stormpy.build_model_from_drn[stormpy.Rational](str(path))


def _check(model: Any, goal: Any) -> Fraction:
    result = stormpy.model_checking(model, goal, environment=EXACT)
    return Fraction(str(result[model.initial_states[0]].value))
