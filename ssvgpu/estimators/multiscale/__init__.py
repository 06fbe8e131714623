"""The default method. docs/default-method.md explains it from end to end."""

from typing import Any

import numpy as np

from ssvgpu.estimators.base import DimensionEstimator, Rule
from ssvgpu.estimators.multiscale.decide import decide
from ssvgpu.estimators.multiscale.measure import measure
from ssvgpu.neighbors import Survey
from ssvgpu.parameters import check_integer, check_max_dimension

_MIN_QUERIES = 16


class MultiscaleSSV(DimensionEstimator):
    """Simplex volumes and other measurements over many scales, with a probability for each answer.

    It measures sampled simplex volumes, distances, spectra and shared neighbours. A small function,
    fitted to simulated shapes and to real networks' embeddings, turns those into probabilities,
    from which the dimension, the interval and the verdict follow.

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
        most = check_max_dimension(self.max_dimension)
        if n_queries is not None:
            check_integer("n_queries", n_queries, _MIN_QUERIES)

        def rule(survey: Survey) -> dict[str, Any]:
            return decide(measure(survey.search, n_queries, rng), most)

        return rule
