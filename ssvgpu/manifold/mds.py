"""Classical multidimensional scaling."""

from dataclasses import dataclass
from functools import partial
from operator import add
from typing import cast

import numpy as np

from ssvgpu.backends import Array, Backend, Rows
from ssvgpu.manifold.atlas import Atlas
from ssvgpu.manifold.base import Embedding, Fit, some
from ssvgpu.manifold.scaling import MOST_EXACT, Scaling, leading_axes
from ssvgpu.neighbors.frame import Frame, Medoid, medoid_sample
from ssvgpu.neighbors.sweep import Share, shares
from ssvgpu.points import DistanceMatrix, Points
from ssvgpu.stages import stage


class ClassicalMDS(Embedding):
    """Coordinates that keep the straight-line distances (Torgerson 1952).

    For points this is their principal components, which are found exactly, a block of rows at a
    time. So memory does not grow with the square of their number. Either the rows or the columns
    must number at most 20,000.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        The number of coordinates. ``"auto"`` is the `embedding_dimension`, which searches every
        row. A linear map of curved data may need more.
    metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`. Only ``n_components="auto"`` draws random numbers.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> mds = ClassicalMDS().fit(datasets.sphere(500, 1, ambient=30).X)
    >>> mds.n_components_, mds.residual_variance_[:3].round(2).tolist()
    (2, [0.52, 0.0, 0.0])
    """

    def _prepare(self, atlas: Atlas) -> None:
        points = atlas.source.points
        if min(len(points), points.n_columns) > MOST_EXACT:
            raise ValueError(
                f"ClassicalMDS takes at most {MOST_EXACT:,} distinct rows or as many columns, and "
                "X has more of both. Fit a sample of the rows, and transform the rest."
            )

    @stage("embedding")
    def _embed(self, atlas: Atlas, n_axes: int) -> Fit:
        points = atlas.source.points
        if isinstance(points, Points):
            return _of_points(points, n_axes)
        return _of_distances(cast(DistanceMatrix, points), n_axes)


def _of_distances(points: DistanceMatrix, n_axes: int) -> Fit:
    backend, sample = points.backend, points.backend.xp.asarray(some(len(points)))
    distances = points.between(points.distinct[:, None], points.distinct)
    distances /= (unit := float(distances.max()))
    scaling = Scaling.of(backend, distances, np.ones(len(points)), n_axes)
    pairs = sample, sample, distances[sample[:, None], sample]
    return Fit(scaling.place(backend, distances), unit, _Triangulation(scaling, unit), pairs)


def _of_points(points: Points, n_axes: int) -> Fit:
    backend, xp, store, n = points.backend, points.backend.xp, points.store, len(points)
    medoid = Medoid.of(points, medoid_sample(points.distinct))
    scale = Frame.around(backend, medoid.row, medoid.spread, np.float64).scale
    mean = _scaled(backend, medoid.row, scale)[0]
    if points.n_columns <= n:
        visit = partial(_add_moments, backend, scale, mean)
        moments = store.fold(visit, shares(store, [points.distinct]), add) / n
        mean, covariance = mean + moments[-1], moments[:-1] - moments[-1][:, None] * moments[-1]
        axes = leading_axes(backend, covariance, n_axes)[1]
    else:
        rows = _scaled(backend, store.take(points.distinct), scale)
        rows -= (mean := rows.mean(axis=0))
        roots, vectors = leading_axes(backend, rows @ rows.T, n_axes)
        axes = backend.to_host(rows.T @ xp.asarray(vectors / roots))

    projection = _Projection(axes, backend.to_host(mean), points.unit / scale)
    sample = xp.asarray(some(n))
    [squared] = points.local_distances(points.distinct[sample][None], xp.full(1, scale), np.float64)
    pairs = sample, sample, xp.sqrt(squared.clip(min=0))
    return Fit(projection(backend, points)[points.distinct], projection.unit, projection, pairs)


def _scaled(backend: Backend, rows: Rows, scale: float, index: Array | None = None) -> Array:
    index = backend.xp.arange(len(rows.data)) if index is None else index
    return backend.offsets(rows, index, None, scale, np.float64)


def _add_moments(
    backend: Backend, scale: float, centre: Array, rows: Rows, own: list[Share], total: Array | None
) -> Array:
    """The sums of the products of a block's offsets from a centre, and below them their sums."""
    xp, index = backend.xp, own[0].picks
    index = xp.arange(len(rows.data)) if index is None else index

    def piece(part: slice) -> Array:
        block = _scaled(backend, rows, scale, index[part])
        block -= centre
        return xp.concatenate([block.T @ block, block.sum(axis=0, keepdims=True)])[None]

    moments = backend.in_pieces(piece, len(index), 64).sum(axis=0)
    return moments if total is None else total + moments


@dataclass(frozen=True)
class _Projection:
    """Orthonormal axes through the mean, in a unit that is so long in the user's."""

    axes: Array
    mean: Array
    unit: float

    def __call__(self, backend: Backend, new: Points) -> Array:
        project = partial(self._project, backend, new.unit / self.unit)
        return backend.xp.concatenate(new.store.map(project))

    def _project(self, backend: Backend, scale: float, rows: Rows, _: None) -> Array:
        axes, mean = backend.xp.asarray(self.axes), backend.xp.asarray(self.mean)
        return backend.in_pieces(
            lambda part: (_scaled(backend, rows[part], scale) - mean) @ axes,
            len(rows.data),
            8 * len(axes),
        )


@dataclass(frozen=True)
class _Triangulation:
    """A scaling of distances in the user's units."""

    scaling: Scaling
    unit: float

    def __call__(self, backend: Backend, new: Array) -> Array:
        return self.scaling.place(backend, new / self.unit)
