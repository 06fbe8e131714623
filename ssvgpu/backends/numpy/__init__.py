"""The CPU back end: batched, threaded NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends.base import Array, Backend, Result
from ssvgpu.backends.numpy import balls, rows, search, threads, volumes


class NumpyBackend(Backend):
    """Runs the primitives on the host."""

    name = "numpy"
    xp = np
    batch_bytes = 2**26

    def run(self, work: Callable[[], Result]) -> Result:
        """Silence floating-point warnings, as on a GPU: shared code relies on IEEE results."""
        with np.errstate(all="ignore"):
            return work()

    def adopt(self, data: Array) -> Array:
        return data if isinstance(data, np.ndarray) else data.get()

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def eigenvalues(self, matrices: Array) -> Array:
        out, n = np.empty(matrices.shape[:2]), matrices.shape[1]
        return threads.fill(
            out, lambda batch: np.linalg.eigvalsh(matrices[batch]), 2**15 // n**2 + 4
        )

    scan = staticmethod(rows.scan)
    offsets = staticmethod(rows.offsets)
    distances = staticmethod(rows.distances)
    local_distances = staticmethod(rows.local_distances)
    nearest = staticmethod(search.nearest)
    ball_radii = staticmethod(balls.ball_radii)
    simplex_volumes = staticmethod(volumes.simplex_volumes)
    large_simplex_volumes = staticmethod(volumes.large_simplex_volumes)
