"""Making CuPy run on the CUDA libraries that it was built for, or saying why it cannot.

CUDA 12 and 13 are often installed side by side: faiss-gpu brings 12, and PyTorch either. CuPy
takes whichever version is already in the process, or else the newest that is installed. So its own
are loaded here, before it looks.
"""

import ctypes
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType

from ssvgpu.optional import UnavailableError, refuse_rivals

# NVRTC opens its builtins by name, and some of its wheels do not tell the loader where they are.
_LIBRARIES = {
    12: ("libnvrtc-builtins.so.12.*", "libnvrtc.so.12", "libcublas.so.12", "libcusolver.so.11"),
    13: ("libnvrtc-builtins.so.13.*", "libnvrtc.so.13", "libcublas.so.13", "libcusolver.so.12"),
}
_NVRTC_PACKAGES = {12: "nvidia-cuda-nvrtc-cu12", 13: "nvidia-cuda-nvrtc"}


@cache
def prepare(cupy: ModuleType) -> None:
    """Load CuPy's compiler, cuBLAS and cuSOLVER, or raise `UnavailableError`. It needs no GPU."""
    refuse_rivals("cupy")
    major = cupy.cuda.driver.get_build_version() // 1000
    for name in _LIBRARIES.get(major, ()):
        _load(name)
    install = f'pip install "cupy-cuda{major}x[ctk]"'
    try:
        compiler = cupy.cuda.nvrtc.getVersion()[0]
        _ = cupy.cuda.cublas, cupy.cuda.cusolver  # CuPy imports them on first use
    except (ImportError, OSError, RuntimeError) as error:
        raise UnavailableError(
            f"CuPy could not load the libraries of CUDA {major} ({error}). To install them: "
            f"{install}. Or pass backend='numpy'."
        ) from error
    if major in _LIBRARIES and compiler != major:
        package = _NVRTC_PACKAGES.get(compiler, f"nvidia-cuda-nvrtc-cu{compiler}")
        raise UnavailableError(
            f"CuPy is built for CUDA {major}, but has loaded the compiler of CUDA {compiler}. Run "
            f"pip uninstall {package}, then {install}. If PyTorch or JAX needs that package, "
            f"install its build for CUDA {major}. Or pass backend='numpy'."
        )


def _load(name: str) -> None:
    """Load a library from NVIDIA's wheels, or else from the system's folders."""
    in_wheels = (path for site in sys.path for path in Path(site).glob(f"nvidia/*/lib/{name}"))
    with suppress(OSError):  # CuPy knows more places, such as CUDA_PATH
        ctypes.CDLL(str(next(in_wheels, name)), ctypes.RTLD_GLOBAL)
