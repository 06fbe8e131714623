"""Two nearest neighbours."""

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.classical.base import NeighborEstimator, log_distances
from ssvgpu.neighbors import Neighborhoods
from ssvgpu.parameters import check_real


class TwoNN(NeighborEstimator):
    """A line through the distribution of second over first distances (Facco et al. 2017).

    Parameters
    ----------
    discard_fraction : float, default=0.1
        The share of the largest ratios that is left out of the fit.
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "twonn"
    most_tied = 0.15  # each tie is a whole measurement lost

    discard_fraction: float = 0.1

    def reach(self) -> int:
        return 2

    def _check(self) -> None:
        check_real("discard_fraction", self.discard_fraction, 0, 0.8)

    def _measure(self, neighborhoods: Neighborhoods) -> Array:
        return -log_distances(neighborhoods)[:, :1]

    def _combine(self, statistics: Floats, k: int, n_rows: int) -> float:
        n = len(statistics)
        logs = np.sort(statistics[:, 0])[: min(int(n * (1 - self.discard_fraction)), n - 1)]
        return float(-np.log1p(-np.arange(1, len(logs) + 1) / n) @ logs / (logs @ logs))
