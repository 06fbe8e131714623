"""Near copies, which would take up each other's edges and so leave the graph full of holes."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ssvgpu.backends import Array
from ssvgpu.manifold.graph import reach
from ssvgpu.neighbors import Neighborhoods, Request, Source
from ssvgpu.points import MIN_POINTS

_JUMP = 8  # in distance, from a row's copies to any other row
_MANY_CLUMPS = 24
_FEW = 0.85  # the share of the rows that is left: chance leaves 0.92 of a curve, and more of others


def among(source: Source, queries: Array, pool: Array) -> Neighborhoods:
    """As many neighbours as a graph on the pool takes."""
    return source.serve([Request(queries, min(reach(len(pool)), len(pool) - 1), pool)])[0]


def without_near_copies(source: Source, found: Neighborhoods) -> Array:
    """The first row of each set of near copies, or all rows if few have any."""
    while True:
        pool = found.index[:, 0]
        for find_firsts in (_before_a_jump, _of_clumps):
            if MIN_POINTS <= len(firsts := find_firsts(source, found)) <= _FEW * len(pool):
                found = among(source, firsts, firsts)
                break
        else:
            return pool.copy()


def _before_a_jump(source: Source, found: Neighborhoods) -> Array:
    xp, index, distances = found.backend.xp, found.index, found.distances
    jumps = distances[:, 2:] > _JUMP * distances[:, 1:-1]
    is_copy = xp.cumsum(jumps[:, ::-1], axis=1)[:, ::-1] > 0
    return index[:, 0][~(is_copy & (index[:, 1:-1] < index[:, :1])).any(axis=1)]


def _of_clumps(source: Source, found: Neighborhoods) -> Array:
    """Sets of more copies than there are neighbours are components of their own.

    One with a shape of its own, such as a small circle, is many neighbourhoods wide. The wider a
    component is in those, the further apart from the others it must lie to pass for copies.
    """
    xp, host, pool = found.backend.xp, found.backend.to_host, found.index[:, 0]
    ends = host(xp.searchsorted(xp.ascontiguousarray(pool), found.index))
    links = csr_array(
        (np.ones(ends.size, bool), ends.ravel(), np.arange(0, ends.size + 1, found.k + 1))
    )
    count, labels = connected_components(links, directed=False)
    if count < _MANY_CLUMPS:
        return pool
    is_first = np.zeros(len(pool), bool)
    is_first[np.unique(labels, return_index=True)[1]] = True
    firsts, rest = pool[xp.asarray(is_first)], pool[xp.asarray(~is_first)]
    own, other = host(source.serve([Request(rest, 2, firsts)])[0].distances[:, 1:]).T
    width = np.median(own / host(found.distances[:, -1])[~is_first])
    return firsts if np.mean(other > _JUMP * own * max(width / 1.2, 1) ** 8) > _FEW else pool
