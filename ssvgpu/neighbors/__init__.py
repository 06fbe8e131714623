"""Exact nearest neighbours, from any search engine or from precomputed distances."""

from collections.abc import Callable
from typing import Any

from scipy import sparse

from ssvgpu.backends import Array
from ssvgpu.backends.base import Result
from ssvgpu.io import as_data
from ssvgpu.neighbors.engines import choose_engine
from ssvgpu.neighbors.neighborhoods import Neighborhoods
from ssvgpu.neighbors.request import Request
from ssvgpu.neighbors.search import Search
from ssvgpu.neighbors.source import Lookup, Source
from ssvgpu.neighbors.survey import Survey
from ssvgpu.parameters import check_choice
from ssvgpu.points import DistanceMatrix, Points
from ssvgpu.progress import showing
from ssvgpu.storage import backend_for

__all__ = [
    "Lookup",
    "Neighborhoods",
    "Request",
    "Search",
    "Source",
    "Survey",
    "all_rows",
    "as_input",
    "choose_engine",
    "n_columns",
    "with_source",
]


def as_input(X: Any, metric: str) -> Array | Neighborhoods:
    """What a user has passed, as a matrix or as neighbourhoods."""
    check_choice("metric", metric, ("euclidean", "cosine", "precomputed"))
    if metric == "precomputed" and sparse.issparse(X):
        return Neighborhoods.from_distances(X)
    if not isinstance(X, Neighborhoods):
        return as_data(X)
    if metric == "cosine" and X.points.metric == "euclidean":
        raise ValueError("These neighbours are Euclidean. Pass metric='cosine' to find_neighbors.")
    return X


def n_columns(data: Array | Neighborhoods) -> int:
    """The width of a result of `as_input`."""
    return data.points.n_columns if isinstance(data, Neighborhoods) else int(data.shape[1])


def all_rows(origin: Source | Neighborhoods, k: int) -> Neighborhoods:
    """Every distinct row in order, with k neighbours or as many as there are other rows."""
    k = min(k, len(origin.points) - 1)
    if isinstance(origin, Source):
        return origin.neighborhoods(origin.points.distinct, k)
    if len(origin) < len(origin.points) or origin.k < k:
        raise ValueError(
            f"This needs {k} neighbours of all {len(origin.points):,} rows; got {origin}."
        )
    return origin.nearest(k)


def with_source(
    data: Array | Neighborhoods,
    work: Callable[[Source | Neighborhoods], Result],
    metric: str,
    backend: str,
    knn: str,
    progress: bool | str,
) -> Result:
    """Check the result of `as_input`, and do some work with its neighbours, on its back end."""
    place = data.backend if isinstance(data, Neighborhoods) else backend_for(backend, data)

    def source() -> Source | Neighborhoods:
        if isinstance(data, Neighborhoods):
            return data
        if metric == "precomputed":
            return Lookup(DistanceMatrix.check(data, place))
        engine = choose_engine(knn, place, data.shape[1])
        return Search(Points.check(data, place, metric), engine)

    with showing(progress):
        return place.run(lambda: work(source()))
