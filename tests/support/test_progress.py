"""Progress bars, estimates and time limits, on a clock that the tests move."""

import io
from types import SimpleNamespace

import pytest

from exactdp.support import progress as module
from exactdp.support.progress import OutOfTimeError, progress, telling, time_limit


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    clock.monotonic = clock.process_time = lambda: clock.now
    monkeypatch.setattr(module, "time", clock)
    return clock


def work(clock, items, growth=0):
    for i in progress(items, "Solving", "turns", growth=growth):
        clock.now += 1 + growth * (i + 0.5)


def test_without_a_terminal_long_work_gives_one_estimate(clock, capsys):
    work(clock, range(600))
    with telling():
        work(clock, range(20))
        assert capsys.readouterr().err == ""
        work(clock, range(600), growth=0.01)
    assert capsys.readouterr().err == "Solving: about 40 minutes to go.\n"


def test_a_terminal_gets_a_bar_with_an_estimate(clock, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("sys.stderr", screen := Terminal())
    work(clock, range(600))
    assert "1/600 turns, about 10 minutes to go" in screen.getvalue()


def test_a_time_limit_stops_work_that_passes_it_or_clearly_will(clock):
    with time_limit(50):
        work(clock, range(40))
    with time_limit(50), pytest.raises(OutOfTimeError):
        work(clock, iter(range(1000)))
    assert clock.now == 40 + 51
    with time_limit(50), pytest.raises(OutOfTimeError):
        work(clock, range(1000))
    assert clock.now == 40 + 51 + 1
