"""SUBCLU."""

from collections.abc import Iterator

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.subspace import bitsets
from ssvgpu.subspace.base import DensityClustering, Found
from ssvgpu.subspace.lattice import Lattice, Level
from ssvgpu.subspace.ranges import Job, Ranges, job_in
from ssvgpu.subspace.table import Table

_ROWS_AT_ONCE, _FEWEST_AT_ONCE = 2**21, 16


class SUBCLU(DensityClustering):
    """DBSCAN's clusters in every subspace (Kailing, Kriegel and Kröger 2004).

    They overlap, and come in order of their attributes' number. The values that it took are
    ``eps_`` and ``min_samples_``.

    Parameters
    ----------
    eps : float or None, default=None
        The radius of a neighbourhood. None takes that at which two uniform columns of the median
        width hold a sixth of ``min_samples``.
    min_samples : int or None, default=None
        The rows, itself included, that a core row has in its neighbourhood. None takes 2.5% of
        the rows, and at least 5.
    max_candidates : int, default=30,000
        The most subspaces that all levels together may join. Beyond it the search is refused.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> X, labels, attributes = datasets.planted_clusters(2000, dimensions=[4], outliers=0.8)
    >>> cluster = SUBCLU().fit(X).clusters_[-1]
    >>> [cluster.attributes] == attributes, len(cluster)
    (True, 400)
    """

    max_candidates: int = 30_000

    def _radius(self, table: Table, min_samples: int) -> float:
        return float(np.median(table.widths) * np.sqrt(min_samples / table.n_rows / (6 * np.pi)))

    def _find(self, table: Table) -> Iterator[Found]:
        eps, min_samples = self._density(table)
        lattice = Lattice(table.n_attributes, self.max_candidates, "Lower eps, raise min_samples")
        ranges, every = Ranges(table, eps), np.arange(table.n_rows)
        lattice.probe(
            lambda some: bool(ranges.dbscan([job_in(table, every, some)], min_samples)[0])
        )
        level = lattice.first()
        # The clusters of each subspace in the level below, and in this one so far.
        below, here = [[every]], list[list[Array]]()
        sizes = np.array([table.n_rows])

        def has_cluster(some: Level) -> Array:
            jobs, owners = [], []
            for i, missing in enumerate(sizes[some.subsets].argmin(axis=1).tolist()):
                attributes = some.items[i]
                for rows in below[some.subsets[i, missing]]:
                    jobs.append(Job(rows, attributes, attributes[missing], attributes[missing - 1]))
                    owners.append(i)
            found: list[list[Array]] = [[] for _ in range(len(some))]
            for owner, clusters in zip(owners, ranges.dbscan(jobs, min_samples), strict=True):
                found[owner] += clusters
            here.extend(filter(None, found))
            return np.array(list(map(bool, found)))

        while len(level):
            level = level[
                lattice.sift(level, has_cluster, max(_ROWS_AT_ONCE // sizes.max(), _FEWEST_AT_ONCE))
            ]
            for attributes, clusters in zip(level.items, here, strict=True):
                yield from (Found(attributes, bitsets.compact(rows)) for rows in clusters)
            below, here = here, []
            level, sizes = lattice.above(level), np.array([sum(map(len, rows)) for rows in below])
