"""Search by cuML, on a GPU."""

from ssvgpu.backends import Array, Backend
from ssvgpu.neighbors.engines.base import LibraryEngine
from ssvgpu.optional import GPU_INSTALL, UnavailableError, require


class CumlEngine(LibraryEngine):
    """cuML's brute-force ``NearestNeighbors``."""

    name = "cuml"

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        if backend.name != "cuda":
            raise UnavailableError(
                "knn='cuml' runs only on a GPU. Pass backend='cuda' or another knn. "
                f"To install the GPU libraries: {GPU_INSTALL}."
            )
        # Importing cuML replaces CuPy's allocator, which turns off its pool and that pool's limit.
        cuda = backend.xp.cuda
        allocator = cuda.get_allocator()
        try:
            self._neighbors = require("cuml.neighbors", "knn='cuml'")
        finally:
            if cuda.get_allocator() is not allocator:  # `using_allocator` forbids setting it
                cuda.set_allocator(allocator)

    def search(self, block: Array, queries: Array, k: int) -> tuple[Array, Array]:
        cuda = self.backend.xp.cuda
        model = self._neighbors.NearestNeighbors(
            n_neighbors=k, algorithm="brute", output_type="cupy"
        )
        # cuML works on a stream of its own, and has finished with it when it returns.
        cuda.get_current_stream().synchronize()
        distances, found = model.fit(block).kneighbors(queries)
        return distances**2, found.astype("int64", copy=False)
