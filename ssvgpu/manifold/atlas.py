"""`Atlas`: one search of all rows, which rings, dimensions and embeddings share."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

from ssvgpu.backends.base import Array, Result
from ssvgpu.manifold.copies import among, without_near_copies
from ssvgpu.manifold.graph import Graph, reach
from ssvgpu.neighbors import (
    Lookup,
    Neighborhoods,
    Search,
    Source,
    all_rows,
    as_input,
    choose_engine,
    with_source,
)
from ssvgpu.points import DistanceMatrix, Points


class Atlas:
    """The neighbours of every distinct row, which are searched when they are first needed."""

    def __init__(self, origin: Source | Neighborhoods, knn: str) -> None:
        self.source = origin if isinstance(origin, Source) else _source_of(origin, knn)
        is_whole = isinstance(origin, Neighborhoods) and len(origin) == len(origin.points)
        self._found = cast(Neighborhoods, origin) if is_whole else None

    def nearest(self, k: int) -> Neighborhoods:
        """With k neighbours, or as many as there are other rows."""
        k = min(k, len(self.source.points) - 1)
        if self._found is None or self._found.k < k:
            self._found = all_rows(self.source, k)
        return self._found.nearest(k)

    @cached_property
    def pool(self) -> Array:
        """The rows that can be neighbours in `graph`: all, or one of each set of near copies."""
        return without_near_copies(self.source, self.nearest(reach(len(self.source.points))))

    @cached_property
    def neighborhoods(self) -> Neighborhoods:
        """Each row's neighbours in the `pool`, as many as `graph` takes."""
        points = self.source.points
        if len(self.pool) < len(points):
            return among(self.source, points.distinct, self.pool)
        return self.nearest(reach(len(points)))

    @cached_property
    def graph(self) -> Graph:
        """The default graph."""
        return Graph.careful(self.neighborhoods)

    @cached_property
    def steps(self) -> Array:
        """The nodes of the `neighborhoods`, on the host."""
        points = self.source.points
        return points.backend.to_host(points.positions(self.neighborhoods.index))


def _source_of(found: Neighborhoods, knn: str) -> Source:
    points = found.points
    if isinstance(points, Points):
        return Search(points, choose_engine(knn, points.backend, points.n_columns))
    if isinstance(points, DistanceMatrix):
        return Lookup(points)
    raise ValueError(
        "This needs the distances among each row's neighbours, which a neighbour graph lacks. "
        "Pass the points, or a full distance matrix."
    )


def with_atlas(
    X: Any,
    work: Callable[[Atlas], Result],
    metric: str,
    backend: str,
    knn: str,
    progress: bool | str,
) -> Result:
    """Check X, and do some work with its atlas, on its back end."""
    data = as_input(X, metric)
    return with_source(
        data, lambda origin: work(Atlas(origin, knn)), metric, backend, knn, progress
    )
