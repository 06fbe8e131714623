"""PROCLUS."""

from collections.abc import Iterator

import numpy as np
from sklearn.base import ClusterMixin

from ssvgpu.parameters import Seed, check_integer, check_positive, check_random_state
from ssvgpu.progress import each
from ssvgpu.subspace.base import Found, SubspaceClustering, partition
from ssvgpu.subspace.medoids import MedoidSearch
from ssvgpu.subspace.table import Table


class PROCLUS(ClusterMixin, SubspaceClustering):  # type: ignore[misc]
    """So many clusters around medoids, each in attributes of its own (Aggarwal et al. 1999).

    A medoid that ends without rows makes no cluster. ``medoids_`` holds the clusters' row numbers,
    and ``cost_`` the mean segmental distance to the centroids, before the refinement.

    Parameters
    ----------
    n_clusters : int, default=3
        The number of medoids.
    l : float or None, default=None
        The mean number of attributes in a cluster, from 2 to those that vary. None searches
        with 3, and then gives each cluster those in which it spreads a quarter as far as all rows.
    a, b : int, default=30 and 10
        For each medoid, so many rows are sampled, and so many of those are candidates.
    n_init : int, default=10
        The number of searches, of which the cheapest is kept.
    max_samples : int or "auto", default="auto"
        The searches see at most so many random rows, and the refinement all. ``"auto"`` is 1,000,
        or 200 for each medoid if that is more.
    random_state : int, numpy.random.Generator or None, default=0
        Seeds the samples and the choice of medoids.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> X, labels, attributes = datasets.planted_clusters(2000, dimensions=[3, 4, 5])
    >>> found = PROCLUS(n_clusters=3, l=4).fit(X).clusters_
    >>> sorted(cluster.attributes for cluster in found) == sorted(attributes)
    True
    """

    n_clusters: int = 3
    l: float | None = None  # noqa: E741
    a: int = 30
    b: int = 10
    n_init: int = 10
    max_samples: int | str = "auto"
    random_state: Seed = 0

    def _find(self, table: Table) -> Iterator[Found]:
        backend = table.backend
        d, n = table.columns.shape
        rng = check_random_state(self.random_state)
        if d < 2:
            raise ValueError(
                "PROCLUS needs two columns that vary, and X has 1 feature(s) that does."
            )
        k = check_integer("n_clusters", self.n_clusters, 1, n)
        if (mean := min(d, 3) if self.l is None else check_positive("l", self.l)) < 2 or mean > d:
            raise ValueError(f"l must be from 2 to the {d} columns that vary; got {self.l!r}.")
        check_integer("a", self.a, check_integer("b", self.b, 1))
        most = max(1000, 200 * k) if self.max_samples == "auto" else self.max_samples
        most = check_integer("max_samples", most, k, alternatives="'auto' or ")
        sample = np.sort(rng.choice(n, most, replace=False)) if most < n else np.arange(n)
        search = MedoidSearch(
            backend, table.columns.take(backend.xp.asarray(sample), axis=1), round(k * mean)
        )
        climbs = each(
            lambda _: search.climb(search.candidates(rng, self.a * k, self.b * k), k, rng),
            range(check_integer("n_init", self.n_init, 1)),
        )
        best = min(climbs, key=lambda solution: solution.cost)
        medoids, whole = sample[best.medoids], MedoidSearch(backend, table.columns, search.total)
        medoids, attributes, labels = whole.refine(
            medoids, best.attributes, table.widths if self.l is None else None
        )
        clusters = partition(labels)
        present = [labels[rows[0]] for rows in clusters]
        self.medoids_, self.cost_ = medoids[present], best.cost * table.unit
        return map(Found, map(np.flatnonzero, attributes[present]), clusters)
