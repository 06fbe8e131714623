import sys
from importlib import import_module
from pathlib import Path

import pytest

from ssvgpu import UnavailableError
from ssvgpu.backends import NumpyBackend, cuda_backend
from ssvgpu.neighbors import choose_engine
from tests import emulation

DEVICES = ["forwards", "backwards", pytest.param("gpu", marks=pytest.mark.gpu)]


def pytest_addoption(parser):
    parser.addoption("--require-gpu", action="store_true", help="fail if no GPU works")
    parser.addoption(
        "--no-memory-pool",
        action="store_true",
        help="give each CuPy array its own allocation, so that compute-sanitizer sees its end",
    )


def pytest_sessionstart(session):
    if session.config.getoption("--require-gpu"):
        try:
            cuda_backend()
        except UnavailableError as error:
            pytest.exit(f"No GPU works. {error}", pytest.ExitCode.TESTS_FAILED)
    if session.config.getoption("--no-memory-pool"):
        cuda_backend().xp.cuda.set_allocator(None)


def _open(name, monkeypatch):
    if name in ("forwards", "backwards"):
        emulation.install(monkeypatch, backwards=name == "backwards")
    try:
        backend = NumpyBackend() if name == "numpy" else cuda_backend()
    except UnavailableError as error:
        pytest.skip(str(error))
    return backend


@pytest.fixture(params=["numpy", *DEVICES])
def backend(request, monkeypatch):
    """NumPy, then CUDA: emulated in both thread orders, and on a real device."""
    return _open(request.param, monkeypatch)


@pytest.fixture(params=DEVICES)
def cuda(request, monkeypatch):
    return _open(request.param, monkeypatch)


@pytest.fixture
def emulated(monkeypatch):
    return _open("forwards", monkeypatch)


@pytest.fixture(
    params=[
        "numpy-builtin",
        "numpy-faiss",
        "forwards-builtin",
        "backwards-builtin",
        "forwards-faiss",
        "backwards-cuml",
        *(
            pytest.param(f"gpu-{knn}", marks=pytest.mark.gpu)
            for knn in ("builtin", "faiss", "cuml")
        ),
    ]
)
def engine(request, monkeypatch):
    """Every search engine, on every back end where it runs."""
    place, name = request.param.split("-")
    try:
        return choose_engine(name, _open(place, monkeypatch))
    except UnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture
def reference_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the real data sets are not in {folder}")
    return folder


@pytest.fixture
def benchmark_module(monkeypatch):
    """Imports a script from the benchmarks folder."""
    folder = Path(__file__).parents[1] / "benchmarks"
    monkeypatch.syspath_prepend(folder)
    yield import_module
    for path in folder.glob("*.py"):
        sys.modules.pop(path.stem, None)
