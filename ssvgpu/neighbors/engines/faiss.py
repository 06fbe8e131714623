"""Search by FAISS: ``bfKnn`` on the device, without copies, and ``knn`` on the host."""

from threading import Lock
from typing import Any

import numpy as np

from ssvgpu.backends import Array, Backend
from ssvgpu.backends.base import Precision
from ssvgpu.neighbors.engines.base import LibraryEngine
from ssvgpu.optional import GPU_INSTALL, UnavailableError, require

# bfKnn aborts the whole process beyond this k, without a GPU, and on one that it has no code for.
_MAX_GPU_K = 2048
_MIN_COMPUTE_CAPABILITY = 70
# Its tiles of distances take up to 1 GiB, and it cannot be asked to use less.
_SCRATCH_BYTES = 2**30 + 2**28


class _Resources:
    """FAISS's scratch memory, streams and cuBLAS handle for one GPU, which take long to make."""

    def __init__(self, faiss: Any) -> None:
        self._faiss, self._resources, self._stream = faiss, faiss.StandardGpuResources(), None
        self._resources.setTempMemory(_SCRATCH_BYTES)
        self._resources.setPinnedMemory(0)  # nothing comes from the host

    def search(self, params: Any, stream: Any) -> None:
        """Run ``bfKnn`` on CuPy's stream, with which FAISS's own would race."""
        pointer = self._faiss.cast_integer_to_cudastream_t(stream.ptr)
        self._resources.setDefaultStream(params.device, pointer)
        # FAISS makes a new stream wait for the one before, which must therefore still exist.
        self._stream = stream
        self._faiss.bfKnn(self._resources, params)


_resources: dict[int, _Resources] = {}  # by GPU, from its first search until `release`
_lock = Lock()  # FAISS's resources serve one thread at a time


def release() -> None:
    """Give FAISS's scratch memory back to the driver."""
    with _lock:
        _resources.clear()


class FaissEngine(LibraryEngine):
    """FAISS's exhaustive L2 search."""

    name = "faiss"

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self._on_gpu = backend.name == "cuda"
        install = GPU_INSTALL if self._on_gpu else "pip install faiss-cpu"
        self._faiss = require("faiss", "knn='faiss'", install)
        if self._on_gpu:
            self._check_device(backend.xp.cuda.Device())

    def _check_device(self, device: Any) -> None:
        if not hasattr(self._faiss, "bfKnn") or self._faiss.get_num_gpus() <= device.id:
            problem = (
                "the installed FAISS cannot see the GPU. Run pip uninstall faiss-cpu faiss-gpu, "
                f"then {GPU_INSTALL}"
            )
        elif int(device.compute_capability) < _MIN_COMPUTE_CAPABILITY:
            problem = "FAISS needs a GPU of compute capability 7.0 or later"
        elif device.id not in _resources and not self._has_room(device):
            problem = f"FAISS needs {2 * _SCRATCH_BYTES / 2**30} GiB of free device memory"
        else:
            return
        raise UnavailableError(f"knn='faiss' cannot run: {problem}. knn='builtin' can.")

    def _has_room(self, device: Any) -> bool:
        if device.mem_info[0] < 2 * _SCRATCH_BYTES:  # FAISS cannot use what CuPy has cached
            self.backend.xp.get_default_memory_pool().free_all_blocks()
        return bool(device.mem_info[0] >= 2 * _SCRATCH_BYTES)

    def accepts(self, dtype: Precision, k: int) -> bool:
        return super().accepts(dtype, k) and (not self._on_gpu or k <= _MAX_GPU_K)

    def search(self, block: Array, queries: Array, k: int) -> tuple[Array, Array]:
        faiss, xp = self._faiss, self.backend.xp
        if not self._on_gpu:
            squared, found = faiss.knn(queries, block, k)
            return squared, found

        squared, found = (xp.empty((len(queries), k), dtype) for dtype in (np.float32, np.int64))
        params = faiss.GpuDistanceParams()
        params.metric = faiss.METRIC_L2
        params.k = int(k)
        params.numVectors, params.dims = block.shape
        params.numQueries = len(queries)
        params.vectors = faiss.cast_integer_to_void_ptr(block.data.ptr)
        params.queries = faiss.cast_integer_to_void_ptr(queries.data.ptr)
        params.vectorType = params.queryType = faiss.DistanceDataType_F32
        params.vectorsRowMajor = params.queriesRowMajor = True
        params.outDistances = faiss.cast_integer_to_float_ptr(squared.data.ptr)
        params.outIndices = faiss.cast_integer_to_idx_t_ptr(found.data.ptr)
        params.outIndicesType = faiss.IndicesDataType_I64
        params.device = block.device.id
        params.use_cuvs = False

        with _lock:
            if params.device not in _resources:
                _resources[params.device] = _Resources(faiss)
            _resources[params.device].search(params, xp.cuda.get_current_stream())
        return squared, found
