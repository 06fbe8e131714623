"""What the embeddings do before and after their own method."""

import logging
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ssvgpu.backends import Array, Backend
from ssvgpu.base import Estimator
from ssvgpu.io import as_data
from ssvgpu.manifold.atlas import Atlas
from ssvgpu.manifold.dimension import coordinates_needed
from ssvgpu.neighbors import Neighborhoods, Source, as_input, n_columns, with_source
from ssvgpu.parameters import Seed, check_integer, draw_seed, fixed_sample
from ssvgpu.points import Points
from ssvgpu.points.space import refuse_rows
from ssvgpu.progress import showing
from ssvgpu.storage import backend_for, in_memory, move_beside

_CURVE, _BEYOND = 10, 3  # the residual variance goes to this many axes, or so many past those kept
_TOO_FEW_AXES = (
    "Only %d of the %d coordinates are not zero. Either the data have no more, or outliers lie "
    "so far off, a million times the others' spread, that rounding hides the rest."
)
_PAIRS = 500  # rows, whose distances to as many others give the residual variance


class Map(Protocol):
    """Places new points. It holds no back end, so it can be pickled and used on any."""

    def __call__(self, backend: Backend, new: Points | Array) -> Array:
        """Coordinates, for points or for their distances to the distinct rows that were fitted."""


class Fit(NamedTuple):
    """An embedding of the distinct rows, on their back end, in a unit in which squares are safe."""

    coordinates: Array
    unit: float
    """In the user's units."""
    place: Map
    pairs: tuple[Array, Array, Array]
    """Two sets of rows by position, and the distances between them that were to be kept."""


def some(count: int) -> Array:
    """Enough of ``range(count)`` for `Fit.pairs`."""
    return np.sort(fixed_sample(count, _PAIRS))


class Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, ABC):  # type: ignore[misc]
    """A scikit-learn transformer to a few coordinates.

    Attributes
    ----------
    embedding_ : array of shape (n_samples, n_components_)
        Float64 coordinates in the data's units, as a CuPy array if X is on a GPU. A repeated row
        counts once, and has its first copy's.
    n_components_ : int
        The number of coordinates.
    residual_variance_ : ndarray
        Entry ``d - 1`` is ``1 - r^2``, where r is the correlation between distances in the data
        and in the first d coordinates, over up to 500 x 500 pairs. It runs to at least d = 10.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X was a data frame.
    """

    n_components: int | str = "auto"
    metric: str = "euclidean"
    backend: str = "auto"
    knn: str = "auto"
    random_state: Seed = 0
    progress: bool | str = "auto"

    def _prepare(self, atlas: Atlas) -> None:
        """Check the method's own parameters, before any long work."""

    @abstractmethod
    def _embed(self, atlas: Atlas, n_axes: int) -> Fit:
        """Fit so many axes."""

    def fit(self, X: Any, y: object = None) -> Self:
        """Embed X.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            The data, in any form that `ssvgpu.estimate` takes.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        seed, data = draw_seed(self.random_state), as_input(X, self.metric)

        def work(origin: Source | Neighborhoods) -> None:
            atlas, points = Atlas(origin, self.knn), origin.points
            backend, count = points.backend, self.n_components
            if count != "auto":
                count = check_integer(
                    "n_components", count, 1, len(points), alternatives="'auto' or "
                )
            self._prepare(atlas)
            count = count if isinstance(count, int) else coordinates_needed(atlas, seed)
            fit = self._embed(atlas, max(count + _BEYOND, _CURVE))
            self.n_components_ = self._n_features_out = count
            self.residual_variance_ = _residual_variance(backend, fit)
            Y, xp = fit.coordinates[:, :count], backend.xp
            if (n_real := int(Y.any(axis=0).sum())) < count:
                logging.getLogger("ssvgpu").warning(_TOO_FEW_AXES, n_real, count)
            self._factors = (
                backend.to_host(xp.where(Y.max(axis=0) < -Y.min(axis=0), -1, 1)) * fit.unit
            )
            self._place, self._metric = fit.place, points.metric
            self._distinct = backend.to_host(points.distinct)
            self.embedding_ = points.for_every_row(
                self._finish(backend, Y), Y if data is origin else data
            )

        with_source(data, work, self.metric, self.backend, self.knn, self.progress)
        self._remember_columns(X, n_columns(data))
        return self

    def fit_transform(self, X: Any, y: object = None) -> Array:
        """Embed X, and return ``embedding_``."""
        return self.fit(X).embedding_

    def transform(self, X: Any) -> Array:
        """Place any number of new points in the embedding.

        Parameters
        ----------
        X : array of shape (n_queries, n_features)
            The points, or with ``metric="precomputed"`` their distances to the rows of `fit`.

        Returns
        -------
        array of shape (n_queries, n_components_)
        """
        check_is_fitted(self, "embedding_")
        data = as_data(X)
        validate_data(
            self, X if hasattr(X, "columns") else data, reset=False, skip_check_array=True
        )
        backend = backend_for(self.backend, data)

        def work() -> Array:
            new: Points | Array = Points.as_given(data, backend, self._metric)
            if self._metric == "precomputed":
                new = backend.adopt(in_memory(data))[:, backend.xp.asarray(self._distinct)].astype(
                    np.float64
                )
                refuse_rows(backend, (new < 0).any(axis=1), "negative distances", "Mend them")
            Y = self._finish(backend, self._place(backend, new)[:, : self.n_components_])
            return move_beside(Y, data)

        with showing(self.progress):
            return backend.run(work)

    def _finish(self, backend: Backend, Y: Array) -> Array:
        """Coordinates in the user's units, with the longer end of each axis positive."""
        Y = Y * backend.xp.asarray(self._factors)
        is_lost = ~backend.xp.isfinite(Y).all(axis=1)
        refuse_rows(
            backend, is_lost, "values too large to embed in float64", "Rescale or drop them"
        )
        return Y

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        return tags


def _residual_variance(backend: Backend, fit: Fit) -> Array:
    xp, (first, second, distances) = backend.xp, map(backend.adopt, fit.pairs)
    is_pair, squared, curve = first[:, None] != second, xp.zeros(distances.shape), []
    wanted = distances[is_pair] - distances[is_pair].mean()
    for a, b in zip(fit.coordinates[first].T, fit.coordinates[second].T, strict=True):
        squared += (a[:, None] - b) ** 2
        found = xp.sqrt(squared[is_pair])
        found -= found.mean()
        curve.append(1 - (found @ wanted) ** 2 / (found @ found) / (wanted @ wanted))
    return np.nan_to_num(backend.to_host(xp.stack(curve)), nan=1).clip(0, 1)
