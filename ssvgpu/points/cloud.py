"""`Points`: a space with coordinates."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ssvgpu.backends import Array, Backend, Rows, batches
from ssvgpu.points.precomputed import ROUNDING, sample_square
from ssvgpu.points.repeats import distinct_directions, distinct_rows
from ssvgpu.points.space import MIN_POINTS, Space, check_count, refuse_rows

# Float64 data whose largest entry lies outside these powers of two are rescaled as they are read:
# above, a distance could overflow, and below, so could its reciprocal.
_EXPONENTS = (-500, 960)


@dataclass(frozen=True)
class Points(Space):
    """A checked point cloud. The matrix is never copied: `distinct` says which rows count.

    The cosine metric is the Euclidean one on rows of equal length, so it is only a matter of
    `Rows.weights`, and nothing further on knows of it.
    """

    backend: Backend
    rows: Rows
    distinct: Array
    first_copy: Array
    magnitude: float
    """The largest absolute entry of the matrix."""
    unit: float
    metric: str

    @classmethod
    def check(cls, data: Array, backend: Backend, metric: str) -> Self:
        """Make the points of a matrix from `as_matrix`, or say what is wrong with it."""
        xp = backend.xp
        check_count(len(data), len(data))
        data = backend.adopt(data)
        fingerprints, magnitudes = backend.scan(data)
        magnitude = float(magnitudes.max())
        refuse_rows(backend, ~xp.isfinite(magnitudes), "NaN or infinity", "Drop or fill them")

        _refuse_distances(backend, data, magnitude or 1)

        exponent = math.frexp(magnitude)[1]
        gain = 2.0 ** (min(max(exponent, _EXPONENTS[0]), _EXPONENTS[1]) - exponent)
        rows, unit = Rows(data, None if gain == 1 else xp.full(len(data), gain)), 1 / gain
        if metric == "cosine":
            lengths = backend.distances(rows, None, xp.arange(len(data))[:, None])[:, 0]
            weights = min(gain, 1) / lengths  # tiny data cannot be scaled all the way up to 1
            remedy = "Such a row has no direction: drop them, or use metric='euclidean'"
            refuse_rows(backend, xp.isinf(weights), "only zeros or subnormal numbers", remedy)
            rows, unit = Rows(data, weights), max(gain, 1)
            distinct, first_copy = distinct_directions(backend, rows, length=1 / unit)
        else:
            distinct, first_copy = distinct_rows(backend, rows, fingerprints)
        check_count(len(distinct), len(data))
        return cls(backend, rows, distinct, first_copy, magnitude, unit, metric)

    @property
    def n_columns(self) -> int:
        return int(self.rows.data.shape[1])

    def local_distances(self, index: Array, scales: Array) -> Array:
        return self.backend.local_distances(self.rows, index, scales)

    def local_spectra(self, index: Array, scales: Array) -> Array:
        return self.backend.local_spectra(self.rows, index, scales)

    def varying_columns(self, enough: int) -> int:
        backend, first = self.backend, int(self.distinct[0])
        varies = backend.xp.zeros(self.n_columns, bool)
        pieces = batches(len(self), backend.batch_bytes // (8 * self.n_columns))
        for batch in (slice(MIN_POINTS), *pieces):
            offsets = backend.offsets(self.rows, self.distinct[batch], first, 1.0, np.float64)
            varies |= (offsets != 0).any(axis=0)
            if (count := int(varies.sum())) >= min(enough, self.n_columns):
                break
        return min(count, enough)


def _refuse_distances(backend: Backend, data: Array, magnitude: float) -> None:
    """Refuse a matrix of which an even sample is symmetric, with a zero diagonal."""
    if data.shape[0] != data.shape[1]:
        return
    part = backend.to_host(sample_square(data)) / magnitude
    slack = ROUNDING * part.max()
    if part.min() > -slack and max(abs(part - part.T).max(), part.diagonal().max()) < slack:
        raise ValueError(
            "X is square and symmetric with a zero diagonal, so it looks like distances, not "
            "points. Pass metric='precomputed', with a method such as 'mle' or 'ssv2'."
        )
