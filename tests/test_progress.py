"""The progress bar, and Ctrl-C."""

import signal
import sys
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import ssvgpu
from ssvgpu import datasets, estimate, progress
from ssvgpu.backends.numpy import threads

X = datasets.ball(6000, 5, ambient=10).X


@pytest.fixture
def at_once(monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(progress, "_INTERVAL", 0)


@pytest.mark.usefixtures("at_once")
@pytest.mark.parametrize(
    ("option", "place", "is_shown"),
    [
        ("auto", "file", False),
        ("auto", "terminal", True),
        ("auto", "notebook", True),
        (False, "terminal", False),
        (True, "file", True),
    ],
)
def test_where_the_bar_shows(capsys, monkeypatch, option, place, is_shown):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: place == "terminal")
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    if place == "notebook":
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    estimate(X, progress=option)
    out, err = capsys.readouterr()
    assert (out, "ssvgpu: search" in err, bool(err)) == ("", is_shown, is_shown)


@pytest.mark.usefixtures("at_once")
@pytest.mark.parametrize("name", ["compare", "find_neighbors", "local_dimension", "stratify"])
def test_every_call_has_it(capsys, name):
    getattr(ssvgpu, name)(X[:2500], progress=True)
    assert "ssvgpu: search" in capsys.readouterr().err


@pytest.mark.usefixtures("at_once")
def test_inner_loops_fill_a_step_of_the_outer(capsys):
    with progress.showing(True):
        progress.each(lambda _: progress.each(str, range(2)), range(2))
    shares = [
        line.split("%")[0][-3:] for line in capsys.readouterr().err.split("\r") if "%" in line
    ]
    assert list(dict.fromkeys(map(int, shares))) == [0, 25, 50, 75, 100]


def test_work_for_another_thread_stops_once_it_is_not_wanted():
    done = []
    with pytest.raises(CancelledError), progress.only_while(lambda: len(done) < 3):
        progress.each(done.append, range(10))
    assert done == [0, 1, 2]


def test_a_wrong_option():
    with pytest.raises(ValueError, match="progress must be"):
        estimate(X, progress="yes")


def test_ctrl_c_starts_no_further_work_and_leaves_nothing_behind():
    before, started, interrupted = threadpool_info(), [], threading.Event()

    def task(item):
        started.append(item)
        if threading.current_thread() is threading.main_thread():
            try:
                signal.raise_signal(signal.SIGINT)
            finally:
                interrupted.set()
        interrupted.wait()
        np.sort(X, axis=0)

    with pytest.raises(KeyboardInterrupt):
        threads.run(task, range(10_000))
    assert len(started) < 1000
    assert threadpool_info() == before
    assert estimate(X).dimension == 5
