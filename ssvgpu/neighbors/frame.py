"""The coordinates in which an engine sees the points, and how far its distances can be wrong."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ssvgpu.backends import Array, Backend, Block, Rows
from ssvgpu.backends.base import Precision, offset_limit, sum_dtype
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
        position, spread = backend.to_host(xp.stack([medians.argmin(), medians.min()])).tolist()
        best = int(position)
        return cls(rows[best : best + 1], best * step, spread)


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
        backend, medoid, limit = points.backend, Medoid.of(points, sample), offset_limit(np.float32)
        if (
            points.store.dtype == dtype == np.float32
            and points.store.weights is None
            and medoid.spread > 1 / limit
            and points.magnitude < limit
            and _length(backend, medoid.row) < 2 * medoid.spread
        ):
            return cls(backend, None, 1.0, dtype)
        return cls.around(backend, medoid.row, medoid.spread, dtype)

    def locate(self, rows: Rows, index: Array | None = None) -> Array:
        """Some rows, or all, as a dense block."""
        if index is None and self.origin is None and rows.data.flags.c_contiguous:
            return rows.data
        return self.backend.offsets(rows, index, self.origin, self.scale, self.dtype)

    def block(self, rows: Rows, index: Array | None = None) -> Block:
        """The same, ready for a search."""
        return Block(self.backend, self.locate(rows, index))

    def ceiling(self, queries: Block, distances: Array) -> Array:
        """The most that an engine can report, squared, for a row this far from each query.

        A row at distance d from x has a length of at most |x| + d. Rounding the offsets moves the
        two points by u (|x| + |y|) in all, where u is the unit roundoff. The three sums of D
        terms, in any order, then err by at most (D + 8) u (|x| + |y|)^2. For float16 they are
        taken in float32, by tensor cores that may truncate, which doubles that u. Whatever
        underflows loses at most the smallest normal number.
        """
        lengths = self.backend.xp.sqrt(queries.squared_norms, dtype=np.float64)[:, None]
        return self.ceiling_at(lengths, distances * self.scale, queries.data.shape[1])

    def ceiling_at(self, length: Array, distance: Array, n_columns: int) -> Array:
        """`ceiling` for queries of a given length, with both lengths in this frame's units."""
        stored, summed, n_terms = (
            np.finfo(self.dtype),
            np.finfo(sum_dtype(self.dtype)),
            n_columns + 8,
        )
        spare = 1.01  # for the rounding of the lengths and of these terms
        storing = spare * float(stored.eps) / 2
        summing = spare**2 * n_terms * float(summed.eps) / (1 if self.dtype == np.float16 else 2)
        underflow = 2 * math.sqrt(n_terms) * (float(stored.tiny) + math.sqrt(summed.tiny))
        both = 2 * length + distance
        return (distance + storing * both + underflow) ** 2 + summing * both**2


def _length(backend: Backend, row: Rows) -> float:
    return float(backend.distances(row, backend.xp.zeros((1, 1), np.int64), None, None)[0, 0])
