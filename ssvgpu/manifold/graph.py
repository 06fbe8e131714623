"""The neighbour graph. Its edges are chosen on the back end, and only they come to the host."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components

from ssvgpu.backends import Array
from ssvgpu.neighbors import Neighborhoods

NEAREST = 10  # neighbours that a row is linked to by default
_ALWAYS = 2  # of them, that it keeps however far they are
# An edge this many times its far end's radius is a leap, to another layer or from an outlier.
_LEAP = 1.4
# A neighbour lies ahead if the nearer ones lie behind, by this cosine on average.
_AHEAD = -0.5
_SHORTEST = 1e-150  # in units of the longest edge, so that none is zero, even when squared


def reach(n_rows: int) -> int:
    """How many neighbours it takes to see across the gaps in a randomly sampled curve.

    A gap hides a row's k nearest on both sides with a chance of less than 2^-k / 16.
    """
    return max(math.ceil(math.log2(n_rows)) + 9, NEAREST)


def are_linked(distances: Array, radii: Array) -> Array:
    """Which of some rows' nearest neighbours they are linked to, given those neighbours' radii."""
    linked = distances <= _LEAP * radii
    linked[:, :_ALWAYS] = True
    return linked


@dataclass(frozen=True)
class Graph:
    """Undirected edges between the distinct rows, by their positions."""

    edges: csr_array
    unit: float
    """The length, as the points measure it, of an edge of length 1."""

    @classmethod
    def plain(cls, found: Neighborhoods) -> Self:
        """The graph that links each row to all of its neighbours."""
        return cls._of(found, found.backend.xp.ones((len(found), found.k), bool))

    @classmethod
    def careful(cls, found: Neighborhoods) -> Self:
        """The graph of the `NEAREST`, without leaps but with the steps that lead straight ahead."""
        near, linked = found.nearest(NEAREST), found.map(_lie_ahead)
        radii = near.distances[:, -1][found.points.positions(near.index[:, 1:])]
        linked[:, : near.k] |= are_linked(near.distances[:, 1:], radii)
        return cls._of(found, linked)

    @classmethod
    def _of(cls, found: Neighborhoods, linked: Array) -> Self:
        host, n = found.backend.to_host, len(found)
        starts = np.repeat(np.arange(n), host(linked.sum(axis=1)))
        ends = host(found.points.positions(found.index[:, 1:][linked]))
        lengths = host(found.distances[:, 1:][linked])
        return cls(csr_array((n, n)), float(lengths.max())).with_edges(starts, ends, lengths)

    def __len__(self) -> int:
        return int(self.edges.shape[0])

    def with_edges(self, starts: Array, ends: Array, lengths: Array) -> Self:
        """The graph with more edges, none given twice in one direction."""
        unit = max(self.unit, float(lengths.max()))
        new = csr_array(((lengths / unit).clip(min=_SHORTEST), (starts, ends)), self.edges.shape)
        old = self.edges * (self.unit / unit)
        old.data = old.data.clip(min=_SHORTEST)
        return replace(self, edges=old.maximum(new).maximum(new.T).tocsr(), unit=unit)

    def without(self, is_dropped: Array) -> Self:
        """The graph without the edges of some nodes."""
        kept = diags_array(1.0 - is_dropped)
        return replace(self, edges=(kept @ self.edges @ kept).tocsr())

    @cached_property
    def labels(self) -> Array:
        """The number of each node's component."""
        return connected_components(self.edges, connection="strong")[1]

    def components(self, least: int) -> Iterator[tuple[Array, csr_array]]:
        """The nodes and the edges of each component that has at least so many nodes."""
        order, seams = np.argsort(self.labels, kind="stable"), np.bincount(self.labels).cumsum()
        edges = self.edges[order][:, order] if len(seams) > 1 else self.edges
        for start, stop in pairwise([0, *seams]):
            if stop - start >= least:
                yield order[start:stop], edges[start:stop, start:stop]


def _lie_ahead(found: Neighborhoods) -> Array:
    """Whether each neighbour lies on the side away from the nearer ones.

    Noise adds about as much to every squared distance, and the nearest one says how much.
    """
    xp, squared = found.backend.xp, found.squared_distances(np.float32)
    own, floor = squared[:, 0, 1:], squared[:, 0, 1:2]
    lengths = xp.sqrt((own - floor).clip(min=0))
    nearer = xp.tril(xp.ones((found.k, found.k), np.float32), -1)
    apart = xp.einsum("nij,ij->ni", squared[:, 1:, 1:], nearer)
    products = (own * nearer.sum(axis=1) + (own - floor) @ nearer.T - apart) / 2
    return products < _AHEAD * lengths * (lengths @ nearer.T)
