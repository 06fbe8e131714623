"""`Neighborhoods`: all that a local estimator sees of the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from ssvgpu.backends import Array, Backend, batches
from ssvgpu.points import Points


@dataclass(frozen=True)
class Neighborhoods:
    """Some test points and their k nearest neighbours, on the points' back end."""

    points: Points
    index: Array
    """Row numbers of shape (test points, k + 1): the point itself, then nearest first."""
    distances: Array
    """Float64 distances from the test point, in the same shape."""

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, part: slice) -> Self:
        return replace(self, index=self.index[part], distances=self.distances[part])

    @property
    def backend(self) -> Backend:
        """Where the arrays live."""
        return self.points.backend

    @property
    def k(self) -> int:
        """The number of neighbours."""
        return int(self.index.shape[1]) - 1

    def nearest(self, k: int) -> Self:
        """The same test points with only their k nearest neighbours."""
        return replace(self, index=self.index[:, : k + 1], distances=self.distances[:, : k + 1])

    def squared_distances(self) -> Array:
        """The local distance matrices, each in units of its farthest neighbour's distance."""
        scales = 1 / self.distances.max(axis=1).clip(min=2.0**-1020)
        return self.backend.local_distances(self.points.rows, self.index, scales)

    def map(self, measure: Callable[[Self], Array]) -> Array:
        """Join a measure's results over batches whose local distance matrices fit in memory."""
        parts = [
            measure(self[batch])
            for batch in batches(len(self), self.backend.batch_bytes // (8 * (self.k + 1) ** 2))
        ]
        return self.backend.xp.concatenate(parts)
