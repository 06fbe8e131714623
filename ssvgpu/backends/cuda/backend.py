"""The GPU back end: each primitive allocates its result and launches a kernel."""

import re
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import base
from ssvgpu.backends.base import Array, Backend, Precision, Result, Rows, batches
from ssvgpu.backends.cuda.launch import launch, launch_warps
from ssvgpu.backends.cuda.source import C_TYPES, ROW_TYPES, Kernel
from ssvgpu.backends.selection import best_rows
from ssvgpu.backends.spectra import centred_spectra

_TILE_QUERIES = 2048
_ZERO_ROW = -1
_UPLOAD_BYTES = 2**26
# As CuPy's pool, the driver, the runtime, cuBLAS, cuSOLVER, RMM and FAISS each report it.
_OUT_OF_MEMORY = re.compile(r"out.of.memory|ALLOC_FAILED|alloc fail", re.IGNORECASE)


def _reading(name: str, rows: Rows, *template: str) -> Kernel:
    """A kernel for the dtype of the user's matrix."""
    return Kernel(name, (ROW_TYPES[rows.data.dtype.name], *template))


class CudaBackend(Backend):
    """Runs the primitives on one GPU (by default the current one), on its current stream."""

    name = "cuda"
    xp = cupy

    def __init__(self, device: int | None = None) -> None:
        self.device = cupy.cuda.Device(device)
        self._size_batches()

    def free_bytes(self) -> int:
        """The memory that can still be allocated, within any limit set on CuPy's pool."""
        with self.device:
            pool = cupy.get_default_memory_pool()
            free = self.device.mem_info[0] + pool.free_bytes()
            limit = pool.get_limit()
            return int(min(free, limit - pool.used_bytes()) if limit else free)

    def _size_batches(self) -> None:
        # A batch's largest array lives beside up to half a dozen temporaries of its own size.
        self.batch_bytes = min(max(self.free_bytes() // 8, 2**20), 2**29)

    def run(self, work: Callable[[], Result]) -> Result:
        """Make the device current, and clean up if its memory runs out."""
        with self.device, np.errstate(all="ignore"):
            try:
                return work()
            except (MemoryError, RuntimeError) as error:
                if not _OUT_OF_MEMORY.search(reason := str(error)):
                    raise
            # The first error is gone by now, and with its traceback the arrays that it held.
            cupy.get_default_memory_pool().free_all_blocks()
        raise MemoryError(
            f"GPU {self.device.id} ran out of memory ({reason}). Free some of it, lower "
            "n_queries, store the data as float16, or pass backend='numpy'."
        )

    def adopt(self, data: Array) -> Array:
        if not isinstance(data, np.ndarray):
            return data
        # `cupy.asarray` would stage the whole array in pinned memory, and keep that for good.
        out = cupy.empty(data.shape, data.dtype.newbyteorder("="))
        for piece in batches(len(data), _UPLOAD_BYTES // max(data[:1].nbytes, 1)):
            out[piece].set(np.ascontiguousarray(data[piece], out.dtype))
        self._size_batches()
        return out

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.get())

    def scan(self, data: Array) -> tuple[Array, Array]:
        n, rows = len(data), Rows(data)
        fingerprints, magnitudes = cupy.empty(n, np.uint64), cupy.empty(n, np.float64)
        launch_warps(_reading("scan_rows", rows), n, rows, n, fingerprints, magnitudes)
        return fingerprints, magnitudes

    def offsets(
        self, rows: Rows, index: Array, origin: int | None, scale: float, dtype: Precision
    ) -> Array:
        n, out = len(index), cupy.empty((len(index), rows.data.shape[1]), dtype)
        kernel = _reading("row_offsets", rows, C_TYPES[out.dtype.name])
        start, limit = _ZERO_ROW if origin is None else origin, base.offset_limit(dtype)
        launch_warps(kernel, n, rows, cupy.ascontiguousarray(index), n, start, scale, limit, out)
        return out

    def distances(self, rows: Rows, origins: Array | None, index: Array) -> Array:
        out = cupy.empty(index.shape, np.float64)
        origins = None if origins is None else cupy.ascontiguousarray(origins)
        pairs = (origins, cupy.ascontiguousarray(index), index.size, index.shape[1])
        launch_warps(_reading("pair_distances", rows), index.size, rows, *pairs, out)
        return out

    def _squared_norms(self, block: Array) -> Array:
        out = cupy.empty(len(block), block.dtype)
        kernel = Kernel("squared_norms", (C_TYPES[block.dtype.name],))
        launch_warps(kernel, len(block), block, *block.shape, out)
        return out

    def nearest(self, block: Array, queries: Array, k: int) -> tuple[Array, Array]:
        kernel = Kernel("select_nearest", (C_TYPES[block.dtype.name],))
        threads, max_k = kernel.constant("THREADS"), kernel.constant("MAX_K")
        norms = self._squared_norms(block)
        scores = cupy.full((len(queries), k), np.inf, block.dtype)
        found = cupy.zeros((len(queries), k), np.int64)
        for group in batches(len(queries), _TILE_QUERIES):
            asked, best = queries[group], (scores[group], found[group])
            tile_rows = self.batch_bytes // (len(asked) * block.itemsize)
            if k > max_k:
                scores[group], found[group] = best_rows(cupy, block, norms, asked, k, tile_rows)
                continue
            for tile in batches(len(block), tile_rows):
                products = (asked @ block[tile].T, norms[tile], tile.stop - tile.start)
                launch(kernel, len(asked), threads, *products, tile.start, k, *best)
        return scores + self._squared_norms(queries)[:, None], found

    def local_distances(self, rows: Rows, index: Array, scales: Array) -> Array:
        n_sets, n = index.shape
        out = cupy.empty((n_sets, n, n), np.float64)
        kernel = _reading("local_distances", rows)
        blocks = n_sets * (-(-n // kernel.constant("TILE"))) ** 2
        index = cupy.ascontiguousarray(index)
        launch(kernel, blocks, kernel.constant("THREADS"), rows, index, n, scales, out)
        return out

    def local_spectra(self, rows: Rows, index: Array, scales: Array) -> Array:
        return centred_spectra(cupy, self.local_distances(rows, index, scales))[
            :, : rows.data.shape[1]
        ]

    def ball_radii(self, squared: Array, smallest: int) -> Array:
        n_sets, n, _ = squared.shape
        out = cupy.empty((n_sets, n - smallest + 1), np.float32)
        stop = (base.BALL_TOLERANCE, base.BALL_STEPS_PER_POINT * n)
        launch(Kernel("ball_radii"), out.size, 32, squared, n, smallest, *stop, out, shared=8 * n)
        return out

    def simplex_volumes(self, squared: Array, vertices: NDArray[np.int32]) -> Array:
        n_sets, n, _ = squared.shape
        order, n_simplices = len(vertices) - 1, vertices.shape[1]
        out = cupy.empty((n_sets, order), np.float32)
        kernel = Kernel("simplex_volumes", (str(order),))
        arguments = (squared, n, cupy.asarray(vertices, order="C"), n_simplices, out)
        launch(kernel, n_sets, kernel.constant("THREADS"), *arguments, shared=4 * n * n)
        return out

    def large_simplex_volumes(self, squared: Array, omitted: NDArray[np.int32]) -> Array:
        n_sets, n, _ = squared.shape
        n_sizes, _, n_simplices = omitted.shape
        workspace = cupy.empty((n_sets, 2, n, n), np.float64)
        out = cupy.empty((n_sets, n_sizes), np.float64)
        kernel = Kernel("large_simplex_volumes")
        table = (n - n_sizes + 1, cupy.asarray(omitted, order="C"), n_simplices)
        launch(kernel, n_sets, kernel.constant("THREADS"), squared, n, *table, workspace, out)
        return out
