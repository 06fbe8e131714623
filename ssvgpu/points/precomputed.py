"""Spaces that are given by distances alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ssvgpu.backends import Array, Backend, batches
from ssvgpu.points.space import Space, check_count, refuse_rows

# Float32 distances by the fast formula are off by up to this share of the largest, even at zero.
ROUNDING = 1e-3


@dataclass(frozen=True)
class DistanceMatrix(Space):
    """The distances between all rows."""

    backend: Backend
    data: Array
    distinct: Array
    first_copy: Array
    unit: float = 1.0
    metric: str = "precomputed"

    @classmethod
    def check(cls, data: Array, backend: Backend) -> Self:
        """Make the space of a matrix from `as_matrix`, or say what is wrong with it."""
        xp, n = backend.xp, len(data)
        if data.shape != (n, n):
            raise ValueError(
                f"metric='precomputed' needs a square matrix; got shape {data.shape}. For the "
                "distances to each row's neighbours, pass Neighborhoods.from_distances(X)."
            )
        check_count(n, n)
        data = backend.adopt(data)
        magnitudes = backend.scan(data)[1]
        refuse_rows(backend, ~xp.isfinite(magnitudes), "NaN or infinity", "Drop or fill them")

        slack, rows = ROUNDING * float(magnitudes.max()), xp.arange(n)
        is_bad, first_copy = xp.empty(n, bool), xp.empty(n, np.int64)
        for batch in batches(n, backend.batch_bytes // (8 * n)):
            block, is_own = data[batch].astype(np.float64), rows == rows[batch, None]
            mirrored = xp.where(is_own, 0, data[:, batch].T.astype(np.float64))
            is_bad[batch] = ((abs(block - mirrored) > slack) | (block < 0)).any(axis=1)
            first_copy[batch] = ((block == 0) | is_own).argmax(axis=1)
        remedy = "Pass distances, not similarities: symmetric, with zeros on the diagonal"
        refuse_rows(backend, is_bad, "entries that cannot be distances", remedy)

        distinct = xp.flatnonzero(first_copy == rows)
        check_count(len(distinct), n)
        return cls(backend, data, distinct, first_copy)

    @property
    def is_precise(self) -> bool:
        return bool(self.data.dtype == np.float64)

    def between(self, first: Array, second: Array) -> Array:
        """Float64 distances between rows, whose numbers broadcast together."""
        return self.data[first, second].astype(np.float64) * (first != second)

    def local_distances(self, index: Array, scales: Array) -> Array:
        return (self.between(index[:, :, None], index[:, None]) * scales[:, None, None]) ** 2


@dataclass(frozen=True)
class Graph(Space):
    """Rows of which only the distances to their neighbours are known."""

    backend: Backend
    distinct: Array
    first_copy: Array
    unit: float = 1.0
    metric: str = "precomputed"

    def local_distances(self, index: Array, scales: Array) -> Array:
        raise ValueError(
            "This method needs the distances among each row's neighbours, which a neighbour graph "
            "lacks. Pass the points or a full distance matrix, or use mle, twonn, gride, mom, mada "
            "or mind_ml."
        )
