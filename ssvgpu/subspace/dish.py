"""DiSH."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClusterMixin

from ssvgpu.backends import Array
from ssvgpu.progress import each
from ssvgpu.subspace import bitsets
from ssvgpu.subspace.base import DensityClustering, Found
from ssvgpu.subspace.hierarchy import Group, edges_among, extract, without_small
from ssvgpu.subspace.ordering import order_rows
from ssvgpu.subspace.ranges import Ranges
from ssvgpu.subspace.table import Table


class DiSH(ClusterMixin, DensityClustering):  # type: ignore[misc]
    """Clusters with attributes of their own, and which lie within which (Achtert et al. 2007).

    ``hierarchy_`` lists pairs ``(parent, child)`` of positions in ``clusters_``. The parent has
    fewer attributes, and -1 is the noise at the root. The values that it took are ``eps_`` and
    ``min_samples_``. Its time grows with the square of the rows.

    Parameters
    ----------
    eps : float or None, default=None
        The radius along each single attribute. None takes one at which half the rows, if they are
        uniform in a column of the median width, just fail to agree in it.
    min_samples : int or None, default=None
        The paper's mu: the rows that must agree in a row's attributes, and the least size of a
        cluster. None takes 5% of the rows, and at least 5.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> X, labels, attributes = datasets.planted_clusters(2000, dimensions=[3, 4, 5])
    >>> dish = DiSH().fit(X)
    >>> sorted(cluster.attributes for cluster in dish.clusters_) == sorted(attributes)
    True
    >>> dish.hierarchy_
    [(-1, 0), (-1, 1), (-1, 2)]
    """

    _dense_share: ClassVar[float] = 0.05

    def _radius(self, table: Table, min_samples: int) -> float:
        return 0.9 * float(np.median(table.widths)) * min_samples / table.n_rows

    def _find(self, table: Table) -> Iterator[Found]:
        eps, min_samples = self._density(table)
        prefers = _preferences(Ranges(table, eps), min_samples)
        points, groups = table.backend.to_host(table.columns).T.copy(), list[Group]()
        if prefers.any():
            ordering = order_rows(points, prefers, 2 * eps, min_samples)
            groups = without_small(
                extract(points, prefers, ordering, 2 * eps), min_samples, 2 * eps
            )
        groups.sort(key=lambda group: (group.prefers.sum(), group.rows[0]))
        self.hierarchy_ = edges_among(groups, 2 * eps)
        return (Found(np.flatnonzero(group.prefers), group.rows) for group in groups)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"hierarchy": list(map(list, self.hierarchy_))}


def _preferences(ranges: Ranges, min_samples: int) -> Array:
    """Each row's attributes, added greedily while enough rows are near it in all of them.

    Those rows lie in the span of its first attribute, so only that span is searched.
    """
    backend, xp, (d, n) = ranges.table.backend, ranges.table.backend.xp, ranges.order.shape
    counts, prefers = ranges.stops - ranges.starts, np.zeros((n, d), bool)
    firsts = xp.where(counts.max(axis=0) >= min_samples, counts.argmax(axis=0), -1)

    def from_first(a: int) -> None:
        rows = ranges.order[a][firsts[ranges.order[a]] == a]
        if not len(rows):
            return
        width = -(-int(counts[a][rows].max()) // 64) * 64
        beyond = xp.full((d, width), -1, np.int32)
        ranks = xp.concatenate([ranges.ranks.take(ranges.order[a], axis=1), beyond], axis=1)

        def piece(part: slice) -> Array:
            lows, sizes = (x[:, rows[part], None] for x in (ranges.starts, counts))
            offsets = ranks.take(lows[a] + xp.arange(width), axis=1)
            offsets -= lows
            near = bitsets.pack(xp, offsets.view(np.uint32) < sizes.view(np.uint32))
            return _greedy(xp, near.transpose(1, 0, 2), a, min_samples)

        taken = backend.in_pieces(piece, len(rows), 4 * d * width)
        prefers[backend.to_host(rows)] = backend.to_host(taken)

    each(from_first, range(d))
    return prefers


def _greedy(xp: ModuleType, near: Array, first: int, min_samples: int) -> Array:
    """From the sets of rows near each row in each attribute."""
    taken = xp.zeros(near.shape[:2], bool)
    rows = xp.arange(len(near))
    best = xp.full(len(near), first)
    while len(rows):
        taken[rows, best] = True
        near &= near[xp.arange(len(rows)), best][:, None]
        counts = xp.where(taken[rows], 0, bitsets.count(xp, near))
        goes_on = counts.max(axis=1) >= min_samples
        rows, near, best = rows[goes_on], near[goes_on], counts.argmax(axis=1)[goes_on]
    return taken
