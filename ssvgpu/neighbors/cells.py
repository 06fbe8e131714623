"""Searching groups of nearby queries, each from an origin of its own and among the rows near it.

The rounding error of ``|x|^2 + |y|^2 - 2 x.y`` grows with the square of the distance from the
origin, so an origin in each group removes most of it. And once some k neighbours of a query are
known, its true ones lie no farther off, so each group can leave out most of the rows.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from ssvgpu.backends import Array, Block, Candidates, Rows
from ssvgpu.backends.base import Precision
from ssvgpu.backends.ranking import TIE
from ssvgpu.neighbors.frame import Frame
from ssvgpu.storage import Store

_N_CELLS = 64
# In high dimensions nearly every row is near every cell. Gathering a row for more cells than this
# would take longer than a search of all rows from one origin.
_MAX_CELLS_PER_ROW = 8


@dataclass(frozen=True)
class Cells:
    """Queries in groups, with a ball around each group that holds all its members' neighbours."""

    bulk: Frame
    """The frame in which rows are tested against the balls."""
    centres: Block
    limits: Array
    """The `Frame.ceiling` of each ball's radius, with shape (cells, 1)."""
    frames: list[Frame]
    """Each cell's own. They differ only in their origins."""
    order: Array
    """The queries' positions, sorted by cell."""
    members: list[slice]
    """Each cell's part of that order."""

    @classmethod
    def around(
        cls, store: Store, bulk: Frame, queries: Array, reaches: Array, dtype: Precision
    ) -> Self:
        """Group some rows, whose neighbours are known to lie within ``reaches`` of them."""
        backend, xp, (rows, index) = store.backend, store.backend.xp, store.fetch(queries)
        centres = index[:: -(-len(index) // _N_CELLS)]
        apart = backend.distances(rows, xp.tile(centres, (len(index), 1)), rows, index)
        cell = apart.argmin(axis=1)
        is_member = cell[:, None] == xp.arange(len(centres))
        radii = xp.where(is_member, apart + reaches[:, None], 0).max(axis=0) * TIE**2
        origins, located = rows[centres], bulk.block(rows, centres)
        frame = Frame.around(backend, origins[:1], float(xp.median(reaches)), dtype)
        frames = [replace(frame, origin=origins[i : i + 1]) for i in range(len(centres))]
        members = _slices(backend.to_host(is_member.sum(axis=0)))
        limits = bulk.ceiling(located, radii[:, None])
        return cls(bulk, located, limits, frames, xp.argsort(cell), members)

    def save_work(self, store: Store, sample: Array) -> bool:
        """Whether some sampled rows lie in few enough of the balls."""
        is_inside = self._holds(self.bulk.block(*store.fetch(sample)))
        return int(is_inside.sum()) <= _MAX_CELLS_PER_ROW * len(sample)

    def locate(self, rows: Rows, index: Array) -> Block:
        """The queries, which come in `order`, each in its own cell's frame."""
        cells = zip(self.frames, self.members, strict=True)
        parts = [frame.locate(rows, index[members]) for frame, members in cells]
        return Block(self.bulk.backend, self.bulk.backend.join(parts))

    def nearest(
        self, rows: Rows, picks: Array | None, first: int, queries: Block, best: Candidates
    ) -> None:
        """As `Backend.nearest`, for some rows or all, and the queries from `locate`."""
        backend, xp = self.bulk.backend, self.bulk.backend.xp
        is_inside = self._holds(self.bulk.block(rows, picks))
        positions = xp.flatnonzero(is_inside) % is_inside.shape[1]  # a cell after the other
        if not len(positions):
            return
        index = positions if picks is None else picks[positions]
        found = Candidates.none_yet(xp, queries.data, best.squared.shape[1])
        inside = _slices(backend.to_host(is_inside.sum(axis=1)))
        for frame, members, own in zip(self.frames, self.members, inside, strict=True):
            if own.start < own.stop and members.start < members.stop:
                block = frame.block(rows, index[own])
                backend.nearest(block, own.start, queries[members], found.part(members))
        backend.merge(best, Candidates(found.squared, positions[found.positions]), first)

    def _holds(self, block: Block) -> Array:
        """Whether each ball may hold each row, with shape (cells, rows)."""
        backend, centres = self.bulk.backend, self.centres

        def test(part: slice) -> Array:
            rows = block.data[part]
            norms = backend.squared_norms(rows) + centres.squared_norms[:, None]
            return (norms - 2 * backend.products(centres.data, rows) <= self.limits).T

        row_bytes = 4 * max(block.data.shape[1], 4 * len(centres))
        return backend.in_pieces(test, len(block), row_bytes).T


def _slices(sizes: Array) -> list[slice]:
    return [slice(*ends) for ends in pairwise([0, *np.cumsum(sizes).tolist()])]
