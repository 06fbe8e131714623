"""Search by FAISS: ``bfKnn`` on the device, without copies, and ``knn`` on the host."""

from functools import cached_property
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


class FaissEngine(LibraryEngine):
    """FAISS's exhaustive L2 search."""

    name = "faiss"

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self._on_gpu, self._lock = backend.name == "cuda", Lock()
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
        elif not self._has_room(device):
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

        # FAISS's own stream would race with CuPy's.
        stream = faiss.cast_integer_to_cudastream_t(xp.cuda.get_current_stream().ptr)
        with self._lock:  # Dask's threads share the engine
            self._resources.setDefaultStream(params.device, stream)
            faiss.bfKnn(self._resources, params)
        return squared, found

    @cached_property
    def _resources(self) -> Any:
        """FAISS's scratch memory, which goes back to the driver with the engine."""
        resources = self._faiss.StandardGpuResources()
        resources.setTempMemory(_SCRATCH_BYTES)
        resources.setPinnedMemory(0)  # nothing comes from the host
        return resources
