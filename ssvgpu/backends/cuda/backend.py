"""The GPU back end: each primitive allocates its result and launches a kernel."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import base, cuda_backend
from ssvgpu.backends.base import Array, Backend, Block, Candidates, Precision, Result, Rows, batches
from ssvgpu.backends.cuda.launch import launch, launch_warps
from ssvgpu.backends.cuda.products import aligned, products
from ssvgpu.backends.cuda.source import C_TYPES, ROW_TYPES, Kernel
from ssvgpu.backends.cuda.upload import Uploader
from ssvgpu.backends.histogram import histogram
from ssvgpu.backends.selection import smallest
from ssvgpu.backends.spectra import centred_gram
from ssvgpu.stages import stage

_TILE_QUERIES = 2048  # or more, if all the rows fit one tile
_BANKS, _SHARED_FLOATS = 32, 11_000  # of shared memory: its banks, and what a block can count on
_MAX_THREADS = 512  # that a block can have with 128 registers each
# With fewer columns the selection outweighs the product, so float16 would only cost precision.
_TENSOR_COLUMNS = 64
# As CuPy's pool, the driver, the runtime, cuBLAS, cuSOLVER, RMM and FAISS each report it.
_OUT_OF_MEMORY = re.compile(r"out.of.memory|ALLOC_FAILED|alloc fail", re.IGNORECASE)


def _reading(name: str, rows: Rows, *template: str) -> Kernel:
    """A kernel for the dtype of the user's matrix."""
    return Kernel(name, (ROW_TYPES[rows.data.dtype.name], *template))


def _tile_shape(n_queries: int, n_rows: int, n_scores: int) -> tuple[int, int]:
    """The most queries and rows in a tile of products, so that there are few tiles."""
    queries = min(n_queries, max(_TILE_QUERIES, n_scores // n_rows))
    return queries, n_scores // queries


def row_stride(n: int) -> int:
    """The floats from one row of an n x n matrix to the next, in shared memory.

    With a multiple of the banks, an entry's bank depends on its column alone. The threads of a warp
    take simplices with different vertices, so they then seldom read one bank at once.
    """
    padded = n + -n % _BANKS
    return padded if n * padded <= _SHARED_FLOATS else n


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
        self, rows: Rows, index: Array | None, origin: Rows | None, scale: float, dtype: Precision
    ) -> Array:
        n, width = len(rows.data if index is None else index), rows.data.shape[1]
        out = cupy.empty((n, aligned(width) if dtype == np.float16 else width), dtype)
        kernel, limit = (
            _reading("row_offsets", rows, C_TYPES[out.dtype.name]),
            base.offset_limit(dtype),
        )
        index = None if index is None else cupy.ascontiguousarray(index)
        launch_warps(kernel, n, rows, index, n, origin, scale, limit, out.shape[1], out)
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

    def squared_norms(self, data: Array) -> Array:
        out = cupy.empty(len(data), base.sum_dtype(data.dtype))
        kernel = Kernel("squared_norms", (C_TYPES[data.dtype.name], C_TYPES[out.dtype.name]))
        launch_warps(kernel, len(data), data, *data.shape, out)
        return out

    def products(self, queries: Array, rows: Array) -> Array:
        return products(queries, rows)[:, : len(rows)]

    def nearest(self, block: Block, first: int, queries: Block, best: Candidates) -> None:
        dtype, k = best.squared.dtype, best.squared.shape[1]
        kernel = Kernel("select_nearest", (C_TYPES[dtype.name],))

        def select(some: Block, tile: Block, start: int, lists: Candidates) -> None:
            scores, own, norms = (
                products(some.data, tile.data),
                some.squared_norms,
                tile.squared_norms,
            )
            if k > kernel.constant("MAX_K"):
                squared = own[:, None] + norms - 2 * scores[:, : len(tile)]
                self.merge(lists, Candidates(*smallest(cupy, squared, k)), start)
            else:
                arguments = (scores, scores.shape[1], own, norms, len(tile), start, k, *lists)
                launch(kernel, len(some), kernel.constant("THREADS"), *arguments)

        n_queries, n_rows = _tile_shape(
            len(queries), len(block), self.batch_bytes // dtype.itemsize
        )
        for group in batches(len(queries), n_queries):
            for tile in batches(len(block), n_rows):
                select(queries[group], block[tile], first + tile.start, best.part(group))

    def merge(self, best: Candidates, more: Candidates, first: int = 0) -> None:
        (n, k), kernel = (
            best.squared.shape,
            Kernel("merge_nearest", (C_TYPES[best.squared.dtype.name],)),
        )
        if k > kernel.constant("MAX_K"):
            super().merge(best, more, first)
        else:
            offers = (*map(cupy.ascontiguousarray, more), more.squared.shape[1], first)
            launch(kernel, n, kernel.constant("THREADS"), *offers, k, *best)

    def rank(
        self, queries: Array, candidates: Array, distances: Array, k: int
    ) -> tuple[Array, Array]:
        (n, width), kernel = candidates.shape, Kernel("rank_candidates")
        if width > kernel.constant("MAX_WIDTH"):
            return super().rank(queries, candidates, distances, k)
        out = cupy.empty((n, k + 1), np.int64), cupy.empty((n, k + 1), np.float64)
        queries, candidates, distances = map(
            cupy.ascontiguousarray, (queries, candidates, distances)
        )
        launch_warps(kernel, n, queries, n, candidates, distances, width, k, *out)
        return out

    def count_pairs(self, block: Array, queries: Array) -> Array:
        own, norms = self.squared_norms(queries), self.squared_norms(block)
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
        (n_sets, n), n_columns = index.shape, rows.data.shape[1]
        if n_columns < n:  # the covariance has the same eigenvalues, and is the smaller
            edges = self._edges(rows, index, scales)
            edges -= edges.mean(axis=1, keepdims=True)
            matrices = edges.transpose(0, 2, 1) @ edges
        else:
            matrices = centred_gram(self.local_distances(rows, index, scales, np.float64))
        if (side := matrices.shape[1]) > _MAX_THREADS:
            return cupy.linalg.eigvalsh(matrices)[:, ::-1][:, : n - 1]
        # The kernel looks for eigenvalues up to 1, and none exceeds the trace.
        norms = matrices.trace(axis1=1, axis2=2).clip(min=np.finfo(float).tiny)[:, None, None]
        matrices, out = cupy.ascontiguousarray(matrices / norms), cupy.empty((n_sets, side))
        kernel = Kernel("eigenvalues", (self._real,))
        launch(kernel, n_sets, side + -side % 32, matrices, side, out, shared=32 * side)
        return (out * norms[:, 0])[:, ::-1][:, : n - 1]

    def _edges(self, rows: Rows, index: Array, scales: Array) -> Array:
        """The scaled offsets of each set's rows from its first, in float64."""
        (n_sets, n), index = index.shape, cupy.ascontiguousarray(index)
        out = cupy.empty((n_sets, n, rows.data.shape[1]))
        launch_warps(
            _reading("set_offsets", rows), index.size, rows, index, index.size, n, scales, out
        )
        return out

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
        stride = row_stride(n)
        arguments = (squared, n, stride, cupy.asarray(vertices, order="C"), n_simplices, out)
        launch(kernel, n_sets, kernel.constant("THREADS"), *arguments, shared=4 * n * stride)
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
