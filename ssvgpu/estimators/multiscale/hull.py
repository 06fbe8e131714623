"""The spectrum of the data as a whole: their linear hull, and the noise around it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ssvgpu.backends import Array, Backend
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.spectra import FLOOR, STRONG
from ssvgpu.neighbors.frame import Frame, Medoid
from ssvgpu.points import Points

# The subsample, and the matrix to decompose, stay within these sizes.
_MAX_ELEMENTS = 2**23
_MIN_ROWS, _MAX_ROWS = 512, 2**14
_MAX_ORDER = 2048
# Rows this many times farther from the centre than most would drown the rest.
_OUTLIER = 30
# Rows are shortened to this multiple of the length that a twentieth of them exceed.
_LONG = 1.3
# Beyond sampling, the median of a flat spectrum exceeds its lower quartile by less than this.
_FLAT_QUARTILES = 1.15
_FLAT_BOTTOM = 1.05  # and that quartile its lowest sixteenth
# The first of those for noise whose deviation varies fivefold among the columns.
_UNEVEN_QUARTILES = 2.5


@dataclass(frozen=True)
class Hull:
    """The principal components of a subsample."""

    backend: Backend
    centred: Array
    """The subsample, in units of ``unit``."""
    variances: Floats
    """The eigenvalues above rounding, largest first."""
    vectors: Array
    """Their eigenvectors, of the covariance or of the Gram matrix, whichever is smaller."""
    unit: float
    n_columns: int
    """The number of columns that vary."""

    @staticmethod
    def draw(points: Points, rng: np.random.Generator) -> Array:
        """The numbers of the rows in a random subsample."""
        most = _MAX_ROWS if points.n_columns <= _MAX_ORDER else _MAX_ORDER
        size = min(max(_MAX_ELEMENTS // points.n_columns, _MIN_ROWS), most, len(points))
        return points.distinct[points.backend.xp.asarray(rng.choice(len(points), size, False))]

    @classmethod
    def of(cls, points: Points, subsample: Array) -> Self:
        """Decompose a subsample of the points."""
        backend, xp, width = points.backend, points.backend.xp, points.n_columns
        points = points.holding(subsample)
        (centre, _, spread), (rows, index) = (
            Medoid.of(points, subsample),
            points.store.fetch(subsample),
        )
        lengths = backend.distances(rows, index[None], centre, xp.zeros(1, np.int64))[0]
        frame = Frame.around(backend, centre, spread, np.float64)
        centred = frame.locate(rows, index[lengths / _OUTLIER <= spread])
        # The few longest rows of a heavy tail would each pass for a direction of their own.
        norms = xp.sqrt((centred * centred).sum(axis=1, keepdims=True))
        centred *= (_LONG * xp.quantile(norms, 0.95) / norms).clip(max=1)
        centred -= centred.mean(axis=0)

        product = centred.T @ centred if len(centred) > width else centred @ centred.T
        values, vectors = xp.linalg.eigh(product)
        variances = backend.to_host(values)[::-1] / (len(centred) - 1)
        rank = int((variances > FLOOR * variances[0]).sum())
        n_columns = int((centred != 0).any(axis=0).sum())
        return cls(
            backend,
            centred,
            variances[:rank],
            vectors[:, ::-1][:, :rank],
            1 / frame.scale,
            n_columns,
        )

    @property
    def rank(self) -> int:
        """The dimension of the linear hull."""
        return len(self.variances)

    @property
    def _most_told(self) -> int:
        """The order beyond which the spectrum shows only the lack of rows."""
        return int(0.8 * (len(self.centred) - 1))

    @property
    def spans_rows(self) -> bool:
        """Whether the rank is so near the number of rows that they would fill any space."""
        return self.rank > self._most_told

    @property
    def has_room_for_noise(self) -> bool:
        """Whether the data vary in every direction, but for one that centring may have taken."""
        return self.spans_rows or self.rank >= self.n_columns - 1

    def gap(self, order: int) -> float:
        """The gap after an order, which is infinite at the rank and zero beyond it."""
        if order >= self.rank:
            return math.inf if order == self.rank else 0
        return math.log(self.variances[order - 1] / self.variances[order])

    @cached_property
    def kinks(self) -> list[int]:
        """The orders whose gap is twice each of the next eight, and larger than chance makes."""
        gaps = -np.diff(np.log(self.variances[: self._most_told + 1]))
        following = (gaps[i + 1 : i + 9].max(initial=0) for i in range(len(gaps)))
        chance = 10 / math.sqrt(len(self.centred))  # each variance errs by sqrt(2 / n)
        return [
            i + 1 for i, top in enumerate(following) if gaps[i] > max(2 * top, min(chance, STRONG))
        ]

    def is_white(self, order: int) -> bool:
        """Whether two or more variances follow an order, and are equal but for sampling."""
        tail = self.variances[order:]
        if len(tail) < 2:
            return False
        sides = sorted([self.n_columns - order, len(self.centred) - 1 - order])
        edge = (1 + math.sqrt(sides[0] / sides[1])) ** 2  # of the Marchenko-Pastur law
        return bool(tail[0] < 1.1 * edge * tail.mean() < self.variances[0])

    def noise_order(self) -> int | None:
        """The order after which the variances could be noise: the last plain or white step."""
        if not self.has_room_for_noise:
            return None
        # A tail of one or two cannot be told from short axes, unless it is far shorter.
        plain = [p for p in self.kinks if self.gap(p) > STRONG * (1 if self.rank - p > 2 else 2)]
        white = [p for p in self.kinks if self.is_white(p)][:1]
        return max(plain + white, default=None)

    def deviation(self, order: int) -> float:
        """The standard deviation in one column, if all that follows an order is noise."""
        n = len(self.centred) - 1
        share = (self.n_columns - order) * (n - order) / n
        return self.unit * math.sqrt(self.variances[order:].sum() / share)

    def uneven_deviation(self, dimension: int) -> float | None:
        """The root mean square of noise that differs from column to column, if there is such.

        What the other columns cannot predict of a column is taken for its noise. That is believed
        if, in units of it, the lower half or quarter of the spectrum is flat.
        """
        xp, n, half = self.backend.xp, len(self.centred) - 1, self.rank // 2
        if self.rank < self.n_columns or n < 2 * len(self.vectors) or half < max(dimension, 4):
            return None
        loadings = self.vectors[(self.centred != 0).any(axis=0)]
        variances = xp.asarray(self.variances)
        noise = 1 / (loadings**2 / variances).sum(axis=1)
        scaled = loadings * xp.sqrt(variances / noise[:, None])
        values, vectors = xp.linalg.eigh(scaled @ scaled.T)
        lowest, low, middle = (float(values[self.rank // part]) for part in (16, 4, 2))
        sampling = 1 + math.sqrt(self.rank / n)
        if middle > low * _FLAT_QUARTILES * sampling:  # the signal may take up to three quarters
            if low > lowest * _FLAT_BOTTOM * sampling or self.rank < 16:
                return None
            middle = low
        is_strong = values > 2 * middle
        if int(is_strong.sum()) < dimension:
            return None
        # The other columns are noisy too, so they miss a little of each strong component.
        missed = (vectors**2 * (1 - middle / values) * is_strong).sum(axis=1)
        return self.unit * math.sqrt(float((noise * (1 - missed)).mean()) * n / (n - self.rank))

    @property
    def noise_reach(self) -> float:
        """About the most that noise can add to a distance.

        Its variance is the median one if the spectrum levels off there, and else the least.
        """
        if not self.has_room_for_noise:
            return 0
        low, middle = np.quantile(self.variances, [0.25, 0.5])
        level = middle if middle < _UNEVEN_QUARTILES * low else self.variances[-1]
        return self.unit * math.sqrt(2 * self.rank * level)

    def whitened_noise(self, order: int) -> float:
        """The distance that such noise alone puts between two rows of `whitened`."""
        if order == self.rank:
            return 0
        return self.deviation(order) / self.unit * math.sqrt(2 * (1 / self.variances[:order]).sum())

    def whitened(self, order: int, n_rows: int) -> Array:
        """Some of the rows in the leading components, each scaled to unit variance."""
        n, width = self.centred.shape
        if n <= width:
            return self.vectors[:n_rows, :order] * math.sqrt(n - 1)
        deviations = self.backend.xp.asarray(np.sqrt(self.variances[:order]))
        return self.centred[:n_rows] @ (self.vectors[:, :order] / deviations)
