"""Foreseeing how many candidates a search needs, so that it need not be done twice.

In large data of low dimension, neighbours lie so close together that rounding blurs their order.
Hundreds of rows may then pass for one of the k nearest, and all of them must be candidates.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.neighbors.frame import Frame
from ssvgpu.points import Points

_SAMPLE = 128  # rows
_CLOSE = 0.02  # the share of their pairs from which the growth of the count is read
_MARGIN = 1.5  # for the sample's error


def forecast_sample(points: Points) -> Array:
    """The numbers of some random rows, which are the same in every call."""
    chosen = np.random.default_rng(0).choice(len(points), min(_SAMPLE, len(points)), replace=False)
    return points.distinct[points.backend.xp.asarray(chosen)]


@dataclass(frozen=True)
class Forecast:
    """A power law for the share of the rows within a distance, fitted to a sample's close pairs."""

    frame: Frame
    n_columns: int
    radius: float
    """The distance within which `_CLOSE` of the pairs lie, in the frame's units."""
    dimension: float
    """The power, by maximum likelihood (Takens 1985)."""
    length: float
    """The distance from the origin of a far-off query: that between two usual rows."""

    @classmethod
    def of(cls, points: Points, sample: Array, frame: Frame) -> Self:
        """Fit the law to the rows of `forecast_sample`."""
        backend, (rows, index), n = points.backend, points.store.fetch(sample), len(sample)
        apart = backend.distances(rows, backend.xp.tile(index, (n, 1)), rows, index)
        pairs = np.sort(backend.to_host(apart)[np.triu_indices(n, 1)]) * frame.scale
        close = pairs[: math.ceil(_CLOSE * len(pairs)) + 1].clip(np.finfo(float).tiny)
        dimension = 1 / np.log(close[-1] / close[:-1]).mean().clip(1e-3, 1)
        return cls(frame, points.n_columns, close[-1], dimension, np.median(pairs))

    def n_candidates(self, k: int, n_rows: int) -> int:
        """How many of so many rows an engine might report as no farther than the k-th nearest."""
        last = self.radius * (k / n_rows / _CLOSE) ** (1 / self.dimension)
        blurred = np.sqrt(self.frame.ceiling_at(self.length, last, self.n_columns))
        n_spare = _MARGIN * k * ((blurred / last) ** self.dimension - 1)
        return k + int(np.fmin(n_spare, n_rows))
