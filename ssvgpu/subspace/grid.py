"""The grid of CLIQUE and ENCLUS, and the clusters of its dense units.

A unit is a row of items, one for each of its attributes: ``attribute * xi + interval``.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ssvgpu.backends import Array
from ssvgpu.parameters import check_integer, check_real
from ssvgpu.subspace import bitsets
from ssvgpu.subspace.base import Found
from ssvgpu.subspace.boxes import cover
from ssvgpu.subspace.cluster import Cluster
from ssvgpu.subspace.table import Table

_MOST_INTERVALS = 1000


@dataclass(frozen=True, repr=False, eq=False)
class GridCluster(Cluster):
    """A `Cluster` of CLIQUE or ENCLUS.

    Attributes
    ----------
    boxes : ndarray of shape (n_boxes, n_attributes, 2)
        Its description: the lower and upper ends, in the data's units, of boxes that together
        hold just its rows. An upper end is open, unless it is the column's maximum.
    """

    _units: NDArray[np.int64]
    _size: int
    _edges: NDArray[np.float64]
    """Those of the whole grid, by attribute. ``_members`` is shared too: each item's rows."""

    def _unpack(self) -> NDArray[np.int64]:
        units = (np.bitwise_and.reduce(self._members[unit]) for unit in self._units)
        return bitsets.members(reduce(np.bitwise_or, units))

    def __len__(self) -> int:
        return self._size

    @cached_property
    def boxes(self) -> Array:
        attributes, intervals = np.divmod(self._units, self._edges.shape[1] - 1)
        return self._edges[attributes[0][:, None], cover(intervals)]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"boxes": self.boxes.tolist()}


class Grid:
    """Each attribute's range in equal intervals, and the share of rows that makes a unit dense."""

    def __init__(self, table: Table, xi: object, tau: object) -> None:
        self.backend, self.n_rows, xp = table.backend, table.n_rows, table.backend.xp
        self.xi = check_integer("xi", xi, 2, _MOST_INTERVALS)
        self._tau = check_real("tau", tau, 0, 1)
        low, high = (
            self.backend.to_host(end(axis=1))[:, None]
            for end in (table.columns.min, table.columns.max)
        )
        edges = low + (high - low) * np.arange(self.xi + 1) / self.xi
        # A value that was meant to lie on an edge may have been rounded to just below it.
        slack = table.precision * np.maximum(abs(low), abs(high))
        edges[:, 1:] -= np.minimum(slack, (high - low) / self.xi / 1000)
        edges[:, -1:] = high
        self._edges, self._table = edges * table.unit, table
        self._inner = xp.asarray(edges[:, 1:-1].copy())

    @cached_property
    def cells(self) -> Array:
        """Each row's interval in each attribute."""
        xp, pairs = self.backend.xp, zip(self._inner, self._table.columns, strict=True)
        return xp.stack([xp.searchsorted(*pair, side="right").astype(np.int16) for pair in pairs])

    @cached_property
    def _bits(self) -> Array:
        """Each item's rows: those from its lower edge on, but not from the next one on."""
        xp = self.backend.xp

        def of_attributes(part: slice) -> Array:
            past = bitsets.pack(xp, self._table.columns[part, None] >= self._inner[part, :, None])
            every = bitsets.pack(xp, xp.ones((len(past), 1, self.n_rows), bool))
            sets = xp.concatenate([every, past], axis=1)
            sets[:, :-1] &= ~past
            return sets.reshape(-1, sets.shape[2])

        return self.backend.in_pieces(of_attributes, len(self._inner), self.xi * self.n_rows)

    @property
    def batch(self) -> int:
        """How many units to take at a time."""
        return self.backend.batch_bytes // int(8 * self._bits.shape[1])

    @cached_property
    def _bits_on_host(self) -> Array:
        return self.backend.to_host(self._bits)

    def count(self, units: Array) -> Array:
        """The number of rows in each unit."""
        backend, xp, bits = self.backend, self.backend.xp, self._bits

        def piece(part: slice) -> Array:
            items = xp.asarray(units[part].T.copy())
            rows = bits[items[0]]
            for item in items[1:]:
                rows &= bits[item]
            return bitsets.count(xp, rows)

        return backend.to_host(backend.in_pieces(piece, len(units), 64 * bits.shape[1]))

    def is_dense(self, counts: Array) -> Array:
        """Whether units with so many rows are."""
        return counts / self.n_rows > self._tau

    def codes(self, subspaces: Array) -> Array:
        """For each subspace, a number for each row's cell."""
        xp, bound = self.backend.xp, 1
        dtype = np.int32 if self.xi ** subspaces.shape[1] < 2**31 else np.int64
        codes = xp.zeros((len(subspaces), self.n_rows), dtype)
        for attributes in xp.asarray(subspaces.T.copy()):
            if bound * self.xi >= 2**63:  # number the occupied cells afresh
                codes = xp.unique(codes, return_inverse=True)[1].reshape(codes.shape)
                bound = codes.size
            codes *= self.xi
            codes += self.cells[attributes]
            bound *= self.xi
        return codes

    def dense_units(self, attributes: Array) -> Array:
        """Those of one subspace, found without the lattice."""
        xp, codes = self.backend.xp, self.codes(attributes[None])[0]
        _, rows, counts = xp.unique(codes, return_index=True, return_counts=True)
        cells = self.cells[xp.asarray(attributes)[:, None], rows[self.is_dense(counts)]]
        return self.backend.to_host(cells).T + attributes * self.xi

    def clusters(self, units: Array, others: Array) -> Iterator[Found]:
        """The connected sets of dense units, which all have as many attributes.

        ``others`` has a number for each item of each unit, which stands for the unit's other items.
        """
        if not len(units):
            return
        # An attribute's last interval is not next to the following attribute's first.
        keys = others * (self._edges.size + 1) + units + units // self.xi
        order = np.argsort(keys, axis=None)
        touch = np.flatnonzero(np.diff(keys.ravel()[order]) == 1)
        ends = order[touch] // units.shape[1], order[touch + 1] // units.shape[1]
        graph = coo_array((np.ones(len(touch)), ends), (len(units),) * 2)
        n_clusters, labels = connected_components(graph, directed=False)

        order = np.argsort(labels, kind="stable")
        units, labels = units[order], labels[order]
        sizes = np.bincount(labels, self.count(units)).astype(np.int64).tolist()
        seams = np.searchsorted(labels, np.arange(n_clusters + 1)).tolist()
        subspaces = units[seams[:-1]] // self.xi
        for i in np.lexsort(subspaces.T[::-1]).tolist():
            own = units[seams[i] : seams[i + 1]]
            yield Found(subspaces[i], self._bits_on_host, (own, sizes[i], self._edges))
