"""Back ends, and the choice between them."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ssvgpu.backends.base import Array, Backend, Rows, batches
from ssvgpu.backends.numpy import NumpyBackend
from ssvgpu.optional import GPU_INSTALL, UnavailableError, require
from ssvgpu.parameters import check_choice

if TYPE_CHECKING:
    from ssvgpu.backends.cuda.backend import CudaBackend

__all__ = [
    "Array",
    "Backend",
    "Rows",
    "batches",
    "choose_backend",
    "cuda_backend",
    "move_beside",
    "take_rows",
]

# From this many elements on, the CPU takes longer than starting CUDA does (a few tenths of a
# second). The figure rests on CPU times alone.
_WORTH_A_GPU = 2**24


def cuda_backend(device: int | None = None) -> "CudaBackend":
    """The back end for a GPU, or `UnavailableError` with the reason why there is none."""
    cupy = require("cupy", "backend='cuda'")
    try:
        cupy.cuda.runtime.getDeviceCount()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        raise UnavailableError(
            f"backend='cuda' found no usable GPU ({error}). Check that nvidia-smi lists one and "
            f"that CuPy matches its driver: {GPU_INSTALL}. Or pass backend='numpy'."
        ) from error

    capability, oldest = int(cupy.cuda.Device(device).compute_capability), 75
    if capability < oldest and cupy.cuda.nvrtc.getVersion()[0] >= 13:
        raise UnavailableError(
            f"CUDA 13 cannot compile for a GPU of compute capability {capability / 10}. Replace "
            "the cuda13 extra by pip install \".[cuda12]\", or pass backend='numpy'."
        )

    from ssvgpu.backends.cuda.backend import CudaBackend

    return CudaBackend(device)


def _home(data: Array) -> Backend:
    return NumpyBackend() if isinstance(data, np.ndarray) else cuda_backend(data.device.id)


def move_beside(array: Array, data: Array) -> Array:
    """An array on the host or on the GPU, whichever holds the data."""
    home = _home(data)
    return home.run(lambda: home.adopt(array))


def take_rows(data: Array, index: Array) -> Array:
    """Some rows of a matrix, copied where it lives. The index may be on either side."""
    home = _home(data)
    return home.run(lambda: data[home.adopt(index)])


def choose_backend(name: str, data: Array) -> Backend:
    """The back end of that name. ``"auto"`` follows the data, or sends much of it to a GPU."""
    check_choice("backend", name, ("auto", "cuda", "numpy"))
    if name == "numpy":
        return NumpyBackend()
    if not isinstance(data, np.ndarray):
        return _home(data)
    if name == "cuda":
        return cuda_backend()
    if data.size >= _WORTH_A_GPU:
        with suppress(RuntimeError):  # no GPU, or one too full to start on
            backend = cuda_backend()
            if 2 * data.nbytes < backend.free_bytes():
                return backend
    return NumpyBackend()
