"""SSV2: test every dimension with simplices of low order."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssvgpu.estimators.base import DimensionEstimator, Rule
from ssvgpu.estimators.sampling import Curve, Sample, Sampler
from ssvgpu.estimators.simplices import (
    MAX_NEIGHBORS,
    MAX_ORDER,
    least_ratios,
    log_largest_volume,
)
from ssvgpu.estimators.ssv import VolumeTest
from ssvgpu.neighbors import Survey
from ssvgpu.parameters import check_rising_pair


class SSV2(DimensionEstimator):
    """Sample Simplex Volumes, second variant (Wissel 2017, figures 3.2 to 3.4).

    It measures only small simplices, and returns the last dimension d before those of some order
    are smaller than in a d-ball. It bears noise better than `SSV1`, and is less precise above
    about 20 dimensions.

    Parameters
    ----------
    n_neighbors : (int, int), default=(12, 30)
        The sizes of the smaller neighbourhoods, and of the larger ones that the third stage adds.
        At most 100.
    simplex_dimensions : (int, int), default=(5, 10)
        The largest simplices of the first stage, and of the other two. At most 32, and no more
        than the smaller number of neighbours.
    n_simplices : int, default=1000
        Simplices of each order drawn in each neighbourhood.
    tolerance : float, default=0.05
        A test dimension fails when q is below ``1 - tolerance``.
    max_dimension : int or None, default=None
        The largest answer. If the data have more dimensions, the result is a lower bound.
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.

    Examples
    --------
    >>> from ssvgpu import SSV2, datasets
    >>> X, _ = datasets.sphere(2000, 4, ambient=30)
    >>> SSV2(n_simplices=4000).fit(X).dimension_
    4
    """

    method = "ssv2"

    n_neighbors: tuple[int, int] = (12, 30)
    simplex_dimensions: tuple[int, int] = (5, 10)
    n_simplices: int = 1000
    tolerance: float = 0.05
    max_dimension: int | None = None

    def reach(self) -> int:
        return self.n_neighbors[1]

    def _rule(self, rng: np.random.Generator, n_queries: int | None) -> Rule:
        test = VolumeTest.check(self.n_simplices, self.tolerance, self.max_dimension, rng)
        n_neighbors = check_rising_pair("n_neighbors", self.n_neighbors, 3, MAX_NEIGHBORS)
        max_order = min(n_neighbors[0], MAX_ORDER)
        orders = check_rising_pair("simplex_dimensions", self.simplex_dimensions, 2, max_order)
        return _ThreeStages(test, n_neighbors, orders, Sampler(n_queries))


@dataclass(frozen=True)
class _ThreeStages:
    test: VolumeTest
    n_neighbors: tuple[int, int]
    orders: tuple[int, int]
    sampler: Sampler

    def __call__(self, survey: Survey) -> dict[str, Any]:
        samples = self.sampler.draw(survey)
        points, threshold = survey.points, self.test.threshold
        for sample in samples if self.sampler.adaptive else samples[-1:]:
            narrow, wide = self._stages(sample)
            if narrow.is_settled(threshold) and wide.is_settled(threshold):
                break

        found, value = max(narrow.n_above(threshold), 1), max(narrow.crossing(threshold), 1)
        if len(wide):
            ambient = points.varying_columns(enough=max(found, wide.n_above(threshold)) + 1)
            share = self._share_of_wide(found, wide.n_above(threshold), ambient)
            found = min(math.ceil(found + share * (wide.n_above(threshold) - found)), ambient)
            value = min(value + share * (wide.crossing(threshold) - value), ambient)
        limit = min(self.test.max_dimension, len(points) - 1)  # n points span n - 1 dimensions
        return {
            "dimension": min(found, limit),
            "value": float(min(value, limit)),
            "lower_bound": found > limit,
            "n_queries": len(sample),
            "q": narrow[: limit + 1].through_crossing(threshold),
            "q_wide": wide[: limit + 1].through_crossing(threshold),
        }

    def _stages(self, sample: Sample) -> tuple[Curve, Curve]:
        """The q curves of the smaller and, if it comes to the third stage, the larger size."""
        last = sample.points.n_columns
        narrow_k, wide_k = (min(k, len(sample.points) - 1) for k in self.n_neighbors)
        high = min(self.orders[1], narrow_k)
        low = min(self.orders[0], high - 1)

        def volumes(k: int, order: int) -> Curve:
            values = self.test.simplices.volumes(sample.neighborhoods(k, ahead=wide_k), order)
            return Curve.of(sample, values, np.exp(log_largest_volume(range(1, order + 1))))

        def is_over(curve: Curve) -> bool:
            return len(curve) == last or curve.crosses(self.test.threshold)

        # Stage I. Mere distances (order 1) count only for the first two dimensions.
        small = volumes(narrow_k, low)
        curve = (_ratios(small, range(1, 3), 1) + _ratios(small, range(3, low + 1), 2))[:last]
        if is_over(curve):
            return curve, Curve.empty()

        # Stage II.
        narrow = volumes(narrow_k, high)
        curve = (curve + _ratios(narrow, range(low + 1, high + 1), 2))[:last]
        if is_over(curve):
            return curve, Curve.empty()

        # Stage III.
        rest = range(high + 1, last + 1)
        wide = volumes(wide_k, high)
        return curve + _ratios(narrow, rest, low + 1), curve + _ratios(wide, rest, low + 1)

    def _share_of_wide(self, narrow: int, wide: int, ambient: int) -> float:
        """The weight of the second of stage III's two answers (figure 3.4, lines 12 to 21)."""
        if min(narrow, ambient) <= self.n_neighbors[0]:
            return 0
        return 0.5 if max(narrow, wide) < ambient and wide <= self.n_neighbors[1] else 1


def _ratios(volumes: Curve, dimensions: range, min_order: int) -> Curve:
    """For each test dimension d, the least q(s, d) over the orders s from ``min_order`` to d."""
    return Curve(least_ratios(volumes.table, dimensions, min_order))
