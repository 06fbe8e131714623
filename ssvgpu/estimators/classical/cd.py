"""The correlation dimension."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.classical.pairs import PairEstimator, Pairs
from ssvgpu.parameters import check_integer
from ssvgpu.result import Scale

_CURVE_STEPS, _CURVE_WINDOW = 100, 5


class CD(PairEstimator):
    """The slope of the count of close pairs against the radius (Grassberger and Procaccia 1983).

    It is read on the flattest five of some equal steps in log radius (Wissel 2017, equations 3.45
    to 3.48). The result's ``scales`` hold the smoothed slope at 101 radii (equation 3.130).

    Parameters
    ----------
    n_intervals : int, default=20
        The number of steps from the smallest distance to the largest.
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "cd"

    n_intervals: int = 20

    def _check(self) -> None:
        check_integer("n_intervals", self.n_intervals, 5, 1000)

    def _read(self, pairs: Pairs) -> dict[str, Any]:
        radii, counts = _steps(pairs, self.n_intervals)
        windows = sliding_window_view(np.diff(np.log(counts)) / np.diff(np.log(radii)), 5)
        windows = windows[windows[:, 2] > 0]
        if not len(windows) or len(pairs.distances) < self.n_intervals:
            raise pairs.too_few_values("CD")
        unevenness = abs(windows - windows[:, 2:3]).sum(axis=1) / windows[:, 2]
        return {
            "dimension": float(windows[unevenness.argmin()].mean()),
            "scales": _curve(pairs),
        }


def _steps(pairs: Pairs, n_steps: int) -> tuple[Floats, Floats]:
    radii = np.geomspace(pairs.distances[0], pairs.distances[-1], n_steps + 1)
    return radii, pairs.within(radii)


def _curve(pairs: Pairs) -> tuple[Scale, ...]:
    radii, counts = _steps(pairs, _CURVE_STEPS)
    x, y = np.log(radii), np.log(counts)
    apart = abs(np.subtract.outer(range(len(x)), range(len(x))))
    slopes = np.subtract.outer(y, y) / (np.subtract.outer(x, x) + (apart == 0))
    smooth = slopes.mean(axis=1, where=(apart > 0) & (apart <= _CURVE_WINDOW))
    radii = np.minimum(radii * pairs.length, np.finfo(float).max)
    neighbors = np.rint(counts / len(pairs.nearest)).astype(int)
    columns = zip(radii.tolist(), smooth.tolist(), neighbors.tolist(), strict=True)
    return tuple(Scale(*column, pairs.n_rows) for column in columns)
