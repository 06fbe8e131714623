"""Expected simplex skewness."""

import numpy as np
from scipy.special import gammaln

from ssvgpu.backends import Array
from ssvgpu.backends.spectra import centred_gram
from ssvgpu.estimators.classical.base import LocalEstimator
from ssvgpu.neighbors import Neighborhoods

_DIMENSIONS = np.arange(1.0, 10_001)
# The mean sine of the angle between two directions (Wissel 2017, equation 3.78).
_SKEWNESS = np.exp(
    2 * gammaln(_DIMENSIONS / 2) - gammaln((_DIMENSIONS + 1) / 2) - gammaln((_DIMENSIONS - 1) / 2)
)


class ESS(LocalEstimator):
    """From the angles between neighbours, seen from their centroid (Johnsson et al. 2015).

    This is their variant a with d = 1, over all the pairs.

    Parameters
    ----------
    n_neighbors : int, default=50
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "ess"
    most_tied = 0.97

    n_neighbors: int = 50

    def _local(self, neighborhoods: Neighborhoods) -> Array:
        xp = neighborhoods.backend.xp
        gram = centred_gram(neighborhoods.squared_distances()[:, 1:, 1:])
        norms = xp.diagonal(gram, axis1=1, axis2=2).clip(0)
        gram *= gram
        squares = norms[:, :, None] * norms[:, None]
        squares -= gram
        areas = xp.sqrt(xp.maximum(squares, 0, out=squares), out=squares).sum(axis=(1, 2))
        weights = xp.sqrt(norms).sum(axis=1) ** 2 - norms.sum(axis=1)
        return xp.interp(areas / weights, xp.asarray(_SKEWNESS), xp.asarray(_DIMENSIONS))
