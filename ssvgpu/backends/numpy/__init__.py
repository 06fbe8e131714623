"""The CPU back end: batched, threaded NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends.base import Array, Backend, Block, Candidates, Result, batches
from ssvgpu.backends.numpy import balls, local, pairs, ranges, rows, scan, search, threads, volumes
from ssvgpu.stages import stage


class NumpyBackend(Backend):
    """Runs the primitives on the host."""

    name = "numpy"
    xp = np
    batch_bytes = 2**26

    def run(self, work: Callable[[], Result]) -> Result:
        with np.errstate(all="ignore"), threads.single_blas():
            return work()

    def adopt(self, data: Array) -> Array:
        if isinstance(data, np.ndarray):
            return data.astype(data.dtype.newbyteorder("="), copy=False)
        with stage("transfer"):
            return data.get()

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def in_pieces(self, task: Callable[[slice], Array], count: int, item_bytes: int) -> Array:
        """Pieces stay in cache, and go to all the threads."""
        size = min(min(self.batch_bytes, 2**22) // item_bytes, -(-count // threads.n_threads()))
        return np.concatenate(threads.run(task, batches(count, size)))

    def squared_norms(self, data: Array) -> Array:
        return np.vecdot(data, data)

    def products(self, queries: Array, rows: Array) -> Array:
        return queries @ rows.T

    def nearest(self, block: Block, first: int, queries: Block, best: Candidates) -> None:
        """A tile's norms are taken while it is in cache, which costs less than keeping them."""
        search.nearest(block.data, first, queries.data, best)

    def nearest_within(self, block: Block, best: Candidates) -> None:
        search.nearest_within(block.data, best)

    scan = staticmethod(scan.scan)
    offsets = staticmethod(rows.offsets)
    distances = staticmethod(rows.distances)
    local_distances = staticmethod(local.local_distances)
    local_spectra = staticmethod(local.local_spectra)
    count_pairs = staticmethod(pairs.count_pairs)
    are_dense = staticmethod(ranges.are_dense)
    spreads = staticmethod(ranges.spreads)
    expand = staticmethod(ranges.expand)
    ball_radii = staticmethod(balls.ball_radii)
    simplex_volumes = staticmethod(volumes.simplex_volumes)
    large_simplex_volumes = staticmethod(volumes.large_simplex_volumes)
