"""Choosing a back end, and what each promises about memory."""

import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import ssvgpu
from ssvgpu import UnavailableError, datasets, estimate
from ssvgpu.storage import backend_for
from tests.emulation import arrays, fake_cupy

DISC = datasets.ball(150, 2, ambient=5).X
LARGE = np.broadcast_to(np.float32(0), (2**20, 64))


def test_an_estimate_on_the_host_imports_no_gpu_library():
    code = (
        "import sys, ssvgpu; found = ssvgpu.estimate(ssvgpu.datasets.ball(150, 2, ambient=5).X); "
        "print(int(found), *{'cupy', 'faiss', 'cuml', 'cudf', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["2"]


def test_auto_follows_the_array(cuda):
    assert estimate(DISC).backend == "numpy"
    assert estimate(cuda.adopt(DISC)).backend == "cuda"
    assert backend_for("auto", LARGE).name == "cuda"


def test_an_explicit_choice_moves_the_array(cuda):
    assert estimate(DISC, backend="cuda").backend == "cuda"
    assert estimate(cuda.adopt(DISC), backend="numpy") == estimate(DISC)


def test_a_host_array_stays_off_a_full_gpu(emulated, monkeypatch):
    monkeypatch.setattr(arrays.state, "limit", LARGE.nbytes)
    assert backend_for("auto", LARGE).name == "numpy"


def test_without_cupy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert backend_for("auto", LARGE).name == "numpy"
    with pytest.raises(UnavailableError, match=r"needs cupy.*pip install.*cuda13"):
        estimate(DISC, backend="cuda")


def test_without_a_driver(emulated, monkeypatch):
    def fail():
        raise RuntimeError("cudaErrorInsufficientDriver")

    monkeypatch.setattr(fake_cupy.cuda.runtime, "getDeviceCount", fail)
    assert backend_for("auto", LARGE).name == "numpy"
    with pytest.raises(UnavailableError, match=r"no usable GPU.*InsufficientDriver.*pip install"):
        estimate(DISC, backend="cuda")


def test_a_card_too_old_for_the_compiler(emulated, monkeypatch):
    monkeypatch.setattr(fake_cupy.Device, "compute_capability", "70")
    assert backend_for("auto", LARGE).name == "numpy"
    with pytest.raises(UnavailableError, match=r"capability 7\.0.*cuda12"):
        estimate(DISC, backend="cuda")


@pytest.mark.parametrize("reason", ["CUDA_ERROR_OUT_OF_MEMORY", "CUBLAS_STATUS_ALLOC_FAILED"])
def test_other_libraries_running_out_of_memory(emulated, reason):
    with pytest.raises(MemoryError, match=f"GPU 0 ran out of memory.*{reason}"):
        emulated.run(Mock(side_effect=RuntimeError(reason)))
    with pytest.raises(RuntimeError, match="illegal"):
        emulated.run(Mock(side_effect=RuntimeError("illegal address")))


def test_work_happens_on_the_arrays_own_device(emulated):
    with emulated.xp.cuda.Device(1):
        X = emulated.adopt(DISC)
    assert estimate(X).dimension == 2
    assert emulated.xp.cuda.Device().id == 0


def test_foreign_device_arrays_come_through_dlpack(cuda):
    class Foreign:
        array = cuda.adopt(DISC)
        __dlpack__ = staticmethod(array.__dlpack__)
        __dlpack_device__ = staticmethod(array.__dlpack_device__)

    assert ssvgpu.points.as_matrix(Foreign()).data.ptr == Foreign.array.data.ptr
    assert estimate(Foreign()) == estimate(Foreign.array)


@pytest.mark.parametrize("method", ["ssv1", "ssv2"])
def test_only_summaries_come_back_to_the_host(emulated, method):
    X = datasets.ball(120, 12, ambient=20, device="cuda").X
    assert estimate(X, method, n_simplices=50).backend == "cuda"
    assert 0 < arrays.state.largest_download <= 20


def test_running_out_of_device_memory(emulated, monkeypatch):
    X = emulated.adopt(DISC)
    before = arrays.state.used_bytes
    monkeypatch.setattr(arrays.state, "limit", before + 50_000)
    with pytest.raises(MemoryError, match=r"GPU 0 ran out of memory.*backend='numpy'") as caught:
        estimate(X)
    assert arrays.state.used_bytes == before, f"{caught.value!r} still holds device arrays"
    monkeypatch.setattr(arrays.state, "limit", 0)
    assert estimate(X).dimension == 2


@pytest.mark.gpu
@pytest.mark.parametrize("cuda", ["gpu"], indirect=True)
def test_running_out_of_real_device_memory(cuda):
    X, pool = cuda.adopt(DISC), cuda.xp.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(size=pool.total_bytes() + 4096)
    try:
        with pytest.raises(MemoryError, match="ran out of memory"):
            estimate(X, "ssv2", n_simplices=10**5)
    finally:
        pool.set_limit(size=0)
    assert estimate(X).dimension == 2


@pytest.mark.gpu
@pytest.mark.parametrize("cuda", ["gpu"], indirect=True)
def test_on_a_side_stream(cuda):
    X = datasets.ball(20_000, 12, ambient=100, device="cuda").X
    expected = estimate(X.astype(np.float32))
    with cuda.xp.cuda.Stream(non_blocking=True):
        assert estimate(X.astype(np.float32)) == expected


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_host_memory_stays_below_a_float64_copy(metric):
    rng = np.random.default_rng(0)
    X = rng.random((300_000, 4), np.float32) @ rng.random((4, 256), np.float32) + 1
    with threadpool_limits(2):
        tracemalloc.start()
        estimate(X, metric=metric, backend="numpy")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < X.nbytes


def test_concurrent_calls_agree_and_leave_blas_as_it_was():
    X, before = datasets.ball(2000, 8).X, threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(estimate, [X] * 8))
    assert threadpool_info() == before
    with threadpool_limits(1):
        assert set(results) == {estimate(X)}
