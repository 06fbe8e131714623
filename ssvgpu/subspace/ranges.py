"""Range search by sorted columns, and DBSCAN (Ester et al. 1996) on many sets of rows at once."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.backends.ranges import Windows
from ssvgpu.subspace.base import partition
from ssvgpu.subspace.table import Table


class Job(NamedTuple):
    """Rising rows to search among, on the host, and the attributes in which to measure."""

    rows: Array
    attributes: Array
    along: int
    across: int
    """Two of those attributes, or the only one twice, in which the rows lie far apart."""


class Ranges:
    """Each column in order, and the span of it that lies within a radius of each row."""

    def __init__(self, table: Table, radius: float) -> None:
        self.table, self.radius, xp = table, radius, table.backend.xp
        self.order = xp.argsort(table.columns, axis=1)
        self._sorted = xp.take_along_axis(table.columns, self.order, axis=1)
        places = xp.arange(table.n_rows, dtype=np.int32)
        self.ranks = self._by_row(places)
        # A row is within the radius of those that are within the radius of it.
        stops = table.backend.in_pieces(self._stops, table.n_attributes, 32 * table.n_rows)
        starts = xp.stack([xp.searchsorted(ends, places, side="right") for ends in stops])
        self.starts, self.stops = self._by_row(starts), self._by_row(stops)

    def _by_row(self, values: Array) -> Array:
        xp = self.table.backend.xp
        out = xp.empty(self.order.shape, np.int32)
        out[xp.arange(len(out))[:, None], self.order] = values
        return out

    def _stops(self, part: slice) -> Array:
        """By bisection on the differences themselves, since ``x + radius`` is rounded otherwise."""
        xp, values, n = self.table.backend.xp, self._sorted[part], self.table.n_rows
        firsts = xp.arange(0, values.size, n)[:, None]
        last = firsts + xp.arange(n)
        for bit in reversed(range(n.bit_length())):
            further = xp.minimum(last + 2**bit, firsts + n - 1)
            last = xp.where(values.take(further) - values <= self.radius, further, last)
        return (last - firsts + 1).astype(np.int32)

    @cached_property
    def _strips(self) -> Array:
        """Each row's strip in each column, from 1 on. Near rows are at most one strip apart."""
        xp = self.table.backend.xp
        offsets = self._sorted - self._sorted[:, :1]
        width = xp.maximum(self.radius * (1 + 1e-6), offsets[:, -1:] * 1e-9)  # far above rounding
        steps = xp.diff(xp.floor(offsets / width), axis=1, prepend=-1).clip(max=2)
        return self._by_row(xp.cumsum(steps, axis=1))

    def windows(self, jobs: Sequence[Job]) -> tuple[Windows, Array]:
        """The jobs' rows as one set of points, and the position there of each row in turn.

        Points come by job, then by strip across, then in order along. So the neighbours of each
        lie in three spans: in its own strip, and in those on either side.
        """
        xp, n = self.table.backend.xp, self.table.n_rows
        rows = xp.asarray(np.concatenate([job.rows for job in jobs]))
        owners = xp.repeat(xp.arange(len(jobs)), xp.asarray([len(job.rows) for job in jobs]))
        along, across = xp.asarray([(job.along * n, job.across * n) for job in jobs]).T
        along, strips = along[owners] + rows, self._strips.take(across[owners] + rows)
        strips = (owners * (2 * n + 2) + strips) * n
        order = xp.argsort(keys := strips + self.ranks.take(along))
        keys, along, places = keys[order], along[order], xp.empty_like(order)
        strips, places[order] = strips[order] + xp.asarray([[0], [-n], [n]]), xp.arange(len(order))
        starts, stops = (
            xp.searchsorted(keys, strips + ends.take(along)) for ends in (self.starts, self.stops)
        )
        columns = xp.asarray(np.array([job.attributes * n for job in jobs]).T.copy())
        points = self.table.columns.take(columns.take(owners, axis=1) + rows[order])
        return Windows(points, starts, stops, self.radius), places

    def dbscan(self, jobs: Sequence[Job], min_samples: int) -> list[list[Array]]:
        """Each job's clusters, as rising rows on the host. The jobs have as many attributes."""
        backend, sizes = self.table.backend, np.array([len(job.rows) for job in jobs])
        seams = np.append(0, sizes.cumsum())

        def piece(part: slice) -> Array:
            windows, places = self.windows(jobs[part])
            if len(windows.points) == 1:  # then the spans hold nothing but neighbours
                is_core = (windows.stops - windows.starts).sum(axis=0) >= min_samples
            else:
                is_core = backend.are_dense(windows, min_samples)
            cores = places[is_core[places]]
            labels = backend.expand(windows, cores)[places]
            return backend.xp.where(labels < 0, -1, labels + int(seams[part.start]))

        size = 8 * int(sizes.max()) * len(jobs[0].attributes)
        labels = backend.to_host(backend.in_pieces(piece, len(jobs), size))
        rows, found = np.concatenate([job.rows for job in jobs]), [list[Array]() for _ in jobs]
        clusters = partition(labels)
        owners = np.searchsorted(seams, [members[0] for members in clusters], "right") - 1
        for owner, members in zip(owners.tolist(), clusters, strict=True):
            found[owner].append(rows[members])
        return found


def job_in(table: Table, rows: Array, attributes: Array) -> Job:
    """The job that searches along and across the widest of its attributes."""
    widest = attributes[np.argsort(-table.widths[attributes])[:2]]
    return Job(rows, attributes, widest[0], widest[-1])
