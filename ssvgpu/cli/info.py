"""What is installed here, and how to get the rest."""

import platform
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import PackageNotFoundError, version

import ssvgpu
from ssvgpu.optional import UnavailableError
from ssvgpu.text import as_table

_LIBRARIES = {
    "Parquet, CSV": ("pyarrow", "pip install pyarrow"),
    "HDF5": ("h5py", "pip install h5py"),
    ".safetensors": ("safetensors", "pip install safetensors"),
    ".pt": ("torch", "pip install torch"),
    "Dask arrays": ("distributed", 'pip install "dask[array,distributed]"'),
}


def info() -> None:
    """Show the devices and libraries found, and how to get more."""
    print(as_table(list(_rows())))


def _rows() -> Iterator[tuple[str, str]]:
    from ssvgpu.backends import Backend, NumpyBackend, cuda_backend
    from ssvgpu.backends.numpy.threads import n_threads
    from ssvgpu.neighbors.engines import ENGINES

    yield "ssvgpu", f"{ssvgpu.__version__}, on Python {platform.python_version()}"
    yield "CPU", f"{platform.machine()}, {n_threads()} thread(s)"
    best: Backend = NumpyBackend()
    try:
        best = cuda_backend()
        runtime = best.xp.cuda.runtime
        for i in range(runtime.getDeviceCount()):
            card = runtime.getDeviceProperties(i)
            yield f"GPU {i}", f"{card['name'].decode()}, {card['totalGlobalMem'] / 2**30:.0f} GiB"
    except UnavailableError as error:
        yield "GPU", f"none: {error}"
    for name, engine in ENGINES.items():
        yield f"{name} search", _try(partial(engine, best), f"ready on {best.name}")
    for purpose, (library, install) in _LIBRARIES.items():
        try:
            yield purpose, f"{library} {version(library)}"
        except PackageNotFoundError:
            yield purpose, f"missing: {install}"


def _try(start: Callable[[], object], success: str) -> str:
    try:
        start()
    except UnavailableError as error:
        return f"missing: {error}"
    return success
