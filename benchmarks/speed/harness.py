"""What the suites share: data, the bare product, and a description of the machine."""

import json
import platform
import re
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np
from clock import timed
from joblib import cpu_count
from threadpoolctl import threadpool_info

import ssvgpu
from ssvgpu.backends import cuda_backend

Row = dict[str, Any]
_PACKAGES = (
    r"numpy|numba|ripser|scipy|scikit-(learn|dimension)|dask|torch(id)?|faiss-.*"
    r"|cu(py|ml)-.*"
)


def cloud(n: int, ambient: int, dimension: int) -> np.ndarray:
    """Float32 data like embeddings."""
    return ssvgpu.datasets.random_network(n, dimension, ambient=ambient).X.astype(np.float32)


def ball(out: Any, dimension: int, xp: Any = np) -> Any:
    """Fill a matrix with a rotated ball, a block at a time."""
    rng = np.random.default_rng(0)
    axes = xp.asarray(np.linalg.qr(rng.standard_normal((out.shape[1], dimension)))[0].T, np.float32)
    for start in range(0, len(out), 50_000):
        block = out[start : start + 50_000]
        points = ssvgpu.datasets.ball(len(block), dimension, random_state=rng).X
        block[:] = xp.asarray(points, np.float32) @ axes
    return out


def bare_product(X: np.ndarray, queries: np.ndarray) -> float:
    """The time of ``X @ queries.T`` by blocks, into memory that is reused, at the best size."""

    def multiply(size: int) -> None:
        out = np.empty((size, len(queries)), X.dtype)
        for start in range(0, len(X), size):
            block = X[start : start + size]
            np.matmul(block, queries.T, out=out[: len(block)])

    return min(timed(lambda size=size: multiply(size))[1] for size in (1024, 8192))


def peak_bytes(call: Callable[[], Any]) -> int:
    """The most memory that a call allocates through Python and NumPy."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def machine() -> Row:
    """The hardware and the versions."""
    cpu, gpu = platform.processor(), None
    with suppress(OSError, IndexError):
        cpu = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    with suppress(ssvgpu.UnavailableError):
        backend = cuda_backend()
        gpu = backend.xp.cuda.runtime.getDeviceProperties(backend.device.id)["name"].decode()
    blas = next(info for info in threadpool_info() if info["user_api"] == "blas")
    versions = {d.name: d.version for d in distributions() if re.fullmatch(_PACKAGES, d.name)}
    versions["ssvgpu"] = ssvgpu.__version__  # which need not be installed
    return {
        "cpu": cpu,
        "cores": cpu_count(),
        "gpu": gpu,
        "blas": f"{blas['internal_api']} {blas['version']} ({blas.get('architecture')})",
        "versions": {"python": platform.python_version(), **dict(sorted(versions.items()))},
    }


def to_json(results: dict[str, Any]) -> str:
    """The results with four digits, and a line for each row."""
    short = json.loads(json.dumps(results), parse_float=lambda x: float(f"{float(x):.4g}"))
    return re.sub(r"\n {4,}|\n {3}(?=})", " ", json.dumps(short, indent=1)) + "\n"
