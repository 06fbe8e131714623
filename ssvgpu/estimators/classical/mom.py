"""The method of moments."""

from ssvgpu.backends import Array
from ssvgpu.estimators.classical.base import LocalEstimator
from ssvgpu.neighbors import Neighborhoods


class MOM(LocalEstimator):
    """From the mean distance to the neighbours, over that to the last (Amsaleg et al. 2018).

    Parameters
    ----------
    n_neighbors : int, default=100
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "mom"
    reads_rows = False

    n_neighbors: int = 100

    def _local(self, neighborhoods: Neighborhoods) -> Array:
        distances = neighborhoods.distances
        mean = (distances[:, 1:] / distances[:, -1:]).mean(axis=1)
        return mean / (1 - mean)
