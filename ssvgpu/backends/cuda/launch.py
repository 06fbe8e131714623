"""The one place where kernels are launched.

CuPy passes whatever bytes it is given, so a wrong dtype or layout would silently corrupt a result.
Every argument is therefore checked against the signature in the kernel's own source.
"""

from functools import cache
from typing import Any

import cupy
import numpy as np

from ssvgpu.backends.base import Array
from ssvgpu.backends.cuda.source import C_TYPES, OPTIONS, ROW_TYPES, Kernel

_SCALARS = {"int": np.int32, "long long": np.int64, "float": np.float32, "double": np.float64}
_ROWS = np.dtype("u8,u8,i8,i8,i8")
_MAX_BLOCKS = 2**31 - 1


@cache
def _load(kernel: Kernel, device: int) -> tuple[Any, list[tuple[str, str]], int]:
    """A kernel compiled for a device, its parameters, and the shared memory left for a launch."""
    module = cupy.RawModule(code=kernel.code, options=OPTIONS, name_expressions=[str(kernel)])
    function = module.get_function(str(kernel))
    shared = cupy.cuda.Device(device).attributes["MaxSharedMemoryPerBlock"]
    return function, kernel.parameters(), shared - function.shared_size_bytes


@cache
def _name(dtype: np.dtype) -> str:
    return dtype.name  # NumPy works it out anew each time, which takes as long as a launch


def _address(array: Array | None, c_type: str, label: str, device: int) -> int:
    """Where a dense array of the given type starts, or null for None."""
    if array is None:
        return 0
    _check(array, C_TYPES, c_type, label, device)
    if not array.flags.c_contiguous:
        raise ValueError(f"{label} must be C-contiguous.")
    return int(array.data.ptr)


def _check(array: Array, types: dict[str, str], c_type: str, label: str, device: int) -> None:
    if not isinstance(array, cupy.ndarray):
        raise TypeError(f"{label} must be a CuPy array, not {type(array).__name__}.")
    if types.get(_name(array.dtype)) != c_type:
        raise TypeError(f"{label} must hold {c_type}, not {array.dtype}.")
    if array.device.id != device:
        raise ValueError(f"{label} is on GPU {array.device.id}, but GPU {device} is current.")


def _pack(value: Any, c_type: str, label: str, device: int) -> Any:
    """An argument as the bytes that the kernel expects."""
    if c_type.endswith("*"):
        return np.uint64(_address(value, c_type.removesuffix("*"), label, device))
    if c_type in _SCALARS:
        return _SCALARS[c_type](value)  # NumPy refuses a Python int that does not fit

    if value is None:  # rows of zeros
        return np.zeros(1, _ROWS)
    data = value.data
    _check(data, ROW_TYPES, c_type.removeprefix("Rows<").removesuffix(">"), label, device)
    if any(n_bytes % data.itemsize for n_bytes in (data.data.ptr, *data.strides)):
        raise ValueError("The array's elements are not aligned in memory. Pass a copy of it.")
    weights = _address(value.weights, "double", label, device)
    strides = (stride // data.itemsize for stride in data.strides)
    return np.array([(data.data.ptr, weights, *strides, data.shape[1])], _ROWS)


def launch(kernel: Kernel, blocks: int, threads: int, *arguments: Any, shared: int = 0) -> None:
    """Run a kernel on the current device and stream, with ``shared`` bytes for each block."""
    device = cupy.cuda.Device().id
    function, parameters, max_shared = _load(kernel, device)
    if shared > max_shared:
        raise ValueError(
            f"{kernel} needs {shared:,} bytes of shared memory, and GPU {device} allows "
            f"{max_shared:,}. Use smaller neighbourhoods, or backend='numpy'."
        )
    if blocks > _MAX_BLOCKS:
        raise ValueError(f"{kernel} needs {blocks:,} blocks, and CUDA allows {_MAX_BLOCKS:,}.")
    packed = tuple(
        _pack(value, c_type, f"Argument '{name}' of {kernel}", device)
        for value, (c_type, name) in zip(arguments, parameters, strict=True)
    )
    if blocks:
        function((blocks,), (threads,), packed, shared_mem=shared)


def launch_warps(kernel: Kernel, warps: int, *arguments: Any) -> None:
    """Run a kernel that gives each item of work to a warp."""
    launch(kernel, -(-warps // 8), 8 * 32, *arguments)
