"""A dimension for each row."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.estimators import LOCAL_METHODS
from ssvgpu.estimators.multiscale.by_row import check_neighbors, row_dimensions
from ssvgpu.neighbors import Neighborhoods, Source, all_rows, as_input, with_source
from ssvgpu.parameters import check_choice


def local_dimension(
    X: Any,
    method: str = "auto",
    *,
    metric: str = "euclidean",
    backend: str = "auto",
    knn: str = "auto",
    progress: bool | str = "auto",
    **parameters: Any,
) -> Array:
    """The dimension around each row.

    By default it starts from the probabilities that `estimate` gives the whole data, and updates
    them by the distances and spectra among the row's neighbours and among four times as many. The
    result is a whole number where one is likelier than not. Near copies are set aside.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The points. Every row is searched, so the time grows with the square of their number.
    method : {"auto", "mle", "tle", "mom", "mada", "ess", "dd", "lpca"}, default="auto"
        The local estimator.
    metric, backend, knn, progress
        As in `estimate`.
    **parameters
        The method's own. ``"auto"`` takes ``n_neighbors``, from 16 to 256 and by default 32.

    Returns
    -------
    array of shape (n_samples,)
        Float32 values, as a CuPy array if X is on a GPU. A repeated row has its first copy's.
        Where a classical method is undefined, the value is the number of columns.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> local_dimension(datasets.sphere(2000, 3, ambient=10).X)[:4].tolist()
    [3.0, 3.0, 3.0, 3.0]
    """
    check_choice("method", method, ("auto", *LOCAL_METHODS))
    if method == "auto":
        measure = partial(_by_default, check_neighbors(**parameters))
    else:
        measure = partial(_by_method, *LOCAL_METHODS[method]().set_params(**parameters).by_row())
    data = as_input(X, metric)

    def work(origin: Source | Neighborhoods) -> Array:
        values = measure(origin).astype(np.float32)
        return origin.points.for_every_row(values, values if data is origin else data)

    return with_source(data, work, metric, backend, knn, progress)


def _by_default(k: int, origin: Source | Neighborhoods) -> Array:
    return row_dimensions(origin, k).values


def _by_method(
    k: int, measure: Callable[[Neighborhoods], Array], origin: Source | Neighborhoods
) -> Array:
    return measure(all_rows(origin, k))
