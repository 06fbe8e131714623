"""Search engines, and the choice between them."""

import sys
from contextlib import suppress

import numpy as np

from ssvgpu.backends import Backend
from ssvgpu.neighbors.engines.base import Engine
from ssvgpu.neighbors.engines.builtin import BuiltinEngine
from ssvgpu.neighbors.engines.cuml import CumlEngine
from ssvgpu.neighbors.engines.faiss import FaissEngine, release
from ssvgpu.optional import UnavailableError
from ssvgpu.parameters import check_choice

__all__ = ["ENGINES", "BuiltinEngine", "Engine", "choose_engine", "free_gpu_memory"]

ENGINES: dict[str, type[Engine]] = {
    "builtin": BuiltinEngine,
    "faiss": FaissEngine,
    "cuml": CumlEngine,
}


def choose_engine(name: str, backend: Backend, n_columns: int = 1) -> Engine:
    """The engine of that name, for a matrix of that width.

    ``"auto"`` is the built-in one on tensor cores, and on the CPU, where it is the faster
    (docs/speed.md). On a GPU otherwise it is FAISS, if that can run.
    """
    check_choice("knn", name, ("auto", *ENGINES))
    if name != "auto":
        return ENGINES[name](backend)
    if backend.name == "cuda" and backend.search_dtype(n_columns) == np.float32:
        with suppress(UnavailableError):
            return FaissEngine(backend)
    return BuiltinEngine(backend)


def free_gpu_memory() -> None:
    """Give back the device memory that is kept to make later calls fast.

    That is FAISS's scratch memory, of 1.25 GiB on each GPU where it has searched, and the unused
    blocks in CuPy's pool for the current GPU.
    """
    release()
    if cupy := sys.modules.get("cupy"):
        cupy.get_default_memory_pool().free_all_blocks()
