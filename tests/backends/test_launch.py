"""The launcher's checks, and the emulator's own."""

import inspect
import re
from importlib import import_module

import numpy as np
import pytest

from ssvgpu.backends import Rows
from ssvgpu.backends.cuda.source import Kernel
from tests.emulation import arrays, cublas, fake_cupy, kernels


def norms(cuda, block, n_rows=4, shared=0):
    out = cuda.xp.empty(4, np.float32)
    launch = import_module("ssvgpu.backends.cuda.launch").launch
    launch(
        Kernel("squared_norms", ("float", "float")), 1, 128, block, n_rows, 3, out, shared=shared
    )
    return cuda.to_host(out).tolist()


def test_launcher_checks_its_arguments(cuda):
    block = cuda.xp.ones((4, 3), np.float32)
    assert norms(cuda, block) == [3] * 4
    with pytest.raises(TypeError, match=r"'block'.* must hold float, not float64"):
        norms(cuda, block.astype(np.float64))
    with pytest.raises(TypeError, match="must be a CuPy array"):
        norms(cuda, np.ones((4, 3), np.float32))
    with pytest.raises(ValueError, match="C-contiguous"):
        norms(cuda, cuda.xp.ones((3, 4), np.float32).T)
    with pytest.raises(ValueError, match="shared memory"):
        norms(cuda, block, shared=2**20)
    with pytest.raises(OverflowError):
        norms(cuda, block, n_rows=2**63)


def test_launcher_checks_the_device(emulated):
    with emulated.xp.cuda.Device(1):
        block = emulated.xp.ones((4, 3), np.float32)
    with pytest.raises(ValueError, match="is on GPU 1"):
        norms(emulated, block)


def test_launcher_refuses_unaligned_rows(emulated):
    data = arrays.wrap(np.zeros(49, np.uint8)[1:].view(np.float32).reshape(4, 3))
    with pytest.raises(ValueError, match="not aligned"):
        emulated.distances(Rows(data), emulated.xp.arange(4)[None], None, None)


def run_source(body, monkeypatch, *, backwards):
    monkeypatch.setattr(kernels.settings, "backwards", backwards)
    code = f"__global__ void f(int* out) {{ __shared__ int cell; {body} }}"
    out = np.zeros(64, np.int32)
    function = kernels.RawModule(code=code, name_expressions=["f"]).get_function("f")
    function((1,), (64,), (np.uint64(out.ctypes.data),))
    return out.tolist()


def test_emulator_exposes_a_missing_barrier(monkeypatch):
    racy = "if (threadIdx.x == 0) cell = 7; %s out[threadIdx.x] = cell;"
    assert run_source(racy % "", monkeypatch, backwards=True) != [7] * 64
    assert run_source(racy % "__syncthreads();", monkeypatch, backwards=True) == [7] * 64


@pytest.mark.parametrize("call", ["__syncthreads()", "__shfl_sync(~0u, 1, 0)"])
def test_emulator_exposes_divergence(monkeypatch, call):
    with pytest.raises(RuntimeError, match="divergent"):
        run_source(f"if (threadIdx.x < 5) {call};", monkeypatch, backwards=False)


def test_emulated_arrays_offer_nothing_that_cupy_lacks():
    if fake_cupy.real_cupy is None:
        pytest.skip("CuPy is not installed")
    names = [*arrays.PROPERTIES, *arrays.METHODS.split()]
    assert [name for name in names if not hasattr(fake_cupy.real_cupy.ndarray, name)] == []


def test_emulated_cublas_has_the_real_constants_and_parameters():
    real = pytest.importorskip("cupy.cuda")
    for fake, module in [(cublas, real.cublas), (fake_cupy.cuda.runtime, real.runtime)]:
        constants = {
            name: value for name, value in vars(fake).items() if "_R_" in name or "BLAS" in name
        }
        assert constants == {name: getattr(module, name) for name in constants}
    names = re.findall(r"(\w+)[,)]", real.cublas.gemmEx.__doc__)
    assert names == list(inspect.signature(cublas.gemmEx).parameters)
