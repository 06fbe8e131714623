"""The GPU back end: each primitive allocates its result and launches a kernel."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import base, cuda_backend
from ssvgpu.backends.base import Array, Backend, Candidates, Precision, Result, Rows, batches
from ssvgpu.backends.cuda.launch import launch, launch_warps
from ssvgpu.backends.cuda.products import products
from ssvgpu.backends.cuda.source import C_TYPES, ROW_TYPES, Kernel
from ssvgpu.backends.cuda.upload import Uploader
from ssvgpu.backends.histogram import histogram
from ssvgpu.backends.selection import absorb, smallest
from ssvgpu.backends.spectra import centred_gram, centred_spectra
from ssvgpu.stages import stage

_TILE_QUERIES = 2048
_MAX_THREADS = 512  # that a block can have with 128 registers each
# With fewer columns the selection outweighs the product, so float16 would only cost precision.
_TENSOR_COLUMNS = 64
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
        # An operation on `Twofold` takes about ten on floats.
        is_slow = self.device.attributes["SingleToDoublePrecisionPerfRatio"] > 8
        self._real = "Twofold" if is_slow else "double"

    def __reduce__(self) -> tuple[Any, ...]:
        return cuda_backend, ()  # a Dask worker has a GPU of its own

    def free_bytes(self) -> int:
        """The memory that can still be allocated, within any limit set on the pool in use."""
        with self.device:
            pool: Any = getattr(cupy.cuda.get_allocator(), "__self__", None)
            if not hasattr(pool, "get_limit"):  # not one of CuPy's pools, as after `import cuml`
                return int(self.device.mem_info[0])
            free = self.device.mem_info[0] + pool.free_bytes()
            limit = pool.get_limit()
            return int(min(free, limit - pool.used_bytes()) if limit else free)

    def _size_batches(self) -> None:
        # A batch lives beside a few temporaries of its size, and beside the rows that are held.
        self.batch_bytes = min(max(self.free_bytes() // 16, 2**20), 2**29)

    def has_room(self, n_bytes: int) -> bool:
        return 2 * n_bytes < self.free_bytes()

    def search_dtype(self, n_columns: int) -> Precision:
        has_tensor_cores = int(self.device.compute_capability) >= 70
        return np.float16 if has_tensor_cores and n_columns >= _TENSOR_COLUMNS else np.float32

    def synchronize(self) -> None:
        self.device.synchronize()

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
            "n_queries, leave the data on the host, or pass backend='numpy'."
        )

    @cached_property
    def _upload(self) -> Uploader:
        return Uploader()

    def adopt(self, data: Array) -> Array:
        if not isinstance(data, np.ndarray):
            return data
        with stage("transfer"):
            out = self._upload(data)
        if out.nbytes > self.batch_bytes:
            self._size_batches()
        return out

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array.get())

    def scan(self, data: Array) -> tuple[Array, Array]:
        n, rows = len(data), Rows(data)
        fingerprints, magnitudes = cupy.empty((2, n), np.uint64), cupy.empty(n, np.float64)
        launch_warps(_reading("scan_rows", rows), n, rows, n, fingerprints, magnitudes)
        return fingerprints, magnitudes

    def offsets(
        self, rows: Rows, index: Array, origin: Rows | None, scale: float, dtype: Precision
    ) -> Array:
        n, out = len(index), cupy.empty((len(index), rows.data.shape[1]), dtype)
        kernel = _reading("row_offsets", rows, C_TYPES[out.dtype.name])
        index, limit = cupy.ascontiguousarray(index), base.offset_limit(dtype)
        launch_warps(kernel, n, rows, index, n, origin, scale, limit, out)
        return out

    def distances(
        self, rows: Rows, index: Array, others: Rows | None, origins: Array | None
    ) -> Array:
        out = cupy.empty(index.shape, np.float64)
        origins = None if origins is None else cupy.ascontiguousarray(origins)
        pairs = (cupy.ascontiguousarray(index), others, origins, index.size, index.shape[1])
        kernel = _reading("pair_distances", rows, self._real_for(rows))
        launch_warps(kernel, index.size, rows, *pairs, out)
        return out

    def _real_for(self, rows: Rows) -> str:
        return "double" if rows.data.itemsize == 8 else self._real

    def _squared_norms(self, block: Array, dtype: np.dtype) -> Array:
        out = cupy.empty(len(block), dtype)
        kernel = Kernel("squared_norms", (C_TYPES[block.dtype.name], C_TYPES[dtype.name]))
        launch_warps(kernel, len(block), block, *block.shape, out)
        return out

    def nearest(self, block: Array, first: int, queries: Array, best: Candidates) -> None:
        dtype, k = best.squared.dtype, best.squared.shape[1]
        kernel = Kernel("select_nearest", (C_TYPES[dtype.name],))
        norms, query_norms = (self._squared_norms(rows, dtype) for rows in (block, queries))

        def select(group: slice, tile: slice) -> None:
            scores, lists = products(queries[group], block[tile]), best.part(group)
            own, n, start = query_norms[group], tile.stop - tile.start, first + tile.start
            if k > kernel.constant("MAX_K"):
                squared, columns = smallest(cupy, own[:, None] + norms[tile] - 2 * scores[:, :n], k)
                absorb(cupy, lists, squared, columns + start)
            else:
                arguments = (scores, scores.shape[1], own, norms[tile], n, start, k, *lists)
                launch(kernel, len(own), kernel.constant("THREADS"), *arguments)

        for group in batches(len(queries), _TILE_QUERIES):
            tile_rows = self.batch_bytes // ((group.stop - group.start) * dtype.itemsize)
            for tile in batches(len(block), tile_rows):
                select(group, tile)

    def count_pairs(self, block: Array, queries: Array) -> Array:
        own, norms = (self._squared_norms(rows, block.dtype) for rows in (queries, block))
        tiles = batches(len(block), self.batch_bytes // (16 * len(queries)))
        squared = (own[:, None] + norms[tile] - 2 * (queries @ block[tile].T) for tile in tiles)
        return sum(histogram(cupy, tile) for tile in squared)

    @stage("local distances")
    def local_distances(self, rows: Rows, index: Array, scales: Array, dtype: Precision) -> Array:
        n_sets, n = index.shape
        out = cupy.empty((n_sets, n, n), dtype)
        real = "float" if dtype == np.float32 else self._real_for(rows)
        kernel = _reading("local_distances", rows, real, C_TYPES[out.dtype.name])
        blocks = n_sets * (-(-n // kernel.constant("TILE"))) ** 2
        index = cupy.ascontiguousarray(index)
        launch(kernel, blocks, kernel.constant("THREADS"), rows, index, n, scales, out)
        return out

    def local_spectra(self, rows: Rows, index: Array, scales: Array) -> Array:
        squared, (n_sets, n) = self.local_distances(rows, index, scales, np.float64), index.shape
        if n > _MAX_THREADS:
            return centred_spectra(cupy, squared)[:, : rows.data.shape[1]]
        norms = n * squared.max(axis=(1, 2), keepdims=True).clip(min=np.finfo(float).tiny)
        gram, out = centred_gram(squared / norms), cupy.empty((n_sets, n), np.float64)
        kernel = Kernel("eigenvalues", (self._real,))
        launch(kernel, n_sets, n + -n % 32, cupy.ascontiguousarray(gram), n, out, shared=32 * n)
        return (out * norms[:, 0])[:, :0:-1][:, : rows.data.shape[1]]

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
        kernel = Kernel("large_simplex_volumes", (self._real,))
        table = (n - n_sizes + 1, cupy.asarray(omitted, order="C"), n_simplices)
        launch(kernel, n_sets, kernel.constant("THREADS"), squared, n, *table, workspace, out)
        return out
