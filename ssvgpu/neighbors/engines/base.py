"""The contract of a search engine."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from ssvgpu.backends import Array, Backend, Block, Candidates
from ssvgpu.backends.base import Precision


class Engine(ABC):
    """Proposes neighbours by brute force. `Search` makes them exact, so rounding is no concern.

    The constructor raises `UnavailableError` if the engine cannot run on the back end.
    """

    name: ClassVar[str]

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.backend,)  # a Dask worker loads the library for itself

    def dtype(self, n_columns: int) -> Precision:
        """The dtype of a first search."""
        return np.float32

    def accepts(self, dtype: Precision, k: int) -> bool:
        """Whether it can search so. If not, the built-in engine steps in."""
        return dtype == np.float32

    @abstractmethod
    def nearest(self, block: Block, first: int, queries: Block, best: Candidates) -> None:
        """As `Backend.nearest`.

        Neither the block nor the queries are empty, and no sum of their squares overflows.
        """


class LibraryEngine(Engine):
    """Another library's search, which takes each block afresh."""

    @abstractmethod
    def search(self, block: Array, queries: Array, k: int) -> tuple[Array, Array]:
        """Squared distances to each query's k nearest rows, which exist, and their positions."""

    def nearest(self, block: Block, first: int, queries: Block, best: Candidates) -> None:
        found = self.search(block.data, queries.data, min(best.squared.shape[1], len(block)))
        self.backend.merge(best, Candidates(*found), first)
