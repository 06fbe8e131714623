"""What every algorithm does before and after its own search."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import ClusterMixin

from ssvgpu.backends import Array
from ssvgpu.base import Estimator
from ssvgpu.io import as_loaded
from ssvgpu.parameters import check_integer, check_positive
from ssvgpu.progress import showing
from ssvgpu.stages import stage
from ssvgpu.storage import backend_for, move_beside
from ssvgpu.subspace.cluster import Cluster
from ssvgpu.subspace.table import Table


class Found(NamedTuple):
    """A cluster on the host, in the table's attributes."""

    attributes: Array
    members: Array
    """Rising row numbers, or a bit set."""
    extra: tuple[Any, ...] = ()
    """The further fields of the algorithm's kind of `Cluster`."""


class SubspaceClustering(Estimator, ABC):
    """A scikit-learn estimator that finds clusters in axis-parallel subspaces.

    Every algorithm also takes ``backend`` and ``progress``, as `ssvgpu.estimate` does.

    Attributes
    ----------
    clusters_ : list of Cluster
        Noise is not among them. They refer to X, for `Cluster.estimate`.
    labels_ : array of shape (n_samples,)
        For DiSH, PROCLUS and PreDeCon, which partition the rows, each row's position in
        ``clusters_``, or -1 for noise. It is a CuPy array if X is on a GPU.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X was a data frame or a file with a table.
    """

    _kind: ClassVar[type[Cluster]] = Cluster

    backend: str = "auto"
    progress: bool | str = "auto"

    @abstractmethod
    def _find(self, table: Table) -> Iterable[Found]:
        """Check the parameters, and search. It may set further attributes."""

    def fit(self, X: Any, y: object = None) -> Self:
        """Find the clusters in X.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            The data, in any form that `ssvgpu.estimate` takes. Repeated rows count, and constant
            columns are no cluster's attributes.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        loaded = as_loaded(X)
        data = loaded.matrix
        backend = backend_for(self.backend, data)

        @stage("clustering")
        def work() -> tuple[Table, list[Found]]:
            return (table := Table.check(data, backend)), list(self._find(table))

        with showing(self.progress):
            table, found = backend.run(work)
        self._remember_columns(loaded if loaded.columns else X, data.shape[1])
        self.clusters_, self._n_rows = list[Cluster](), table.n_rows
        for attributes, members, extra in found:
            columns = tuple(table.kept[attributes].tolist())
            self.clusters_.append(self._kind(columns, self._names(columns), members, data, *extra))
        if isinstance(self, ClusterMixin):
            labels = np.full(table.n_rows, -1)
            for label, cluster in enumerate(self.clusters_):
                labels[cluster.rows] = label
            self.labels_ = move_beside(labels, data)
        return self

    def highlights(self, count: int = 20) -> list[int]:
        """The positions in ``clusters_`` of up to so many that say most, and repeat no other.

        They go by rows times attributes after the first. A lattice reports a cluster in all of its
        subspaces, so one is left out if an earlier one has all its attributes and half its rows.
        """
        sizes = np.array([(len(c), len(c.attributes)) for c in self.clusters_]).reshape(-1, 2).T
        taken: dict[int, tuple[set[int], Array]] = {}
        for i in np.lexsort([-sizes[0], sizes[0] * (1 - sizes[1])]).tolist():
            if len(taken) >= count:
                break
            attributes, rows = set(self.clusters_[i].attributes), self.clusters_[i]._unpack()
            if not any(
                attributes <= others and 2 * np.count_nonzero(holds[rows]) >= len(rows)
                for others, holds in taken.values()
            ):
                taken[i] = attributes, np.bincount(rows, minlength=self._n_rows) > 0
        return list(taken)

    def derived_parameters(self) -> dict[str, float]:
        """The value that `fit` took for each parameter that it can derive from the data."""
        values = ((name, getattr(self, f"{name}_", None)) for name in self.get_params())
        return {name: value for name, value in values if isinstance(value, int | float)}

    def to_dict(self) -> dict[str, Any]:
        """The results of `fit`, as values that JSON can hold."""
        clusters = [cluster.to_dict() for cluster in self.clusters_]
        return {"algorithm": type(self).__name__, **self.derived_parameters(), "clusters": clusters}

    def _names(self, columns: tuple[int, ...]) -> tuple[str, ...] | None:
        names = getattr(self, "feature_names_in_", None)
        return None if names is None else tuple(names[list(columns)])


class DensityClustering(SubspaceClustering):
    """An algorithm whose dense rows have ``min_samples`` rows within ``eps``, themselves too."""

    _dense_share: ClassVar[float] = 0.025
    _fewest: ClassVar[int] = 5
    """By default `min_samples` is that share of the rows, and at least so many."""

    eps: float | None = None
    min_samples: int | None = None

    @abstractmethod
    def _radius(self, table: Table, min_samples: int) -> float:
        """The radius to take where none is given."""

    def _density(self, table: Table) -> tuple[float, int]:
        """The radius in the table's unit and the count. It sets ``eps_`` and ``min_samples_``."""
        n = table.n_rows
        least = max(round(self._dense_share * n), min(self._fewest, n // 3))
        least = check_integer(
            "min_samples", least if self.min_samples is None else self.min_samples, 1
        )
        eps = self._radius(table, least) if self.eps is None else in_table("eps", self.eps, table)
        self.eps_, self.min_samples_ = float(self.eps or eps * table.unit), least
        return eps, least


def in_table(name: str, length: object, table: Table) -> float:
    """A user's length in the table's unit. Beyond 2^400 it holds all rows anyway."""
    return min(check_positive(name, length) / table.unit, 2.0**400)


def partition(labels: Array) -> list[Array]:
    """The rising positions of each label of 0 or more that occurs, on the host."""
    order = np.flatnonzero(labels >= 0)
    order = order[np.argsort(labels[order], kind="stable")]
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []
