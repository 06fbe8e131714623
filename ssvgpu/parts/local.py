"""A dimension for each row."""

from typing import Any

import numpy as np

from ssvgpu.backends import Array, move_beside
from ssvgpu.estimators.multiscale.ratios import INNER, ball_dimension
from ssvgpu.estimators.multiscale.spectra import chance_gap, local_gaps, n_orders
from ssvgpu.neighbors import Neighborhoods, Search, with_search
from ssvgpu.parameters import check_integer
from ssvgpu.points import Points, as_matrix

DEFAULT_NEIGHBORS = 32
# One neighbourhood's gaps scatter about as much as their mean, so its collapse must be plainer
# than a whole rung's.
_PLAIN = 2.0


def local_dimension(
    X: Any,
    *,
    n_neighbors: int = DEFAULT_NEIGHBORS,
    metric: str = "euclidean",
    backend: str = "auto",
    knn: str = "auto",
) -> Array:
    """The dimension around each row.

    It is the order at which simplex volumes among the row's neighbours collapse, a whole number.
    Where none does, it comes from the growth of the distances to them, and scatters by about a
    fifth. It describes one scale, so noise that is wider than the neighbourhoods raises it.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The points. Every row is searched, so the time grows with the square of their number.
    n_neighbors : int, default=32
        The size of the neighbourhoods, from 8 to 1024.
    metric, backend, knn
        As in `estimate`.

    Returns
    -------
    array of shape (n_samples,)
        Float32 values, as a CuPy array if X is on a GPU. A repeated row has its first copy's.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> local_dimension(datasets.sphere(2000, 3, ambient=10).X)[:4].tolist()
    [3.0, 3.0, 3.0, 3.0]
    """
    data, k = as_matrix(X), check_neighbors(n_neighbors)

    def measure(search: Search) -> Array:
        values = row_dimensions(all_neighborhoods(search, k)).astype(np.float32)
        return for_every_row(values, search.points, like=data)

    return with_search(data, measure, metric, backend, knn)


def check_neighbors(n_neighbors: int) -> int:
    """The size of the neighbourhoods, or an error."""
    return check_integer("n_neighbors", n_neighbors, 8, 1024)


def all_neighborhoods(search: Search, k: int) -> Neighborhoods:
    """The neighbourhood of every distinct row."""
    return search.neighborhoods(search.points.distinct, min(k, len(search.points) - 1))


def row_dimensions(neighborhoods: Neighborhoods) -> Array:
    """The dimension of each neighbourhood."""
    points, xp, k = neighborhoods.points, neighborhoods.backend.xp, neighborhoods.k
    distances = neighborhoods.distances.clip(min=np.finfo(float).tiny)
    log_ratios = xp.log(distances[:, k]) - xp.log(distances[:, k // INNER])
    by_ratios = ball_dimension(log_ratios, k, len(points), xp).clip(max=points.n_columns)

    gaps = local_gaps(neighborhoods)[:, : n_orders(k)]
    chance = chance_gap(k, np.arange(1, gaps.shape[1] + 1))
    is_plain = gaps > xp.asarray(_PLAIN + 2 * chance)
    first = (is_plain.cumsum(axis=1) == 0).sum(axis=1) + 1
    return xp.where(is_plain.any(axis=1), first, by_ratios)


def for_every_row(values: Array, points: Points, like: Array) -> Array:
    """The distinct rows' values spread over all rows, where the user's matrix is."""
    spread = values[points.backend.xp.searchsorted(points.distinct, points.first_copy)]
    return move_beside(spread, like)
