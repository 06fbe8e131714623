"""Manifold-adaptive estimation."""

import math

from ssvgpu.backends import Array
from ssvgpu.estimators.classical.base import LocalEstimator, log_distances
from ssvgpu.neighbors import Neighborhoods


class MADA(LocalEstimator):
    """From the radii that hold k neighbours and half as many (Farahmand et al. 2007).

    Parameters
    ----------
    n_neighbors : int, default=20
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "mada"
    reads_rows = False

    def _local(self, neighborhoods: Neighborhoods) -> Array:
        return math.log(2) / abs(log_distances(neighborhoods)[:, neighborhoods.k // 2 - 1])
