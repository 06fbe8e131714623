"""Living beside other GPU libraries, and explaining an installation that cannot work."""

import ctypes
import subprocess
import sys
import tomllib
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import MethodType, SimpleNamespace

import numpy as np
import pytest

from ssvgpu import UnavailableError, datasets, estimate
from ssvgpu.backends.cuda.installation import prepare
from ssvgpu.cli.info import info
from ssvgpu.storage import backend_for
from tests.emulation import arrays, fake_cupy

DISC = datasets.ball(150, 2, ambient=5).X
LARGE = np.broadcast_to(np.float32(0), (2**20, 64))
OWN_LIBRARIES = {
    12: [
        "cuda_nvrtc/lib/libnvrtc-builtins.so.12.9",
        "cuda_nvrtc/lib/libnvrtc.so.12",
        "cublas/lib/libcublas.so.12",
    ],
    13: [
        "cu13/lib/libnvrtc-builtins.so.13.0",
        "cu13/lib/libnvrtc.so.13",
        "cu13/lib/libcublas.so.13",
    ],
}


@pytest.fixture
def unprepared(emulated):
    """The emulated GPU, as it is before its first use."""
    prepare.cache_clear()
    yield
    prepare.cache_clear()


@pytest.fixture
def pretend_installed(tmp_path, monkeypatch):
    def add(*packages):
        for name in packages:
            (tmp_path / f"{name.replace('-', '_')}-1.0.dist-info").mkdir()
        monkeypatch.syspath_prepend(tmp_path)

    return add


def assert_no_gpu(message):
    assert backend_for("auto", LARGE).name == "numpy"
    with pytest.raises(UnavailableError, match=message):
        estimate(DISC, backend="cuda")


@pytest.mark.parametrize("major", [12, 13])
def test_cupys_own_libraries_are_loaded_before_it_looks(unprepared, monkeypatch, tmp_path, major):
    for name in OWN_LIBRARIES[12] + OWN_LIBRARIES[13]:
        (tmp_path / "nvidia" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "nvidia" / name).touch()
    own, loaded = [str(tmp_path / "nvidia" / name) for name in OWN_LIBRARIES[major]], []
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(ctypes, "CDLL", lambda path, mode: loaded.append(path))
    monkeypatch.setattr(fake_cupy.cuda.driver, "get_build_version", lambda: 1000 * major + 20)
    monkeypatch.setattr(fake_cupy.cuda.nvrtc, "getVersion", lambda: (major if loaded else 0, 0))
    assert backend_for("auto", LARGE).name == "cuda"
    assert loaded[:3] == own


@pytest.mark.gpu
@pytest.mark.parametrize("cuda", ["gpu"], indirect=True)
@pytest.mark.parametrize("library", ["faiss", "cuml", "torch"])
def test_another_library_imported_first(cuda, library):
    if find_spec(library) is None:
        pytest.skip(f"{library} is not installed")
    code = (
        f"import {library}, ssvgpu; X = ssvgpu.datasets.ball(500, 3, ambient=100).X; "
        "print(int(ssvgpu.estimate(X, backend='cuda')))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["3"]


@pytest.mark.parametrize(
    ("built", "compiler", "package"),
    [(12, 13, "nvidia-cuda-nvrtc"), (13, 12, "nvidia-cuda-nvrtc-cu12")],
)
def test_the_compiler_of_another_cuda(unprepared, monkeypatch, built, compiler, package):
    monkeypatch.setattr(ctypes, "CDLL", lambda path, mode: None)
    monkeypatch.setattr(fake_cupy.Device, "compute_capability", "70")
    monkeypatch.setattr(fake_cupy.cuda.driver, "get_build_version", lambda: 1000 * built)
    monkeypatch.setattr(fake_cupy.cuda.nvrtc, "getVersion", lambda: (compiler, 0))
    assert_no_gpu(f"pip uninstall {package}, then.*cupy-cuda{built}x")


def test_the_test_extra_brings_no_compiler_that_cuda_12_would_take_for_its_own():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    compilers = [line for line in project["optional-dependencies"]["test"] if "nvrtc" in line]
    assert [line.partition(";")[0] for line in compilers] == ["nvidia-cuda-nvrtc-cu12"]


def test_a_missing_library(unprepared, monkeypatch):
    def fail():
        raise ImportError("libnvrtc.so.13: cannot open shared object file")

    monkeypatch.setattr(fake_cupy.cuda.nvrtc, "getVersion", fail)
    assert_no_gpu(r"libnvrtc\.so\.13.*cupy-cuda13x\[ctk\]")


def test_auto_survives_any_failed_import(emulated, monkeypatch):
    monkeypatch.setitem(sys.modules, "ssvgpu.backends.cuda.backend", None)
    assert backend_for("auto", LARGE).name == "numpy"


@pytest.mark.parametrize("imports", [True, False])
def test_two_cupy_wheels(unprepared, pretend_installed, monkeypatch, imports):
    pretend_installed("cupy-cuda12x", "cupy-cuda13x")
    monkeypatch.setitem(sys.modules, "cupy", fake_cupy if imports else None)
    assert_no_gpu("pip uninstall cupy-cuda12x cupy-cuda13x, then pip install")


def test_two_faiss_wheels(pretend_installed, monkeypatch):
    pretend_installed("faiss-cpu", "faiss-gpu")
    monkeypatch.setitem(sys.modules, "faiss", None)
    with pytest.raises(UnavailableError, match="pip uninstall faiss-cpu faiss-gpu, then"):
        estimate(DISC, knn="faiss")


@pytest.mark.parametrize("use", [lambda: estimate(DISC, backend="cuda", knn="cuml"), info])
def test_cuml_leaves_the_allocator_alone(emulated, use):
    before = fake_cupy.cuda.get_allocator()
    use()
    assert "cuml.neighbors" in sys.modules
    assert fake_cupy.cuda.get_allocator() is before


def test_so_does_an_import_of_cuml_that_fails_half_way(emulated, monkeypatch, tmp_path):
    (tmp_path / "cuml.py").write_text("import cupy\ncupy.cuda.set_allocator(None)\nraise OSError")
    monkeypatch.syspath_prepend(tmp_path)
    before = fake_cupy.cuda.get_allocator()
    with pytest.raises(UnavailableError, match="needs cuml"):
        estimate(DISC, backend="cuda", knn="cuml")
    assert fake_cupy.cuda.get_allocator() is before


def test_the_limit_of_a_pool_counts_only_while_it_is_in_use(emulated, monkeypatch):
    monkeypatch.setattr(arrays.state, "limit", arrays.state.used_bytes + 2**20)
    assert emulated.free_bytes() < 2**30
    import_module("cuml")
    assert emulated.free_bytes() == fake_cupy.Device.mem_info[0]

    own = SimpleNamespace(free_bytes=lambda: 0, used_bytes=lambda: 100, get_limit=lambda: 500)
    fake_cupy.cuda.set_allocator(MethodType(lambda pool, n_bytes: None, own))
    assert emulated.free_bytes() == 400


@pytest.mark.gpu
@pytest.mark.parametrize("cuda", ["gpu"], indirect=True)
def test_the_limit_of_the_users_own_pool(cuda):
    pool = cuda.xp.cuda.MemoryPool()
    pool.set_limit(size=2**20)
    with cuda.xp.cuda.using_allocator(pool.malloc):
        assert cuda.free_bytes() == 2**20
