"""The coordinates in which an engine sees the points, and how far its distances can be wrong."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ssvgpu.backends import Array, batches
from ssvgpu.backends.base import Precision, offset_limit
from ssvgpu.points import Points

_MEDOID_SAMPLE = 24
_MAX_BLOCK_ROWS = 2**30  # engines may count rows in 32 bits


def find_medoid(points: Points, index: Array) -> tuple[int, float]:
    """The position in ``index`` of a central row, and its median distance from the others.

    Unlike a mean, it takes no notice of outliers and lies inside a cluster.
    """
    xp = points.backend.xp
    step = max(len(index) // _MEDOID_SAMPLE, 1)
    sample = index[::step]
    apart = points.backend.distances(points.rows, sample, xp.tile(sample, (len(sample), 1)))
    medians = xp.sort(apart, axis=1)[:, len(sample) // 2]
    best = int(medians.argmin())
    return best * step, float(medians[best])


@dataclass(frozen=True)
class Frame:
    """Offsets from one row, times a power of two, in float32 or float64.

    ``|x|^2 + |y|^2 - 2 x.y`` is accurate only near the origin. Offsets too large to square are
    clamped, which can only shorten distances, so no neighbour is lost to it.
    """

    points: Points
    origin: int | None
    """None where the user's matrix serves as it is."""
    scale: float
    dtype: Precision

    @classmethod
    def around(cls, points: Points, origin: int, length: float, dtype: Precision) -> Self:
        """The frame at a row, in which the given length is about 1."""
        return cls(points, origin, 2.0 ** -max(math.frexp(length)[1], -1000), dtype)

    @classmethod
    def of_bulk(cls, points: Points) -> Self:
        """A float32 frame that suits most of the points, without a copy if it can."""
        position, spread = find_medoid(points, points.distinct)
        centre = points.distinct[position : position + 1]
        data, limit = points.rows.data, offset_limit(np.float32)
        if (
            data.dtype == np.float32
            and data.flags.c_contiguous
            and points.rows.weights is None
            and len(points) == len(data)
            and spread > 1 / limit
            and points.magnitude < limit
            and float(points.backend.distances(points.rows, None, centre[None])[0, 0]) < 2 * spread
        ):
            return cls(points, None, 1.0, np.float32)
        return cls.around(points, int(centre[0]), spread, np.float32)

    def take(self, index: Array) -> Array:
        """Some rows, as a dense block."""
        points = self.points
        return points.backend.offsets(points.rows, index, self.origin, self.scale, self.dtype)

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        """All distinct rows, as pairs of a span of `Points.distinct` and a dense block."""
        points = self.points
        in_place = self.origin is None
        row_bytes = points.n_columns * np.dtype(self.dtype).itemsize
        size = _MAX_BLOCK_ROWS if in_place else points.backend.batch_bytes // row_bytes
        for batch in batches(len(points), size):
            yield batch, points.rows.data[batch] if in_place else self.take(points.distinct[batch])

    def ceiling(self, queries: Array, distances: Array) -> Array:
        """The most that an engine can report, squared, for a row this far from each query.

        A row at distance d from x has a length of at most |x| + d. Rounding the offsets and the
        three sums of D terms, in any order, errs by at most (D + 8) u (|x| + |y|)^2, where u is
        the unit roundoff. Terms that underflow lose at most the smallest normal number each.
        """
        xp, info = self.points.backend.xp, np.finfo(self.dtype)
        n_terms = self.points.n_columns + 8
        lengths = xp.sqrt((queries * queries).sum(axis=1, dtype=np.float64))[:, None]
        reach = distances * self.scale
        rounding = float(info.eps) / 2 * (2 * lengths + reach) ** 2
        return reach**2 + n_terms * (rounding + 4 * float(info.tiny))
