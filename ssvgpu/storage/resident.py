"""A matrix that is one array on the back end, such as a memory map."""

from collections.abc import Iterator, Sequence
from typing import Self

from ssvgpu.backends import Array, Backend, Rows
from ssvgpu.storage.base import LocalStore, Piece


class Resident(LocalStore):
    """Its blocks are views, and single rows are read in place."""

    is_resident = True

    def __init__(self, data: Array, backend: Backend) -> None:
        super().__init__(data, backend, [0, len(data)])

    def _read(self, piece: Piece) -> Array:
        return self.data[piece.span]  # no piece has picks, since single rows are read in place

    def holding(self, *indices: Array) -> Self:
        return self

    def in_batches(self, index: Array) -> Iterator[tuple[slice, Self]]:
        yield slice(0, len(index)), self

    def fetch(self, index: Array) -> tuple[Rows, Array]:
        return Rows(self.data, self.weights), index

    def distances(self, pairs: Sequence[tuple[Array, Array]]) -> list[Array]:
        rows = Rows(self.data, self.weights)
        return [self.backend.distances(rows, index, rows, origins) for origins, index in pairs]
