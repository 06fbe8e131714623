"""The coordinates in which an engine sees the points, and how far its distances can be wrong."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ssvgpu.backends import Array, Backend, Rows
from ssvgpu.backends.base import Precision, offset_limit
from ssvgpu.points import Points

_MEDOID_SAMPLE = 24
# In float16 a unit length is this long, which leaves as much room above it as below.
_HALF_UNIT = 256


def _medoid_step(index: Array) -> int:
    return max(len(index) // _MEDOID_SAMPLE, 1)


def medoid_sample(index: Array) -> Array:
    """Enough of some row numbers to find their middle."""
    return index[:: _medoid_step(index)]


class Medoid(NamedTuple):
    """A central row. Unlike a mean, it takes no notice of outliers and lies inside a cluster."""

    row: Rows
    position: int
    spread: float
    """Its median distance from the others."""

    @classmethod
    def of(cls, points: Points, index: Array) -> Self:
        """The medoid of some rows, and its position among them."""
        backend, xp, step = points.backend, points.backend.xp, _medoid_step(index)
        rows = points.store.take(index[::step])
        each = xp.arange(n := len(rows.data))
        apart = backend.distances(rows, xp.tile(each, (n, 1)), rows, each)
        medians = xp.sort(apart, axis=1)[:, n // 2]
        best = int(medians.argmin())
        return cls(rows[best : best + 1], best * step, float(medians[best]))


@dataclass(frozen=True)
class Frame:
    """Offsets from one row, times a power of two, in floating point of 16 to 64 bits.

    ``|x|^2 + |y|^2 - 2 x.y`` is accurate only near the origin. Offsets too large to square are
    clamped, which can only shorten distances, so no neighbour is lost to it.
    """

    backend: Backend
    origin: Rows | None
    """None where the user's matrix serves as it is."""
    scale: float
    dtype: Precision

    @classmethod
    def around(cls, backend: Backend, origin: Rows, length: float, dtype: Precision) -> Self:
        """The frame at a row, in which the given length is about 1."""
        scale = 2.0 ** -max(math.frexp(length)[1], -1000)
        return cls(backend, origin, scale * (_HALF_UNIT if dtype == np.float16 else 1), dtype)

    @classmethod
    def of_bulk(cls, points: Points, sample: Array, dtype: Precision) -> Self:
        """A frame that suits most of the points, without a copy if it can."""
        backend, medoid = points.backend, Medoid.of(points, sample)
        first, limit = backend.xp.zeros((1, 1), np.int64), offset_limit(np.float32)
        if (
            points.store.dtype == dtype == np.float32
            and points.store.weights is None
            and medoid.spread > 1 / limit
            and points.magnitude < limit
            and float(backend.distances(medoid.row, first, None, None)[0, 0]) < 2 * medoid.spread
        ):
            return cls(backend, None, 1.0, dtype)
        return cls.around(backend, medoid.row, medoid.spread, dtype)

    def locate(self, rows: Rows, index: Array | None = None) -> Array:
        """Some rows, or all, as a dense block."""
        if index is None:
            if self.origin is None and rows.data.flags.c_contiguous:
                return rows.data
            index = self.backend.xp.arange(len(rows.data))
        return self.backend.offsets(rows, index, self.origin, self.scale, self.dtype)

    def ceiling(self, queries: Array, distances: Array) -> Array:
        """The most that an engine can report, squared, for a row this far from each query.

        A row at distance d from x has a length of at most |x| + d. Rounding the offsets moves the
        two points by u (|x| + |y|) in all, where u is the unit roundoff. The three sums of D
        terms, in any order, then err by at most (D + 8) u (|x| + |y|)^2. For float16 they are
        taken in float32, by tensor cores that may truncate, which doubles that u. Whatever
        underflows loses at most the smallest normal number.
        """
        xp, n_terms = self.backend.xp, queries.shape[1] + 8
        stored, summed = np.finfo(self.dtype), np.finfo(np.promote_types(self.dtype, np.float32))
        wide = queries.astype(summed.dtype, copy=False)
        lengths = xp.sqrt(xp.einsum("ij,ij->i", wide, wide).astype(np.float64))[:, None]
        reach = distances * self.scale
        both = 1.01 * (2 * lengths + reach)  # with room for the rounding of these terms
        reach = reach + float(stored.eps) / 2 * both + 2 * math.sqrt(n_terms) * float(stored.tiny)
        roundoff = float(summed.eps) / (1 if self.dtype == np.float16 else 2)
        return reach**2 + n_terms * (roundoff * both**2 + 4 * float(summed.tiny))
