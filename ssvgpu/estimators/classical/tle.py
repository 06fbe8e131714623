"""Tight localities."""

from ssvgpu.backends import Array
from ssvgpu.estimators.classical.base import LocalEstimator, log_distances
from ssvgpu.neighbors import Neighborhoods

_COINCIDENT = 1e-6  # of the radius: the square root of the local distances' rounding, with room


class TLE(LocalEstimator):
    """Maximum likelihood from the distances among all the neighbours (Amsaleg et al. 2019).

    Parameters
    ----------
    n_neighbors : int, default=20
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "tle"

    def _local(self, neighborhoods: Neighborhoods) -> Array:
        xp, squared = neighborhoods.backend.xp, neighborhoods.squared_distances()
        own, other, apart = squared[:, 1:, :1], squared[:, :1, 1:], squared[:, 1:, 1:]
        total, count = 2 * log_distances(neighborhoods).sum(axis=1), 2 * neighborhoods.k

        # Each neighbour looks at every other, and at that one's reflection in the test point. A
        # distance is the radius of the ball through the other, as it slides from one to the centre.
        for span in (apart, 2 * (own + other) - apart):
            middle = own + span - other
            reach = 2 * span / (xp.sqrt((middle**2 + 4 * span * (1 - own)).clip(0)) + middle)
            counts = (reach > _COINCIDENT) & (reach < 2) & (xp.eye(neighborhoods.k) == 0)
            total += xp.log(xp.where(counts, reach, 1)).sum(axis=(1, 2))
            count += counts.sum(axis=(1, 2))
        return count / abs(total)
