"""The back end's own blocked search."""

from ssvgpu.backends import Array
from ssvgpu.neighbors.engines.base import Engine


class BuiltinEngine(Engine):
    """Matrix products and selection, a tile at a time. It takes float64 too, and any k."""

    name = "builtin"

    def nearest(self, block: Array, queries: Array, k: int) -> tuple[Array, Array]:
        return self.backend.nearest(block, queries, k)
