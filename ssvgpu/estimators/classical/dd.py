"""The distribution of distances."""

from ssvgpu.backends import Array
from ssvgpu.estimators.classical.base import LocalEstimator
from ssvgpu.neighbors import Neighborhoods


class DD(LocalEstimator):
    """The squared mean of the local distances over twice their variance (Chávez et al. 2001).

    This is the local form of Wissel (2017, equation 3.66). It overestimates by up to a half.

    Parameters
    ----------
    n_neighbors : int, default=29
        With the test point, they make the thesis's sets of 30.
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "dd"

    n_neighbors: int = 29

    def _local(self, neighborhoods: Neighborhoods) -> Array:
        xp, squared = neighborhoods.backend.xp, neighborhoods.squared_distances()
        n_pairs = neighborhoods.k * (neighborhoods.k + 1)
        mean = xp.sqrt(squared).sum(axis=(1, 2)) / n_pairs
        return mean**2 / (2 * (squared.sum(axis=(1, 2)) / n_pairs - mean**2))
