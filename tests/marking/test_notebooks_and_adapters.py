"""Notebooks, arrays and other conventions, and the adapters that remarks offer for them."""

import ast

import numpy as np
import pytest
from example_models import example
from hand_ins import BEST, BEST_SCRIPT, DICE, POLICY, notebook, npy, write_files

from exactdp import InputError, choose, evaluate, explore, mark, solve, turn
from exactdp.games import dice_trading
from exactdp.marking.host.magics import parse_cell

BUYS = "int(dice == 1 and t <= 4)"


@pytest.fixture
def marked(tmp_path):
    def mark_file(name, content, problem=DICE, adapter=None, **options):
        write_files(tmp_path, {name: content, "adapter.py": adapter or ""})
        options |= {"adapter": tmp_path / "adapter.py"} if adapter else {}
        return mark(problem, tmp_path / name, **options)[0]

    return mark_file


@pytest.mark.parametrize(
    ("cell", "python"),
    [
        ("%matplotlib inline\n!pip install a \\\n  b\nx = 1", "None\nNone\nx = 1"),
        ("%time x = f()\ny = %time g()\nz = !ls", "x = f()\ny = g()\nz = None"),
        ("for i in a:\n    %timeit f(i)\nf?\npip install a", "for i in a:\n    None\nNone\nNone"),
        ("\n%%time\n  x = 1\n  y = 2", "x = 1\ny = 2"),
        ("%%bash\nrm a", ""),
        ("x = (7\n% 2)\ns = '''\n!a\n'''\n%ls", "x = 7 % 2\ns = '\\n!a\\n'\nNone"),
    ],
)
def test_magics_become_python(cell, python):
    assert ast.unparse(parse_cell(cell, "cell")) == python


def test_what_is_normal_in_a_notebook_is_no_fault(marked):
    cells = [
        "%matplotlib inline\n!pip install numpy\nimport matplotlib.pyplot as plt",
        "%%writefile last.py\nLAST = 4",
        "%run last.py\nplt.plot([1, 2])\nplt.show()\ndisplay(LAST)\nprint('done')",
        "%%time\n" + BEST_SCRIPT.replace("4", "LAST"),
    ]
    found = marked("work.ipynb", notebook(*cells))
    assert (found.verdict, found.value, found.remarks) == ("optimal", BEST, ())


def test_a_statement_that_fails_stops_no_other(marked):
    found = marked("work.ipynb", notebook("x = (", "import no_such_library\n" + BEST_SCRIPT))
    assert found.value == BEST
    assert "(code cell 1, line 1). Statements that fail in all: 2." in found.remarks[0]
    found = marked("work.ipynb", notebook("", "a = 1\nstrategy = 1 / 0"))
    assert found.verdict == "crashes"
    assert "ZeroDivisionError: division by zero (code cell 2, line 2)" in found.remarks[0]


@pytest.mark.parametrize(
    ("name", "content", "remark"),
    [
        ("a.ipynb", notebook(BEST_SCRIPT)[:-9], "no whole notebook"),
        ("a.ipynb", "[]", "no whole notebook"),
        ("a.ipynb", notebook("f() = 1", language="julia"), "'julia', not in Python"),
        ("a.npy", npy(POLICY)[:-9], "no whole NumPy array"),
        ("a.npy", npy(np.array([{}])), "not object"),
    ],
    ids=range(5),
)
def test_files_that_cannot_be_read(marked, name, content, remark):
    found = marked(name, content)
    assert found.verdict == "unreadable"
    assert remark in found.remarks[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.py", f"def strategy(t, x):\n    points, dice = x\n    return {BUYS}"),
        ("a.py", "def strategy(t, x): return not (x.dice == 1 and t <= 4)"),
        ("a.py", f"def strategy(dice, points, t): return {BUYS}"),
        ("a.py", f"def policy(t, a, dice): return {BUYS}\ndef lazy_policy(t, x): return 0"),
        ("a.py", f"P = [[[{BUYS} for dice in range(4)]] * 61 for t in range(10)]"),
        (
            "a.py",
            "P = {(t, (points, 1)): 'buy' for t in range(5) for points in range(61)}\n"
            "def strategy(t, x): return P.get((t, x), 'wait')",
        ),
        ("a.npy", npy(POLICY.astype(float))),
        ("a.npy", npy(POLICY[:, :, 1:].transpose(1, 2, 0))),
    ],
    ids=range(8),
)
def test_the_adapter_in_a_remark_works_when_pasted(marked, name, content):
    found = marked(name, content)
    assert not found.optimal
    line = found.remarks[-1].partition("--adapter: ")[2]
    found = marked(name, content, adapter=line)
    assert (found.verdict, found.value, found.remarks) == ("optimal", BEST, ())


