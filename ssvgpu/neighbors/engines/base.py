"""The contract of a search engine."""

from abc import ABC, abstractmethod
from typing import ClassVar

from ssvgpu.backends import Array, Backend


class Engine(ABC):
    """Proposes neighbours by brute force. `Search` makes them exact, so rounding is no concern.

    The constructor raises `UnavailableError` if the engine cannot run on the back end.
    """

    name: ClassVar[str]

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def accepts(self, k: int) -> bool:
        """Whether it can return this many neighbours. If not, the built-in engine steps in."""
        return True

    @abstractmethod
    def nearest(self, block: Array, queries: Array, k: int) -> tuple[Array, Array]:
        """Squared distances to each query's k nearest rows of a block, and their positions.

        Both inputs are C-contiguous float32 arrays of the back end, neither is empty, no sum of
        their squares overflows, and the block has at least k rows. The results have shape
        (queries, k) and may be in any order.
        """
