"""The back end's own blocked search."""

from ssvgpu.backends import Block, Candidates
from ssvgpu.backends.base import Precision
from ssvgpu.neighbors.engines.base import Engine


class BuiltinEngine(Engine):
    """Matrix products and selection, a tile at a time. It takes any dtype and any k."""

    name = "builtin"

    def dtype(self, n_columns: int) -> Precision:
        return self.backend.search_dtype(n_columns)

    def accepts(self, dtype: Precision, k: int) -> bool:
        return True

    def nearest(self, block: Block, first: int, queries: Block, best: Candidates) -> None:
        self.backend.nearest(block, first, queries, best)
