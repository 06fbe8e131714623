"""Stands in for the ``cupy`` module, with only the parts that ssvgpu uses."""

import inspect
from contextlib import nullcontext, suppress
from types import MethodType, SimpleNamespace

import numpy as np

from tests.emulation import cublas
from tests.emulation.arrays import array_at, ndarray, on_device, state, wrap
from tests.emulation.kernels import RawModule, settings

__all__ = ["RawModule", "cuda", "ndarray"]

try:
    import cupy as real_cupy
except ImportError:
    real_cupy = None


class Device:
    compute_capability = "90"
    cublas_handle = 0xB1A5
    mem_info = (2**34, 2**34)

    def __init__(self, device=None):
        self.id = state.device if device is None else device
        self.attributes = {
            "ClockRate": 1_700_000,
            "MultiProcessorCount": 132,
            "MaxSharedMemoryPerBlock": 48 * 1024,
            "SingleToDoublePrecisionPerfRatio": 64 if settings.backwards else 2,
        }
        self._outer = []

    def synchronize(self):
        state.waits += 1

    def __enter__(self):
        self._outer.append(state.device)
        state.device = self.id
        return self

    def __exit__(self, *error):
        state.device = self._outer.pop()


STREAM = SimpleNamespace(ptr=0x5EA0, synchronize=lambda: None)
cuda = SimpleNamespace(
    Device=Device,
    nvrtc=SimpleNamespace(getVersion=lambda: (13, 0)),
    get_current_stream=lambda: STREAM,
    Event=lambda disable_timing: SimpleNamespace(record=lambda on: None, synchronize=lambda: None),
    alloc_pinned_memory=bytearray,
    cublas=cublas,
    cusolver=None,
    driver=SimpleNamespace(get_build_version=lambda: 13000),
    Stream=SimpleNamespace(null=nullcontext(STREAM)),
    get_allocator=lambda: cuda.allocator,
    set_allocator=lambda allocator: setattr(cuda, "allocator", allocator),
    runtime=SimpleNamespace(
        getDeviceProperties=lambda i: {"name": b"Emulator", "totalGlobalMem": 2**34},
        getDeviceCount=lambda: 2,
        pointerGetAttributes=lambda address: SimpleNamespace(device=0),
        streamSynchronize=lambda stream: None,
        CUDARuntimeError=RuntimeError,
        CUDA_R_32F=0,
        CUDA_R_16F=2,
    ),
)


add = SimpleNamespace(at=on_device(np.add.at))
minimum = on_device(np.minimum)
minimum.at = on_device(np.minimum.at)
linalg = SimpleNamespace(
    cholesky=on_device(np.linalg.cholesky),
    eigh=on_device(lambda a: tuple(np.linalg.eigh(a))),
    eigvalsh=on_device(np.linalg.eigvalsh),
)


def get_default_memory_pool():
    return SimpleNamespace(
        free_bytes=lambda: 0,
        used_bytes=lambda: state.used_bytes,
        total_bytes=lambda: state.peak_bytes,
        get_limit=lambda: state.limit,
        free_all_blocks=lambda: None,
    )


cuda.allocator = MethodType(lambda pool, n_bytes: None, get_default_memory_pool())


def asarray(array, dtype=None, order="K"):
    if isinstance(array, ndarray):
        return array
    if interface := getattr(array, "__cuda_array_interface__", None):
        assert interface.get("strides") is None
        if interface.get("stream"):
            cuda.runtime.streamSynchronize(interface["stream"])
        return wrap(array_at(interface["data"][0], interface["typestr"], *interface["shape"]))
    host = np.array(array, dtype, order=order)
    assert host.dtype.isnative
    return wrap(host)


def from_dlpack(array):
    return wrap(np.from_dlpack(array))


def empty(shape, dtype=float):
    """Filled with NaN, or -1, so that reading it before writing shows."""
    host = np.empty(shape, dtype)
    host.reshape(-1).view(np.uint8)[:] = 1 if host.dtype == bool else 0xFF
    return wrap(host)


def __getattr__(name):
    """NumPy's function of that name, held to the real CuPy's signature if that is installed."""
    if name.startswith("_"):
        raise AttributeError(name)
    function, signature = on_device(getattr(np, name)), None
    if real_cupy is not None:
        real = getattr(real_cupy, name)
        with suppress(ValueError, TypeError):
            signature = inspect.signature(real)

    def call(*args, **kwargs):
        if signature is not None:
            signature.bind(*args, **kwargs)
        return function(*args, **kwargs)

    return call
