"""A GPU made of a C++ compiler and NumPy, on which the real CUDA back end runs unchanged."""

import sys
from contextlib import suppress
from pathlib import Path

from tests.emulation import arrays, fake_cupy, kernels, libraries

_USERS_OF_CUPY = [
    f"ssvgpu.backends.cuda.{name}" for name in ("backend", "launch", "products", "upload")
]


def install(monkeypatch, *, backwards):
    """Replace CuPy, cuML and FAISS's GPU search until the test ends.

    The card that runs its threads backwards is also one with slow float64.
    """
    monkeypatch.setitem(sys.modules, "cupy", fake_cupy)
    monkeypatch.setitem(sys.modules, "cupy.cuda", fake_cupy.cuda)
    # The real CuPy loads this lazily, and importing PyTorch would load it against the stand-in.
    monkeypatch.delitem(sys.modules, "cupyx", raising=False)
    monkeypatch.setattr(fake_cupy.cuda, "allocator", fake_cupy.cuda.allocator)
    monkeypatch.setattr(sys, "path", [str(Path(__file__).with_name("site")), *sys.path])
    # These are imported afresh now, and again once the real CuPy is back.
    for name in (*_USERS_OF_CUPY, "cuml", "cuml.neighbors"):
        monkeypatch.setitem(sys.modules, name, None)
        del sys.modules[name]
    monkeypatch.setattr(kernels.settings, "backwards", backwards)
    monkeypatch.setattr(arrays.state, "largest_download", 0)
    with suppress(ImportError):
        import faiss

        if hasattr(faiss, "bfKnn"):
            return libraries.give_faiss_a_gpu(faiss, monkeypatch)
    return None
