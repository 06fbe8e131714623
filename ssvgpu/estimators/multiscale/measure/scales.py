"""Finding neighbourhoods from the finest scale to nearly the whole of the data, in one pass."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.neighbors import Neighborhoods, Request, Search
from ssvgpu.points import Points

K, WIDE_K = 32, 128
# Precision and cost both grow with test points times neighbours, so fewer take the wider size.
_WIDE_QUERIES, _COARSE_QUERIES = 256, 128
# So many test points put the standard error of a scale's dimension near 1.5%. Up to 16,384 rows,
# more of them cost little.
_QUERIES, _CHEAP_PAIRS = 1024, 2**24
_COARSE_SHARE, _LEAST_COARSE = 8, 256
SHAPE_QUERIES = 256
"""The most neighbourhoods of one size whose rows are read, to measure their shape."""


def search_all_rows(
    search: Search, subsample: Array, n_queries: int | None, rng: np.random.Generator
) -> tuple[Neighborhoods | None, Neighborhoods]:
    """`K` neighbours of the test points, and `WIDE_K` of the first few of them.

    The former are None if the subsample is all the rows, since its own search then finds them.
    """
    points, n = search.points, len(search.points)
    size = min(n_queries or max(_QUERIES, _CHEAP_PAIRS // n), n)
    n_wide, wide_k = min(max(size // 4, 64), _WIDE_QUERIES, size), min(WIDE_K, n - 1)
    if len(subsample) == n:
        return None, search.neighborhoods(subsample[:n_wide], wide_k)
    queries = points.distinct[points.backend.xp.asarray(rng.choice(n, size, replace=False))]
    parts = [(queries[:n_wide], wide_k), (queries[n_wide:], K)]
    found = search.serve([Request(some, k, points.distinct) for some, k in parts if len(some)])
    return Neighborhoods.join([part.nearest(K) for part in found]), found[0]


@dataclass(frozen=True)
class Scales:
    """Neighbourhoods in all the rows, in a subsample, and in an eighth of that."""

    points: Points
    """The data, with all the rows that are still to be read at hand."""
    fine: Neighborhoods
    wide: Neighborhoods
    subsample: Neighborhoods
    coarse: Neighborhoods
    n_coarse: int
    """The number of rows that the coarse neighbours are taken from."""
    graph: tuple[Array, Array]
    """Each subsampled row's neighbours, by position, and their distances, as a batch of one."""

    @classmethod
    def complete(
        cls,
        search: Search,
        fine: Neighborhoods | None,
        wide: Neighborhoods,
        sample: Array,
        n: int,
        n_queries: int | None,
    ) -> Self:
        """Add to `search_all_rows` the neighbourhoods among the first n rows of a random sample."""
        shapes = [found.index[:SHAPE_QUERIES].reshape(-1) for found in (fine, wide) if found]
        points = search.points.holding(sample, *shapes)
        own = Search(points.subset(sample[:n]), search.engine)
        rows, n_coarse = own.points.distinct, max(n // _COARSE_SHARE, min(n, _LEAST_COARSE))
        queries = rows[-min(_COARSE_QUERIES, len(wide)) :]
        within = Request(rows, min(K, n - 1), rows)
        graph, coarse = own.serve(
            [within, Request(queries, min(WIDE_K, n_coarse - 1), rows[:n_coarse])]
        )
        subsample = Neighborhoods(points, sample[graph.index], graph.distances)
        return cls(
            points,
            replace(fine, points=points) if fine else subsample[:n_queries],
            replace(wide, points=points),
            subsample,
            Neighborhoods(points, sample[coarse.index], coarse.distances),
            n_coarse,
            (graph.index[None, :, 1:], graph.distances[None, :, 1:]),
        )


def thinned(found: Neighborhoods, k: int) -> Neighborhoods:
    """At most k neighbours, at even steps through those found: a coarser scale at less cost."""
    step = max(found.k // k, 1)
    return replace(
        found, index=found.index[:, ::step], distances=found.distances[:, ::step]
    ).nearest(k)
