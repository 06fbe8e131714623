"""Global PCA of a random sample of the rows."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ssvgpu.backends import Array, Backend
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.table import N_COMPONENTS
from ssvgpu.neighbors.frame import Frame, Medoid
from ssvgpu.points import MIN_POINTS, Points

FLOOR = 1e-11
"""Eigenvalues below this share of the largest are float64 rounding."""
# Rows this many times farther from the centre than most would drown the rest. They are left
# out, unless they are a cluster with this share of the rows.
_OUTLIER, _CLUSTER = 30, 0.05
# The few longest rows of a heavy tail would each pass for a direction of their own. So rows are
# shortened to this multiple of the length that a twentieth of them exceed.
_LONG = 1.3
_KEPT_ROWS = 4096  # whose components are kept


def sample_size(points: Points) -> int:
    """The number of rows to decompose: 8,192 of narrow data, and down to 512 of very wide data."""
    by_width = min(max(2**22 // points.n_columns, 2048), max(2**23 // points.n_columns, 512))
    return min(by_width, 8192, len(points))


@dataclass(frozen=True)
class GlobalPCA:
    """The variances of all principal components, and some rows' values in the leading ones."""

    backend: Backend
    n_rows: int
    n_columns: int
    """The number of columns that vary."""
    variances: Floats
    """The eigenvalues above rounding, largest first, in units of ``unit`` squared."""
    unit: float
    whitened: Array
    """Rows by components, each of unit variance."""

    @classmethod
    def of(cls, points: Points, sample: Array) -> Self:
        """Decompose the rows with these numbers."""
        backend, xp = points.backend, points.backend.xp
        centred, unit = _centred(points, sample)
        n, width = centred.shape
        values, vectors = xp.linalg.eigh(centred.T @ centred if n > width else centred @ centred.T)
        n_varying = (centred != 0).any(axis=0).sum(dtype=np.float64)
        n_columns, *squares = backend.to_host(xp.concatenate([n_varying[None], values[::-1]]))
        variances = np.array(squares) / (n - 1)
        variances = variances[variances > FLOOR * variances[0]]
        leading = vectors[:, ::-1][:, : min(len(variances), N_COMPONENTS)]
        if n > width:
            deviations = xp.asarray(np.sqrt(variances[:N_COMPONENTS]))
            whitened = centred[:_KEPT_ROWS] @ (leading / deviations)
        else:
            whitened = leading[:_KEPT_ROWS] * math.sqrt(n - 1)
        return cls(backend, n, int(n_columns), variances, unit, whitened)


def _centred(points: Points, sample: Array) -> tuple[Array, float]:
    """The rows without outliers, each far cluster about its own mean, and the unit of these."""
    backend, xp, parts = points.backend, points.backend.xp, []
    medoid = first = Medoid.of(points, sample)
    rest = sample
    while True:
        rows, index = points.store.fetch(rest)
        lengths = backend.distances(rows, index[None], medoid.row, xp.zeros(1, np.int64))
        lengths = backend.to_host(lengths)[0]
        is_near = lengths / _OUTLIER <= medoid.spread
        frame = Frame.around(backend, medoid.row, first.spread, np.float64)
        centred = frame.locate(rows, index[xp.asarray(np.flatnonzero(is_near))])
        parts.append(_shortened(backend, centred, lengths[is_near] * frame.scale))
        if (~is_near).sum() < max(_CLUSTER * len(sample), MIN_POINTS):
            break
        rest = rest[xp.asarray(np.flatnonzero(~is_near))]
        medoid = Medoid.of(points, rest)
        if medoid.spread / _OUTLIER > first.spread:  # a heavy tail, and no cluster
            break
    return backend.join(parts), 1 / frame.scale


def _shortened(backend: Backend, rows: Array, lengths: Floats) -> Array:
    """The rows about their mean, after shortening the longest. It changes them in place."""
    factors = _LONG * np.quantile(lengths, 0.95) / lengths
    if len(long := np.flatnonzero(factors < 1)):
        rows[backend.xp.asarray(long)] *= backend.xp.asarray(factors[long, None])
    rows -= rows.mean(axis=0)
    return rows
