"""Where neighbours come from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from ssvgpu.backends import Array, batches
from ssvgpu.backends.histogram import histogram
from ssvgpu.backends.selection import smallest
from ssvgpu.neighbors.neighborhoods import Neighborhoods
from ssvgpu.neighbors.request import Request
from ssvgpu.points import DistanceMatrix, Space
from ssvgpu.stages import stage


class Source(ABC):
    """Gives the neighbours of any rows of a space."""

    points: Space
    name: str

    @abstractmethod
    def serve(self, requests: list[Request]) -> list[Neighborhoods]:
        """The neighbourhoods for several requests, which share their passes over the data."""

    def neighborhoods(self, queries: Array, k: int) -> Neighborhoods:
        """The k nearest other rows, among all distinct ones, of each of the given rows."""
        return self.serve([Request(queries, k, self.points.distinct)])[0]

    @abstractmethod
    def count_pairs(self, queries: Array, length: float) -> Array:
        """The `histogram` of each query's squared distance to every row, itself included.

        They are in units of ``length``, and right to a thousandth from that length on.
        """


class Lookup(Source):
    """Reads neighbours off a distance matrix."""

    points: DistanceMatrix
    name = "precomputed"

    def __init__(self, points: DistanceMatrix) -> None:
        self.points = points

    def _rows(self, queries: Array, pool: Array) -> Iterator[tuple[Array, Array]]:
        points = self.points
        for batch in batches(len(queries), points.backend.batch_bytes // (8 * len(points))):
            yield queries[batch], points.between(queries[batch, None], pool)

    @stage("search")
    def serve(self, requests: list[Request]) -> list[Neighborhoods]:
        return [self._look_up(request.queries, request.k, request.pool) for request in requests]

    def _look_up(self, queries: Array, k: int, pool: Array) -> Neighborhoods:
        points, xp = self.points, self.points.backend.xp

        def nearest(some: Array, distances: Array) -> tuple[Array, Array]:
            last = smallest(xp, distances, k + 1)[0].max(axis=1, keepdims=True)
            n_tied = int((distances <= last).sum(axis=1).max())
            distances, columns = smallest(xp, distances, n_tied)
            return points.backend.rank(some, pool[columns], distances, k)

        parts = (nearest(*part) for part in self._rows(queries, pool))
        return Neighborhoods(points, *map(xp.concatenate, zip(*parts, strict=True)))

    def count_pairs(self, queries: Array, length: float) -> Array:
        xp, rows = self.points.backend.xp, self._rows(queries, self.points.distinct)
        return sum(histogram(xp, (apart / length) ** 2) for _, apart in rows)
