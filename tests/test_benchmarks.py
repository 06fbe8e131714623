"""The GPU benchmarks run, on a small scale, and the docs hold the recorded figures."""

import json
import os
import runpy
import sys
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

FOLDER = Path(__file__).parents[1] / "benchmarks" / "speed"


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    yield import_module
    for path in FOLDER.glob("[!_]*.py"):
        sys.modules.pop(path.stem, None)


def test_the_docs_show_the_recorded_figures(load):
    tables, results = load("tables"), json.loads((FOLDER / "results.json").read_text())
    page = tables.DOCS.read_text()
    assert all(tables.render(name, suite) in page for name, suite in results.items())
    assert tables.fill(page, results) == page


def test_the_gpu_suite_checks_and_reports_each_kind_of_row(load, emulated, monkeypatch):
    gpu = load("gpu")
    monkeypatch.setattr(gpu, "timed", lambda call, synchronize: (call(), 1.0))
    monkeypatch.setattr(gpu, "N_COLUMNS", 64)
    monkeypatch.setattr(gpu, "DIMENSION", 3)
    rows = [
        *gpu.default(emulated, 120, np.float16, ["auto"]),
        gpu.streamed(emulated, 120),
        gpu.volumes(emulated, 2),
        gpu.search(emulated, 300, 32),
        *gpu.beside_torchid(emulated, 60, 64, "mle"),
    ]
    table = load("tables").render("gpu", {"rows": json.loads(json.dumps(rows))})
    assert len(table.splitlines()) == 2 + 5
    assert "cupy.linalg.cholesky" in table


@pytest.fixture
def run_gpu_suite(load, monkeypatch, tmp_path):
    """Runs the command on some made-up parts, and returns how it ended and the rows it saved."""
    output = tmp_path / "results.json"
    monkeypatch.setattr(sys, "argv", ["speed", "gpu", "--output", str(output)])
    monkeypatch.setattr("os.environ", dict(os.environ))

    def run(*parts):
        monkeypatch.setattr(load("gpu"), "parts", lambda backend, small: parts)
        with pytest.raises((SystemExit, KeyboardInterrupt)) as caught:
            runpy.run_path(str(FOLDER / "__main__.py"), run_name="__main__")
        rows = json.loads(output.read_text())["gpu"]["rows"] if output.exists() else []
        return caught.value, [row["work"] for row in rows]

    return run


def part(work):
    return lambda: [{"work": work, "seconds": 1.0}]


def test_a_failing_row_fails_the_suite_but_loses_no_other(emulated, run_gpu_suite):
    end, saved = run_gpu_suite(part("first"), Mock(side_effect=AssertionError), part("last"))
    assert (end.code, saved) == ("1 of the GPU's rows failed.", ["first", "last"])


def test_an_interrupted_suite_keeps_its_rows(emulated, run_gpu_suite, capsys):
    _, saved = run_gpu_suite(part("first"), Mock(side_effect=KeyboardInterrupt), part("last"))
    assert saved == ["first"]
    assert "| first |" in capsys.readouterr().out


def test_the_gpu_suite_fails_without_a_gpu(run_gpu_suite, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    end, saved = run_gpu_suite(part("first"))
    assert (end.code, saved) == (1, [])


def test_a_failure_of_torchid_leaves_our_own_time(load, emulated, monkeypatch):
    gpu = load("gpu")
    monkeypatch.setattr(gpu, "timed", lambda call, synchronize: (call(), 1.0))
    monkeypatch.setattr(gpu, "torchid_anchor", Mock(side_effect=RuntimeError))
    rows = gpu.beside_torchid(emulated, 60, 64, "mle")
    assert next(rows) == {"work": "mle, all of 60 x 64", "seconds": 1.0}
    with pytest.raises(RuntimeError):
        next(rows)
