"""Maximum likelihood."""

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.classical.base import LocalEstimator, log_distances, without_outliers
from ssvgpu.neighbors import Neighborhoods
from ssvgpu.parameters import check_choice, check_integer


class MLE(LocalEstimator):
    """Maximum likelihood for a Poisson process of neighbours (Levina and Bickel 2005).

    The variant in Wissel (2017) has ``min_k=10, unbiased=True, average="arithmetic"``.

    Parameters
    ----------
    n_neighbors : int, default=20
    min_k : int or None, default=None
        If given, average the estimates for each number of neighbours from this one on.
    unbiased : bool, default=False
        Count k - 2 distance ratios instead of k - 1, which suits the arithmetic mean.
    average : {"harmonic", "arithmetic"}, default="harmonic"
        The mean over test points. The harmonic one is due to MacKay and Ghahramani (2005).
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "mle"

    min_k: int | None = None
    unbiased: bool = False
    average: str = "harmonic"

    def _check(self) -> None:
        check_choice("average", self.average, ("harmonic", "arithmetic"))
        if self.min_k is not None:
            check_integer("min_k", self.min_k, 3, self.n_neighbors)

    def _by_k(self, neighborhoods: Neighborhoods) -> Array:
        first = min(self.min_k or neighborhoods.k, neighborhoods.k)
        k, logs = (
            neighborhoods.backend.xp.arange(first, neighborhoods.k + 1),
            log_distances(neighborhoods),
        )
        sums = k * logs[:, first - 1 :] - logs.cumsum(axis=1)[:, first - 1 :]
        return (k - 1 - bool(self.unbiased)) / sums

    def _local(self, neighborhoods: Neighborhoods) -> Array:
        return self._by_k(neighborhoods).mean(axis=1)

    def _measure(self, neighborhoods: Neighborhoods) -> Array:
        """The local dimension, and then the one for each k."""
        by_k = self._by_k(neighborhoods)
        return neighborhoods.backend.xp.concatenate([by_k.mean(axis=1)[:, None], by_k], axis=1)

    def _combine(self, statistics: Floats, k: int, n_rows: int) -> float:
        if self.average == "arithmetic":
            return float(without_outliers(statistics[:, 0]).mean())
        return float(np.mean(1 / np.mean(1 / statistics[:, 1:], axis=0)))
