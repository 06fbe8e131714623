"""What every algorithm does before and after its own search."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import ClusterMixin

from ssvgpu.backends import Array
from ssvgpu.base import Estimator
from ssvgpu.io import as_data
from ssvgpu.parameters import check_integer, check_positive
from ssvgpu.progress import showing
from ssvgpu.stages import stage
from ssvgpu.storage import backend_for, move_beside
from ssvgpu.subspace.cluster import Cluster
from ssvgpu.subspace.table import Table

_DENSE_SHARE, _FEWEST_SAMPLES = 0.025, 5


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
        Their names, if X was a data frame.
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
        data = as_data(X)
        backend = backend_for(self.backend, data)

        @stage("clustering")
        def work() -> tuple[Table, list[Found]]:
            return (table := Table.check(data, backend)), list(self._find(table))

        with showing(self.progress):
            table, found = backend.run(work)
        self._remember_columns(X, data.shape[1])
        self.clusters_ = []
        for attributes, members, extra in found:
            columns = tuple(table.kept[attributes].tolist())
            self.clusters_.append(self._kind(columns, self._names(columns), members, data, *extra))
        if isinstance(self, ClusterMixin):
            labels = np.full(table.n_rows, -1)
            for label, cluster in enumerate(self.clusters_):
                labels[cluster.rows] = label
            self.labels_ = move_beside(labels, data)
        return self

    def _names(self, columns: tuple[int, ...]) -> tuple[str, ...] | None:
        names = getattr(self, "feature_names_in_", None)
        return None if names is None else tuple(names[list(columns)])


class DensityClustering(SubspaceClustering):
    """An algorithm whose dense rows have ``min_samples`` rows within ``eps``, themselves included."""

    eps: float | None = None
    min_samples: int | None = None

    @abstractmethod
    def _radius(self, table: Table, min_samples: int) -> float:
        """The radius to take where none is given."""

    def _density(self, table: Table) -> tuple[float, int]:
        """The radius in the table's unit and the count, which become ``eps_`` and ``min_samples_``."""
        least = max(round(_DENSE_SHARE * table.n_rows), _FEWEST_SAMPLES)
        least = check_integer(
            "min_samples", least if self.min_samples is None else self.min_samples, 1
        )
        eps = self._radius(table, least) if self.eps is None else in_table("eps", self.eps, table)
        self.eps_, self.min_samples_ = self.eps or eps * table.unit, least
        return eps, least


def in_table(name: str, length: object, table: Table) -> float:
    """A user's length in the table's unit. Beyond 2^400 it holds all rows anyway."""
    return min(check_positive(name, length) / table.unit, 2.0**400)


def pair_radius(table: Table, min_samples: int) -> float:
    """Within this, two uniform columns hold a sixth of the rows that make a row dense."""
    return float(np.median(table.widths) * np.sqrt(min_samples / table.n_rows / (6 * np.pi)))


def partition(labels: Array) -> list[Array]:
    """The rising positions of each label of 0 or more that occurs, on the host."""
    order = np.flatnonzero(labels >= 0)
    order = order[np.argsort(labels[order], kind="stable")]
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []
