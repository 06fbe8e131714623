"""The GPU benchmarks run, on a small scale, and the docs hold the recorded figures."""

import json
import sys
from importlib import import_module
from pathlib import Path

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
        *gpu.beside_torchid(emulated, 60),
    ]
    table = load("tables").render("gpu", {"rows": json.loads(json.dumps(rows))})
    assert len(table.splitlines()) == 2 + 7
    assert "cupy.linalg.cholesky" in table
