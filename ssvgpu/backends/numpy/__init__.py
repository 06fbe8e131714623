"""The CPU back end: batched, threaded NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends.base import Array, Backend, Result, batches
from ssvgpu.backends.numpy import balls, rows, search, self_search, threads, volumes


class NumpyBackend(Backend):
    """Runs the primitives on the host."""

    name = "numpy"
    xp = np
    batch_bytes = 2**26

    def run(self, work: Callable[[], Result]) -> Result:
        with np.errstate(all="ignore"):
            return work()

    def adopt(self, data: Array) -> Array:
        return data if isinstance(data, np.ndarray) else data.get()

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def in_pieces(self, task: Callable[[slice], Array], count: int, item_bytes: int) -> Array:
        """Pieces stay in cache, and go to all the threads."""
        size = min(min(self.batch_bytes, 2**22) // item_bytes, -(-count // threads.n_threads()))
        return np.concatenate(threads.run(task, batches(count, size)))

    scan = staticmethod(rows.scan)
    offsets = staticmethod(rows.offsets)
    distances = staticmethod(rows.distances)
    local_distances = staticmethod(rows.local_distances)
    local_spectra = staticmethod(rows.local_spectra)
    nearest = staticmethod(search.nearest)
    nearest_within = staticmethod(self_search.nearest_within)
    ball_radii = staticmethod(balls.ball_radii)
    simplex_volumes = staticmethod(volumes.simplex_volumes)
    large_simplex_volumes = staticmethod(volumes.large_simplex_volumes)
