"""`Points`: the user's data, checked, on a back end, and with repeated rows set aside."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ssvgpu.backends import Array, Backend, Rows, batches
from ssvgpu.points.arrays import as_matrix
from ssvgpu.points.repeats import distinct_directions, distinct_rows

__all__ = ["METRICS", "MIN_POINTS", "Points", "TooFewRowsError", "as_matrix"]

METRICS = ("euclidean", "cosine")
MIN_POINTS = 10

# Float64 data whose largest entry lies outside these powers of two are rescaled as they are read:
# above, a distance could overflow, and below, so could its reciprocal.
_EXPONENTS = (-500, 960)


class TooFewRowsError(ValueError):
    """The data have fewer than `MIN_POINTS` distinct rows."""


@dataclass(frozen=True)
class Points:
    """A checked point cloud. The matrix is never copied: `distinct` says which rows count.

    The cosine metric is the Euclidean one on rows of equal length, so it is only a matter of
    `Rows.weights`, and nothing further on knows of it.
    """

    backend: Backend
    rows: Rows
    distinct: Array
    """The numbers of the rows that repeat no earlier one, in rising order."""
    first_copy: Array
    """For every row, the number of the first row that equals it."""
    magnitude: float
    """The largest absolute entry of the matrix."""
    unit: float
    """The length, in the user's units, of a distance of 1 between weighted rows."""

    @classmethod
    def check(cls, data: Array, backend: Backend, metric: str) -> Self:
        """Make the points of a matrix from `as_matrix`, or say what is wrong with it."""
        xp = backend.xp
        _check_count(len(data), len(data))
        data = backend.adopt(data)
        fingerprints, magnitudes = backend.scan(data)
        magnitude = float(magnitudes.max())
        _refuse_rows(backend, ~xp.isfinite(magnitudes), "NaN or infinity", "Drop or fill them")

        exponent = math.frexp(magnitude)[1]
        gain = 2.0 ** (min(max(exponent, _EXPONENTS[0]), _EXPONENTS[1]) - exponent)
        rows, unit = Rows(data, None if gain == 1 else xp.full(len(data), gain)), 1 / gain
        if metric == "cosine":
            lengths = backend.distances(rows, None, xp.arange(len(data))[:, None])[:, 0]
            weights = min(gain, 1) / lengths  # tiny data cannot be scaled all the way up to 1
            remedy = "Such a row has no direction: drop them, or use metric='euclidean'"
            _refuse_rows(backend, xp.isinf(weights), "only zeros or subnormal numbers", remedy)
            rows, unit = Rows(data, weights), max(gain, 1)
            distinct, first_copy = distinct_directions(backend, rows, length=1 / unit)
        else:
            distinct, first_copy = distinct_rows(backend, rows, fingerprints)
        _check_count(len(distinct), len(data))
        return cls(backend, rows, distinct, first_copy, magnitude, unit)

    def __len__(self) -> int:
        return len(self.distinct)

    @property
    def n_columns(self) -> int:
        """The ambient dimension."""
        return int(self.rows.data.shape[1])

    @property
    def n_duplicates(self) -> int:
        """How many rows repeat an earlier one."""
        return len(self.rows.data) - len(self)

    def varying_columns(self, enough: int) -> int:
        """How many columns are not constant. Reading stops once ``enough`` have been seen."""
        backend, first = self.backend, int(self.distinct[0])
        varies = backend.xp.zeros(self.n_columns, bool)
        pieces = batches(len(self), backend.batch_bytes // (8 * self.n_columns))
        for batch in (slice(MIN_POINTS), *pieces):
            offsets = backend.offsets(self.rows, self.distinct[batch], first, 1.0, np.float64)
            varies |= (offsets != 0).any(axis=0)
            if (count := int(varies.sum())) >= min(enough, self.n_columns):
                break
        return min(count, enough)


def _check_count(n_distinct: int, n_rows: int) -> None:
    if n_distinct < MIN_POINTS:
        found = f"only {n_distinct} distinct among its " if n_distinct < n_rows else ""
        raise TooFewRowsError(
            f"X has too few distinct rows: {found}{n_rows:,} sample(s), where at least "
            f"{MIN_POINTS} are needed. Pass more data, with a point in each row."
        )


def _refuse_rows(backend: Backend, is_bad: Array, content: str, remedy: str) -> None:
    bad = backend.xp.flatnonzero(is_bad)
    if len(bad):
        raise ValueError(
            f"X holds {content} in {len(bad):,} row(s), the first being row {int(bad[0])}. "
            f"{remedy}."
        )
