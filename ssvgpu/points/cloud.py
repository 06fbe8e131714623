"""`Points`: a space with coordinates."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from ssvgpu.backends import Array, Backend, Rows
from ssvgpu.backends.base import Precision
from ssvgpu.points.precomputed import ROUNDING, sample_step
from ssvgpu.points.repeats import distinct_directions, distinct_rows
from ssvgpu.points.space import Space, check_count, refuse_rows, scan_finite
from ssvgpu.stages import stage
from ssvgpu.storage import Resident, Store, open_store

# Float64 data whose largest entry lies outside these powers of two are rescaled as they are read:
# above, a distance could overflow, and below, so could its reciprocal.
_EXPONENTS = (-500, 960)
_SAMPLE = 32  # rows that are enough to show most columns varying


@dataclass(frozen=True)
class Points(Space):
    """A checked point cloud. The matrix is never copied: `distinct` says which rows count.

    The cosine metric is the Euclidean one on rows of equal length, so it is only a matter of
    `Store.weights`, and nothing further on knows of it.
    """

    backend: Backend
    store: Store
    distinct: Array
    first_copy: Array
    magnitude: float
    """The largest absolute entry of the matrix."""
    unit: float
    metric: str

    @classmethod
    @stage("check")
    def check(cls, data: Any, backend: Backend, metric: str) -> Self:
        """Make the points of a matrix from `as_matrix`, or say what is wrong with it."""
        check_count(len(data), len(data))
        points, fingerprints = cls._scan(data, backend, metric)
        remedy = "Pass metric='precomputed', with a method such as 'mle' or 'ssv2'"
        refuse_distances(points.store.weighted(None), points.magnitude or 1, remedy)
        if metric == "cosine":
            distinct, first_copy = distinct_directions(points.store, length=1 / points.unit)
        else:
            distinct, first_copy = distinct_rows(points.store, fingerprints)
        check_count(len(distinct), len(data))
        return replace(points, distinct=distinct, first_copy=first_copy)

    @classmethod
    def as_given(cls, data: Any, backend: Backend, metric: str) -> Self:
        """As `check`, for any number of rows, all of which count as distinct."""
        if not len(data):
            raise ValueError(f"X has 0 sample(s) (shape={data.shape}). Pass at least one row.")
        return cls._scan(data, backend, metric)[0]

    @classmethod
    def _scan(cls, data: Any, backend: Backend, metric: str) -> tuple[Self, Array]:
        xp, n, store = backend.xp, len(data), open_store(data, backend)
        fingerprints, magnitude = scan_finite(store)
        exponent = math.frexp(magnitude)[1]
        gain = 2.0 ** (min(max(exponent, _EXPONENTS[0]), _EXPONENTS[1]) - exponent)
        store, unit = store.weighted(None if gain == 1 else xp.full(n, gain)), 1 / gain
        if metric == "cosine":
            lengths = xp.concatenate(store.map(partial(_lengths, backend)))
            weights = min(gain, 1) / lengths  # tiny data cannot be scaled all the way up to 1
            remedy = "Such a row has no direction: drop them, or use metric='euclidean'"
            refuse_rows(backend, xp.isinf(weights), "only zeros or subnormal numbers", remedy, data)
            store, unit = store.weighted(weights), max(gain, 1)
        rows = xp.arange(n)
        return cls(backend, store, rows, rows, magnitude, unit, metric), fingerprints

    @property
    def n_columns(self) -> int:
        return self.store.shape[1]

    def in_batches(self, index: Array) -> Iterator[tuple[slice, Self]]:
        return (
            (batch, replace(self, store=store)) for batch, store in self.store.in_batches(index)
        )

    def holding(self, *indices: Array) -> Self:
        """As `Store.holding`."""
        return replace(self, store=self.store.holding(*indices))

    def subset(self, index: Array) -> Self:
        """A copy of some distinct rows, numbered from 0, which can be read in place."""
        rows, numbers = self.store.take(index), self.backend.xp.arange(len(index))
        store = Resident(rows.data, self.backend).weighted(rows.weights)
        return replace(self, store=store, distinct=numbers, first_copy=numbers)

    def local_distances(self, index: Array, scales: Array, dtype: Precision) -> Array:
        return self.backend.local_distances(*self.store.fetch(index), scales, dtype)

    def local_spectra(self, index: Array, scales: Array) -> Array:
        return self.backend.local_spectra(*self.store.fetch(index), scales)

    def varying_columns(self, enough: int) -> int:
        backend, enough = self.backend, min(enough, self.n_columns)
        sample = self.store.take(self.distinct[:: len(self) // _SAMPLE + 1])
        varies = partial(_varies, backend, sample[:1])
        if int(varies(sample, None).sum()) >= enough:
            return enough
        return min(int(backend.xp.stack(self.store.map(varies)).any(axis=0).sum()), enough)


def _lengths(backend: Backend, rows: Rows, _: None) -> Array:
    return backend.distances(rows, backend.xp.arange(len(rows.data))[:, None], None, None)[:, 0]


def _varies(backend: Backend, first: Rows, rows: Rows, _: None) -> Array:
    offsets = backend.offsets(rows, None, first, 1.0, np.float64)
    return (offsets != 0).any(axis=0)


def refuse_distances(store: Store, magnitude: float, remedy: str) -> None:
    """Refuse a matrix of which an even sample is symmetric, with a zero diagonal."""
    backend, (n, n_columns) = store.backend, store.shape
    if n != n_columns:
        return
    rows = store.take(backend.xp.arange(0, n, step := sample_step(n))).data
    part = backend.to_host(rows[:, ::step].astype(np.float64)) / magnitude
    slack = ROUNDING * part.max()
    if part.min() > -slack and max(abs(part - part.T).max(), part.diagonal().max()) < slack:
        raise ValueError(
            "X is square and symmetric with a zero diagonal, so it looks like distances, not "
            f"points. {remedy}."
        )
