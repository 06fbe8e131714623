"""Minimum neighbour distance."""

from ssvgpu.backends import Array
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.classical.base import NeighborEstimator, check_neighbors, log_distances
from ssvgpu.estimators.classical.likelihood import ratio_likelihood
from ssvgpu.neighbors import Neighborhoods


class MiNDML(NeighborEstimator):
    """Maximum likelihood from the nearest over the farthest distance (Lombardi et al. 2011).

    Parameters
    ----------
    n_neighbors : int, default=20
        The neighbours inside the ball, whose radius is the distance to the next one.
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "mind_ml"

    n_neighbors: int = 20

    def reach(self) -> int:
        return check_neighbors(self.n_neighbors) + 1

    def _measure(self, neighborhoods: Neighborhoods) -> Array:
        return -log_distances(neighborhoods)[:, :1]

    def _combine(self, statistics: Floats, k: int, n_rows: int) -> float:
        return ratio_likelihood(statistics[:, 0], 1, k)
