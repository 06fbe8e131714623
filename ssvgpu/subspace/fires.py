"""FIRES."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ssvgpu.parameters import check_integer, check_positive
from ssvgpu.progress import each
from ssvgpu.subspace.base import DensityClustering, Found, in_table, partition
from ssvgpu.subspace.base_clusters import BaseClusters
from ssvgpu.subspace.ranges import Ranges, job_in
from ssvgpu.subspace.table import Table

_Group = list[list[int]]  # base clusters, by attribute
_FEW_BRANCHES = 3
_POST_SHARE = 0.35  # of the diagonal of the base clusters' box, which the derived radius is


class FIRES(DensityClustering):
    """Clusters of single attributes, merged where they share rows (Kriegel et al. 2005).

    It skips the lattice, so its clusters have all their attributes and there are few of them. They
    may overlap. The values that it took are ``eps_``, ``min_samples_`` and ``post_eps_``, which
    has a radius for each cluster.

    Parameters
    ----------
    eps : float or None, default=None
        DBSCAN's radius in single attributes. None takes that at which a uniform column of the
        median width holds half of ``min_samples``, or the step between rounded values.
    min_samples : int or None, default=None
        As in `SUBCLU`, but None takes at least 20, and more while the merges branch.
    k : int, default=2
        The number of most similar base clusters that each has.
    mu : int, default=1
        Two base clusters are candidates for a merge if they share so many of those.
    minclu : int, default=1
        One with so many candidates is a core.
    post_eps : float or None, default=None
        DBSCAN's radius in the merged attributes. None takes 0.35 of the diagonal of the base
        clusters' box.
    post_min_samples : int or None, default=None
        Its count. None takes ``min_samples``.
    exponent : float, default=2
        A merge scores the root of its common rows, times its number of attributes to this power.
    max_candidates : int, default=20,000
        The most merges to score, where attributes repeat. Beyond it the search is refused.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> X, labels, attributes = datasets.planted_clusters(2000, dimensions=[4, 5])
    >>> sorted(cluster.attributes for cluster in FIRES().fit(X).clusters_) == sorted(attributes)
    True
    """

    _fewest: ClassVar[int] = 20  # with fewer, chance makes base clusters

    k: int = 2
    mu: int = 1
    minclu: int = 1
    post_eps: float | None = None
    post_min_samples: int | None = None
    exponent: float = 2
    max_candidates: int = 20_000

    def _radius(self, table: Table, min_samples: int) -> float:
        """Values that were rounded to many levels must reach the next, or each is a cluster."""
        xp, width = table.backend.xp, float(np.median(table.widths))
        gaps = xp.diff(xp.sort(table.columns, axis=1), axis=1)
        level = float(xp.median(xp.where(gaps > 0, gaps, np.inf).min(axis=1)))
        return max(width * min_samples / table.n_rows / 4, 1.01 * level * (level < width / 10))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"post_eps": self.post_eps_.tolist()}

    def _find(self, table: Table) -> Iterator[Found]:
        eps, min_samples = self._density(table)
        check_integer("mu", self.mu, 1, check_integer("k", self.k, 1))
        check_integer("minclu", self.minclu, 1)
        check_integer("max_candidates", self.max_candidates, 1)
        check_positive("exponent", self.exponent)
        given = None if self.post_eps is None else in_table("post_eps", self.post_eps, table)
        if self.post_min_samples is not None:
            check_integer("post_min_samples", self.post_min_samples, 1)

        bases, groups = self._bases(table, eps, min_samples)
        least, found = self.post_min_samples or self.min_samples_, {}
        merges = (members for group in groups for members in product(*group))
        for members in map(list, dict.fromkeys(each(partial(self._prune, bases), merges))):
            rows, attributes = bases.union(members), bases.attributes[members]
            radius = given or _POST_SHARE * math.hypot(*map(bases.extent, members)) or eps
            job = job_in(own := table.select(attributes), rows, np.arange(len(members)))
            for cluster in Ranges(own, radius).dbscan([job], least)[0]:
                found[attributes.tobytes(), cluster.tobytes()] = Found(attributes, cluster), radius
        self.post_eps_ = np.array([radius for _, radius in found.values()]) * table.unit
        return (cluster for cluster, _ in found.values())

    def _bases(self, table: Table, eps: float, least: int) -> tuple[BaseClusters, list[_Group]]:
        """A derived count rises while the background breaks into so many that the merges branch."""
        ranges = Ranges(table, eps)
        while True:
            groups = self._groups(bases := BaseClusters(ranges, least))
            count = sum(math.prod(map(len, group)) for group in groups)
            if self.min_samples is not None or count <= _FEW_BRANCHES * len(groups):
                break
            self.min_samples_ = least = math.ceil(1.2 * least)
        if count > self.max_candidates:
            raise ValueError(
                f"The search would score {count:,} merges, and max_candidates is "
                f"{self.max_candidates:,}. Raise min_samples, mu or minclu, or max_candidates."
            )
        return bases, groups

    def _groups(self, bases: BaseClusters) -> list[_Group]:
        """Each connected group of cores with their candidates."""
        if not (n := len(bases.attributes)):
            return []
        best = bases.most_similar(self.k)
        is_similar = np.take_along_axis(bases.shared, best, axis=1) > 0
        lists = csr_array(
            (is_similar.ravel() * 1, best.ravel(), np.arange(n + 1) * best.shape[1]), (n, n)
        )
        are_candidates = ((lists @ lists.T).toarray() >= self.mu) & ~np.eye(n, dtype=bool)
        cores = np.flatnonzero(are_candidates.sum(axis=1) >= self.minclu)
        groups = []
        for own in partition(connected_components(are_candidates[np.ix_(cores, cores)])[1]):
            group = np.union1d(cores[own], np.flatnonzero(are_candidates[cores[own]].any(axis=0)))
            groups.append([group[same].tolist() for same in partition(bases.attributes[group])])
        return groups

    def _prune(self, bases: BaseClusters, members: tuple[int, ...]) -> tuple[int, ...]:
        """Drop the member without which the score is best, while that helps or it is zero."""
        while len(members) > 1:
            together, without = bases.common(members)
            gain = (len(members) - 1) / len(members)
            if together and math.sqrt(without.max()) * gain**self.exponent <= math.sqrt(together):
                break
            worst = int(without.argmax())
            members = members[:worst] + members[worst + 1 :]
        return members
