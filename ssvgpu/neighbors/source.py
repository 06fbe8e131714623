"""Where neighbours come from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from ssvgpu.backends import Array, batches
from ssvgpu.backends.selection import smallest
from ssvgpu.neighbors.neighborhoods import Neighborhoods
from ssvgpu.neighbors.ranking import rank
from ssvgpu.points import DistanceMatrix, Space
from ssvgpu.stages import stage


class Source(ABC):
    """Gives the neighbours of any rows of a space."""

    points: Space
    name: str

    @abstractmethod
    def neighborhoods(self, queries: Array, k: int) -> Neighborhoods:
        """The k nearest other rows, among all distinct ones, of each of the given rows."""

    @abstractmethod
    def tally(self, queries: Array, length: float, count: Callable[[Array], Array]) -> Array:
        """The sum of a count over tiles of each query's squared distance to every row, and itself.

        They are in units of ``length``, and right to a thousandth from that length on.
        """


class Lookup(Source):
    """Reads neighbours off a distance matrix."""

    points: DistanceMatrix
    name = "precomputed"

    def __init__(self, points: DistanceMatrix) -> None:
        self.points = points

    def _rows(self, queries: Array) -> Iterator[tuple[Array, Array]]:
        points = self.points
        for batch in batches(len(queries), points.backend.batch_bytes // (8 * len(points))):
            yield queries[batch], points.between(queries[batch, None], points.distinct)

    @stage("search")
    def neighborhoods(self, queries: Array, k: int) -> Neighborhoods:
        points, xp = self.points, self.points.backend.xp

        def nearest(some: Array, distances: Array) -> tuple[Array, Array]:
            last = smallest(xp, distances, k + 1)[0].max(axis=1, keepdims=True)
            n_tied = int((distances <= last).sum(axis=1).max())
            distances, columns = smallest(xp, distances, n_tied)
            return rank(xp, some, points.distinct[columns], distances, k)

        parts = (nearest(*part) for part in self._rows(queries))
        return Neighborhoods(points, *map(xp.concatenate, zip(*parts, strict=True)))

    def tally(self, queries: Array, length: float, count: Callable[[Array], Array]) -> Array:
        return sum(count((distances / length) ** 2) for _, distances in self._rows(queries))
