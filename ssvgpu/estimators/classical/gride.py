"""Generalised ratios."""

from typing import Any

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.classical.base import MAX_NEIGHBORS, NeighborEstimator
from ssvgpu.estimators.classical.likelihood import ratio_likelihood
from ssvgpu.neighbors import Neighborhoods
from ssvgpu.parameters import check_integer
from ssvgpu.result import Scale


class GRIDE(NeighborEstimator):
    """Maximum likelihood from the ratio of the 2n-th to the n-th distance (Denti et al. 2022).

    The result's ``scales`` hold the estimate for n = 1, 2, 4, ...

    Parameters
    ----------
    rank : int, default=1
        The n of the reported dimension. Higher ones look past noise.
    n_neighbors : int, default=64
        The farthest neighbour that ``scales`` use.
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "gride"

    rank: int = 1
    n_neighbors: int = 64

    def reach(self) -> int:
        farthest = check_integer("n_neighbors", self.n_neighbors, 2, MAX_NEIGHBORS)
        return max(farthest, 2 * check_integer("rank", self.rank, 1, MAX_NEIGHBORS // 2))

    def _ranks(self, k: int) -> list[int]:
        return [min(self.rank, k // 2), *(2**i for i in range((k // 2).bit_length()))]

    def _measure(self, neighborhoods: Neighborhoods) -> Array:
        xp, distances = neighborhoods.backend.xp, neighborhoods.distances
        ranks = xp.asarray(np.array(self._ranks(neighborhoods.k)))
        return xp.log(distances[:, 2 * ranks] / distances[:, ranks])

    def _combine(self, statistics: Floats, k: int, n_rows: int) -> float:
        return _solve(statistics[:, 0], self._ranks(k)[0])

    def _details(self, statistics: Floats, neighborhoods: Neighborhoods) -> dict[str, Any]:
        points, xp = neighborhoods.points, neighborhoods.backend.xp

        def scale(logs: Floats, n: int) -> Scale:
            radius = points.in_user_units(float(xp.median(neighborhoods.distances[:, 2 * n])))
            return Scale(radius, _solve(logs, n), 2 * n, len(points))

        return {"scales": tuple(map(scale, statistics.T[1:], self._ranks(neighborhoods.k)[1:]))}


def _solve(logs: Floats, n: int) -> float:
    # As in DADApy, ratios far out in the tail are taken for near copies.
    median, high = np.exp(np.quantile(logs, [0.5, 0.95]))
    return ratio_likelihood(logs[np.exp(logs) <= median + 20 * (high - median)], n, 2 * n)
