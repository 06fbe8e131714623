"""SSV1: test each dimension d with d-simplices."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ssvgpu.estimators.base import DimensionEstimator, Rule
from ssvgpu.estimators.sampling import Curve, Sample, Sampler
from ssvgpu.estimators.simplices import (
    MAX_ORDER,
    N_OMITTED,
    log_expected_volume,
    log_largest_volume,
)
from ssvgpu.estimators.ssv import VolumeTest
from ssvgpu.neighbors import Survey
from ssvgpu.parameters import check_integer

_MAX_LOG_Q = 300.0  # keeps the variance of q finite; only dimensions beyond 600 can reach it


class SSV1(DimensionEstimator):
    """Sample Simplex Volumes, first variant (Wissel 2017, figure 3.1).

    For d = 1, 2, ... it compares the mean volume of random d-simplices in each neighbourhood with
    that in a d-ball of the same radius, and returns the last d before the ratio q collapses. It is
    precise on clean data of high dimension, and overestimates on noisy data.

    Its time grows with the cube of the answer: on a CPU, seconds at 150 and minutes at 700.
    ``max_dimension`` bounds it.

    Parameters
    ----------
    n_neighbors : int, default=12
        The fewest neighbours, from 4 to 35. Test dimension d takes ``max(d + 3, n_neighbors)``.
    n_simplices : int, default=1000
        Simplices drawn in each neighbourhood, for each test dimension.
    tolerance : float, default=0.05
        A test dimension fails when q is below ``1 - tolerance``.
    max_dimension : int or None, default=None
        The largest answer. If the data have more dimensions, the result is a lower bound.
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.

    Examples
    --------
    >>> from ssvgpu import SSV1, datasets
    >>> X, _ = datasets.ball(2000, 12, ambient=30)
    >>> SSV1().fit(X).dimension_
    12
    """

    method = "ssv1"

    n_neighbors: int = 12
    n_simplices: int = 1000
    tolerance: float = 0.05
    max_dimension: int | None = None

    def reach(self) -> int:
        return 44

    def _rule(self, rng: np.random.Generator, n_queries: int | None) -> Rule:
        test = VolumeTest.check(self.n_simplices, self.tolerance, self.max_dimension, rng)
        n_neighbors = check_integer(
            "n_neighbors", self.n_neighbors, N_OMITTED + 1, MAX_ORDER + N_OMITTED
        )
        return _FirstCrossing(test, n_neighbors, Sampler(n_queries))


@dataclass(frozen=True)
class _FirstCrossing:
    test: VolumeTest
    n_neighbors: int
    sampler: Sampler

    def __call__(self, survey: Survey) -> dict[str, Any]:
        samples = self.sampler.draw(survey)
        points, threshold = survey.points, self.test.threshold
        # An answer of m is confirmed by a failure at m + 1, which takes m + 5 points.
        last = min(points.n_columns, self.test.max_dimension + 1, len(points) - 1 - N_OMITTED)

        curve, expected = Curve.empty(), None
        for sample in samples:
            # Dimensions that the pilot clearly passed need no more test points.
            known = curve[: curve.n_surely_above(threshold) if self.sampler.adaptive else 0]
            curve = self._walk(sample, known, last, expected)
            if self.sampler.adaptive and curve.is_settled(threshold):
                break
            expected = curve.n_above(threshold) + 1

        passed = max(curve.n_above(threshold), 1)
        dimension = min(passed, self.test.max_dimension)
        ran_out = not curve.crosses(threshold) and dimension < points.n_columns
        return {
            "dimension": dimension,
            "value": float(min(max(curve.crossing(threshold), 1), self.test.max_dimension)),
            "lower_bound": ran_out,
            "n_queries": len(sample),
            "q": curve.through_crossing(threshold),
        }

    def _walk(self, sample: Sample, curve: Curve, last: int, expected: int | None) -> Curve:
        """Extend the q curve, a span of dimensions at a time, until it crosses or ends."""
        while len(curve) < last and not curve.crosses(self.test.threshold):
            first = len(curve) + 1
            if expected is None:
                stop = first + max(first // 2, 11)
                ahead = 4 * stop  # a pilot's search costs a pass over the data, whatever k is
            else:
                stop = expected if first <= expected else first + first // 16
                ahead = max(stop, expected) * 17 // 16 + N_OMITTED + 2
            curve += self._measure(sample, first, min(stop, last), min(ahead, last + N_OMITTED))
        return curve

    def _measure(self, sample: Sample, first: int, stop: int, ahead: int) -> Curve:
        """The q curve from dimension ``first`` to ``stop``, or as far as one primitive goes."""
        xp, simplices = sample.points.backend.xp, self.test.simplices
        k = min(self.n_neighbors, len(sample.points) - 1)
        if first + N_OMITTED <= k:
            stop = min(stop, k - N_OMITTED)
            volumes = simplices.volumes(sample.neighborhoods(k, ahead), stop)
            log_volumes = xp.log(volumes[:, first - 1 :])
        else:
            neighborhoods = sample.neighborhoods(stop + N_OMITTED, ahead)
            log_volumes = simplices.log_large_volumes(neighborhoods, first, core=k)

        dimensions = np.arange(first, stop + 1)
        expected = log_expected_volume(dimensions, dimensions)
        q = xp.exp(xp.minimum(log_volumes - xp.asarray(expected), _MAX_LOG_Q))
        maxima = np.exp(np.minimum(log_largest_volume(dimensions) - expected, _MAX_LOG_Q))
        return Curve.of(sample, q, maxima)
