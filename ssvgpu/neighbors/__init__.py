"""Exact nearest neighbours, from any search engine."""

from collections.abc import Callable

from ssvgpu.backends import Array, choose_backend
from ssvgpu.backends.base import Result
from ssvgpu.neighbors.engines import choose_engine
from ssvgpu.neighbors.neighborhoods import Neighborhoods
from ssvgpu.neighbors.request import Request
from ssvgpu.neighbors.search import Search
from ssvgpu.parameters import check_choice
from ssvgpu.points import METRICS, Points

__all__ = ["Neighborhoods", "Request", "Search", "choose_engine", "with_search"]


def with_search(
    data: Array, work: Callable[[Search], Result], metric: str, backend: str, knn: str
) -> Result:
    """Check a matrix from `as_matrix`, and do some work with a search over it, on its back end."""
    check_choice("metric", metric, METRICS)
    place = choose_backend(backend, data)
    return place.run(
        lambda: work(Search(Points.check(data, place, metric), choose_engine(knn, place)))
    )
