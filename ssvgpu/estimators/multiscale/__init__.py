"""The default method. docs/default-method.md explains it from end to end."""

from functools import partial

import numpy as np

from ssvgpu.estimators.base import DimensionEstimator, Rule
from ssvgpu.estimators.multiscale.rule import decide
from ssvgpu.parameters import check_integer, check_max_dimension

_DEFAULT_QUERIES = 1024  # puts the standard error of each scale's dimension near 1.5%
_MIN_QUERIES = 16


class MultiscaleSSV(DimensionEstimator):
    """Simplex volumes over a ladder of scales, with an interval and a verdict.

    It looks for the order at which volumes collapse, in neighbourhoods of growing radius and in
    the data as a whole, and checks it against the way distances to neighbours grow. That holds up
    under noise and curvature. Where no order stands out, it says so.

    Parameters
    ----------
    max_dimension : int or None, default=None
        The largest answer. If the data have more dimensions, the result is a lower bound.
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`, with at least 16 test points.

    Examples
    --------
    >>> from ssvgpu import MultiscaleSSV, datasets
    >>> X, _ = datasets.ball(5000, 2, ambient=100, noise=0.01)
    >>> result = MultiscaleSSV().fit(X).estimate_
    >>> result.dimension, result.verdict, round(result.noise, 3)
    (2, 'resolved', 0.01)
    """

    method = "multiscale"

    max_dimension: int | None = None

    def _rule(self, rng: np.random.Generator, n_queries: int | None) -> Rule:
        return partial(
            decide,
            n_queries=check_integer("n_queries", n_queries or _DEFAULT_QUERIES, _MIN_QUERIES),
            max_dimension=check_max_dimension(self.max_dimension),
            rng=rng,
        )
