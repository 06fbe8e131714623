"""Back ends, and the choice between them."""

import ctypes
import sys
from contextlib import suppress
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from ssvgpu.backends.base import Array, Backend, Block, Candidates, Rows, batches
from ssvgpu.backends.cuda.installation import prepare
from ssvgpu.backends.numpy import NumpyBackend
from ssvgpu.optional import GPU_INSTALL, UnavailableError, refuse_rivals, require
from ssvgpu.parameters import check_choice

if TYPE_CHECKING:
    from ssvgpu.backends.cuda.backend import CudaBackend

__all__ = [
    "Array",
    "Backend",
    "Block",
    "Candidates",
    "NumpyBackend",
    "Rows",
    "batches",
    "choose_backend",
    "cuda_backend",
    "home_of",
    "load_cupy",
]

# From this many elements on, the CPU takes longer than starting CUDA does (a few tenths of a
# second). The figure rests on CPU times alone.
_WORTH_A_GPU = 2**24
_ROOM_TO_STREAM = 2**29  # bytes


def load_cupy(purpose: str) -> ModuleType:
    """CuPy, ready to use a GPU, or `UnavailableError` with the reason why it cannot."""
    cupy = require("cupy", purpose)
    try:
        cupy.cuda.runtime.getDeviceCount()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        refuse_rivals("cupy")  # the one that was installed last may be too new for the driver
        raise UnavailableError(
            f"{purpose} found no usable GPU ({error}). Check that nvidia-smi lists one and "
            f"that CuPy matches its driver: {GPU_INSTALL}. Or pass backend='numpy'."
        ) from error
    prepare(cupy)
    return cupy


def cuda_backend(device: int | None = None) -> "CudaBackend":
    """The back end for a GPU, or `UnavailableError` with the reason why there is none."""
    cupy = load_cupy("backend='cuda'")
    capability, oldest = int(cupy.cuda.Device(device).compute_capability), 75
    if capability < oldest and cupy.cuda.nvrtc.getVersion()[0] >= 13:
        raise UnavailableError(
            f"CUDA 13 cannot compile for a GPU of compute capability {capability / 10}. Replace "
            "the cuda13 extra by pip install \".[cuda12]\", or pass backend='numpy'."
        )

    from ssvgpu.backends.cuda.backend import CudaBackend

    return CudaBackend(device)


def home_of(array: Array) -> Backend:
    """The back end on which an array lives."""
    return NumpyBackend() if isinstance(array, np.ndarray) else cuda_backend(array.device.id)


def choose_backend(name: str, sample: Array, size: int = 0) -> Backend:
    """The back end of that name, for data that live where the sample does.

    ``"auto"`` follows the data, but sends a host matrix with enough elements to a GPU.
    """
    check_choice("backend", name, ("auto", "cuda", "numpy"))
    if name == "numpy":
        return NumpyBackend()
    if not isinstance(sample, np.ndarray):
        return home_of(sample)
    if name == "cuda":
        return cuda_backend()
    if size >= _WORTH_A_GPU:
        # No driver, no GPU, one too full to start on, or a broken installation.
        with suppress(ImportError, OSError, RuntimeError):
            if "cupy" not in sys.modules:  # its import takes half a second
                ctypes.CDLL("libcuda.so.1")
            backend = cuda_backend()
            if backend.has_room(_ROOM_TO_STREAM):
                return backend
    return NumpyBackend()
