"""PreDeCon."""

import math
from collections.abc import Iterator

import numpy as np
from sklearn.base import ClusterMixin

from ssvgpu.parameters import check_integer, check_real, fixed_sample
from ssvgpu.subspace.base import DensityClustering, Found, partition
from ssvgpu.subspace.ranges import Ranges, job_in
from ssvgpu.subspace.table import Table

_SAMPLE = 64  # rows, from whose neighbours a radius is derived


class PreDeCon(ClusterMixin, DensityClustering):  # type: ignore[misc]
    """DBSCAN that weighs the attributes in which a row's neighbours agree (Böhm et al. 2004).

    Neighbours are found in all attributes, so it suits clusters that are tight in most of them. A
    cluster's attributes are those that most of its rows prefer, and there may be none. The values
    that it took are ``eps_``, ``min_samples_`` and ``delta_``.

    Parameters
    ----------
    eps : float or None, default=None
        The radius of a neighbourhood. None takes the median distance within which a row has twice
        ``min_samples``.
    min_samples : int or None, default=None
        As in `SUBCLU`, for the weighted neighbourhood.
    delta : float or None, default=None
        A row prefers an attribute if its neighbours' mean squared difference from it is at most
        this. None takes half of what a uniform ball gives.
    kappa : float, default=20
        The weight of a preferred attribute's squared difference, at least 1.
    lambda_ : int or None, default=None
        A row that prefers more attributes is noise. None sets no limit.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> X, labels, attributes = datasets.planted_clusters(2000, 5, dimensions=[3, 3])
    >>> sorted(cluster.attributes for cluster in PreDeCon().fit(X).clusters_) == sorted(attributes)
    True
    """

    delta: float | None = None
    kappa: float = 20
    lambda_: int | None = None

    def __sklearn_is_fitted__(self) -> bool:  # the name of `lambda_` would say so too soon
        return hasattr(self, "clusters_")

    def _radius(self, table: Table, min_samples: int) -> float:
        xp, rank = table.backend.xp, min(2 * min_samples, table.n_rows) - 1
        rows = fixed_sample(table.n_rows, _SAMPLE).tolist()
        squares = (((table.columns - table.columns[:, i, None]) ** 2).sum(axis=0) for i in rows)
        radii = xp.sqrt(xp.stack([xp.partition(squared, rank)[rank] for squared in squares]))
        return float(xp.median(radii)) or float(table.widths.min()) / table.n_rows

    def _find(self, table: Table) -> Iterator[Found]:
        backend, xp, d = table.backend, table.backend.xp, table.n_attributes
        kappa = check_real("kappa", self.kappa, 1, math.inf)
        most = d if self.lambda_ is None else check_integer("lambda_", self.lambda_, 0)
        eps, min_samples = self._density(table)
        if self.delta is None:
            delta = eps**2 / (d + 2) / 2
        else:
            delta = check_real("delta", self.delta, 0, math.inf) / table.unit / table.unit
        self.delta_ = delta * table.unit * table.unit

        job = job_in(table, np.arange(table.n_rows), np.arange(d))
        windows, places = Ranges(table, eps).windows([job])
        prefers = backend.spreads(windows) <= delta
        windows = windows._replace(weights=xp.where(prefers, kappa, 1.0))
        may_join = prefers.sum(axis=0) <= most
        is_core = may_join & backend.are_dense(windows, min_samples)
        labels = xp.where(may_join, backend.expand(windows, places[is_core[places]]), -1)
        prefers = backend.to_host(prefers[:, places])
        for rows in partition(backend.to_host(labels[places])):
            yield Found(np.flatnonzero(prefers[:, rows].mean(axis=1) > 0.5), rows)
