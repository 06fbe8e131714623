"""A dimension for each row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ssvgpu.backends import Array, move_beside
from ssvgpu.estimators import LOCAL_METHODS
from ssvgpu.estimators.multiscale.ratios import INNER, ball_dimension
from ssvgpu.estimators.multiscale.spectra import chance_gap, local_gaps, n_orders
from ssvgpu.neighbors import Neighborhoods, Source, all_rows, as_input, with_source
from ssvgpu.parameters import check_choice, check_integer
from ssvgpu.points import Space

DEFAULT_NEIGHBORS = 32
# One neighbourhood's gaps scatter about as much as their mean, so its collapse must be plainer
# than a whole rung's.
_PLAIN = 2.0


def local_dimension(
    X: Any,
    method: str = "auto",
    *,
    metric: str = "euclidean",
    backend: str = "auto",
    knn: str = "auto",
    **parameters: Any,
) -> Array:
    """The dimension around each row.

    By default it is the order at which simplex volumes among the row's neighbours collapse. Where
    none does, it comes from the growth of the distances to them, and scatters by about a fifth.
    It describes one scale, so noise that is wider than the neighbourhoods raises it.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The points. Every row is searched, so the time grows with the square of their number.
    method : {"auto", "mle", "tle", "mom", "mada", "ess", "dd", "lpca"}, default="auto"
        The local estimator.
    metric, backend, knn
        As in `estimate`.
    **parameters
        The method's own. ``"auto"`` takes ``n_neighbors``, from 8 to 1024 and by default 32.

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
    check_choice("method", method, ("auto", *LOCAL_METHODS))
    k, measure = (
        _collapse_order(**parameters)
        if method == "auto"
        else LOCAL_METHODS[method]().set_params(**parameters).by_row()
    )
    data = as_input(X, metric)

    def work(origin: Source | Neighborhoods) -> Array:
        values = measure(all_rows(origin, k)).astype(np.float32)
        return for_every_row(values, origin.points, values if data is origin else data)

    return with_source(data, work, metric, backend, knn)


def _collapse_order(
    n_neighbors: int = DEFAULT_NEIGHBORS,
) -> tuple[int, Callable[[Neighborhoods], Array]]:
    return check_neighbors(n_neighbors), row_dimensions


def check_neighbors(n_neighbors: int) -> int:
    """The size of the neighbourhoods, or an error."""
    return check_integer("n_neighbors", n_neighbors, 8, 1024)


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


def for_every_row(values: Array, points: Space, like: Array) -> Array:
    """The distinct rows' values spread over all rows, where the user's matrix is."""
    spread = values[points.backend.xp.searchsorted(points.distinct, points.first_copy)]
    return move_beside(spread, like)