def test_numbers_are_read_in_the_order_of_the_rule_even_if_the_reverse_earns_more(marked):
    assert "If 0 is wait and 1 is buy" in marked("a.py", "strategy = lambda t, x: 0").remarks[-1]


@turn
def machine(wear):
    if wear == 3:
        return 0
    best = ["keep", "repair", "replace"][wear]
    return choose({a: int(a == best) + machine(wear + 1) for a in ("keep", "replace", "repair")})


def test_three_actions_may_be_numbered_in_any_order(marked):
    found = marked("a.npy", npy(np.arange(3)), explore(machine(0)))
    assert found.remarks[1].startswith("If 0 is keep, 1 is repair, 2 is replace, this line fits")


def test_a_reading_that_has_rivals_says_so(marked):
    found = marked("a.npy", npy(np.array([0, 0, 1])), explore(machine(0)))
    assert found.remarks[1].startswith("Several readings fit it")
    assert found.remarks[2].startswith("If 0 is keep, 1 is replace, 2 is repair")


def test_an_adapter_for_two_rules(marked):
    problem = dice_trading.problem(turns=4, price=2, doubling=True)
    source = "def strategy(t, x): return int(x.rule == 'shop' or t == 3)"
    line = marked("a.py", source, problem).remarks[-1].partition("--adapter: ")[2]
    expected = evaluate(
        problem, lambda t, x: "buy" if x.rule == "shop" else "double" if t == 3 else "keep"
    )
    assert marked("a.py", source, problem, line).value == expected.value


def test_an_array_need_not_have_a_field_that_follows_from_t(marked):
    problem = example("stock").problem(days=4, stock=2, capacity=8)
    best, orders = solve(problem), np.zeros((4, 9))
    for t in range(4):
        for at in problem.positions(t):
            if at.rule == "order":
                orders[t, at.stock] = best.strategy(t, at)
    assert marked("a.npy", npy(orders), problem).remarks[-1].endswith("work[t, at.stock]")


def test_a_real_fault_gets_no_adapter(marked):
    source = "def lazy_policy(t, x): return 'wait'\ndef strategy(t, x): return [][t]"
    assert len(marked("a.py", source).remarks) == 1


def test_an_adapter_need_not_fit_the_whole_class(marked):
    found = marked("a.py", BEST_SCRIPT, adapter="def adapt(work):\n    return work.policy")
    assert found.value == BEST
    assert "no attribute 'policy' (adapter.py, line 2)" in found.remarks[1]
    assert marked("a.py", BEST_SCRIPT, adapter="def adapt(work): pass").remarks == ()


def test_an_adapter_may_be_a_function(tmp_path):
    def adapt(work):
        return lambda t, at: "buy" if work[t, at.points, at.dice] else "wait"

    assert mark(DICE, write_files(tmp_path, {"a.npy": npy(POLICY)}), adapter=adapt)[0].value == BEST


@pytest.mark.parametrize(
    ("adapter", "message"), [("def adapt(", "line 1: this is not valid"), ("x = 1", "no function")]
)
def test_a_broken_adapter_is_refused_at_once(marked, adapter, message):
    with pytest.raises(InputError, match=message):
        marked("a.py", BEST_SCRIPT, adapter=adapter)
