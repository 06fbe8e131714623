"""Local principal components."""

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.estimators.classical.base import LocalEstimator
from ssvgpu.neighbors import Neighborhoods
from ssvgpu.parameters import check_real


class LocalPCA(LocalEstimator):
    """The mean number of large eigenvalues among neighbours (Fukunaga and Olsen 1971).

    Parameters
    ----------
    n_neighbors : int, default=100
    threshold : float, default=0.05
        An eigenvalue counts if it exceeds this share of the largest.
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "lpca"
    most_tied = 1.0

    n_neighbors: int = 100
    threshold: float = 0.05

    def _check(self) -> None:
        check_real("threshold", self.threshold, 0, 1)

    def _local(self, neighborhoods: Neighborhoods) -> Array:
        values = neighborhoods.spectra()
        return (values > self.threshold * values[:, :1]).sum(axis=1, dtype=np.float64).clip(1)
