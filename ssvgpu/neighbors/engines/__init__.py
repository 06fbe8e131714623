"""Search engines, and the choice between them."""

from contextlib import suppress

from ssvgpu.backends import Backend
from ssvgpu.neighbors.engines.base import Engine
from ssvgpu.neighbors.engines.builtin import BuiltinEngine
from ssvgpu.neighbors.engines.cuml import CumlEngine
from ssvgpu.neighbors.engines.faiss import FaissEngine
from ssvgpu.optional import UnavailableError
from ssvgpu.parameters import check_choice

__all__ = ["ENGINES", "BuiltinEngine", "Engine", "choose_engine"]

ENGINES: dict[str, type[Engine]] = {
    "builtin": BuiltinEngine,
    "faiss": FaissEngine,
    "cuml": CumlEngine,
}


def choose_engine(name: str, backend: Backend) -> Engine:
    """The engine of that name. ``"auto"`` is FAISS on a GPU where it can run, else the built-in.

    On the CPU the built-in engine is the faster one (docs/benchmarks.md).
    """
    check_choice("knn", name, ("auto", *ENGINES))
    if name != "auto":
        return ENGINES[name](backend)
    if backend.name == "cuda":
        with suppress(UnavailableError):
            return FaissEngine(backend)
    return BuiltinEngine(backend)
