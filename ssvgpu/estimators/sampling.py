"""Test points, and what a sample of them can say about the mean over all rows."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import Array, Backend
from ssvgpu.neighbors import Neighborhoods, Survey
from ssvgpu.points import Space

PILOT_QUERIES = 100
FULL_QUERIES = 1250  # as many as Wissel (2017) takes from 10,000 rows

_STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Sample:
    """The first so many test points of a survey."""

    survey: Survey
    size: int
    is_pilot: bool

    def __len__(self) -> int:
        return self.size

    @property
    def points(self) -> Space:
        """The data that they are from."""
        return self.survey.points

    def neighborhoods(self, k: int, ahead: int = 0) -> Neighborhoods:
        """Their k nearest neighbours. If that takes a search, it fetches up to ``ahead``."""
        return self.survey.take(self.size, k, ahead)


@dataclass(frozen=True)
class Sampler:
    """Takes ``n_queries`` test points, or, given None, as many as turn out to be needed."""

    n_queries: int | None

    @property
    def adaptive(self) -> bool:
        """Whether the answer may rest on the pilot."""
        return self.n_queries is None

    def draw(self, survey: Survey) -> list[Sample]:
        """A pilot, where one could save work, and then the full sample, which includes it."""
        full = Sample(survey, min(self.n_queries or FULL_QUERIES, len(survey)), is_pilot=False)
        if len(full) <= 2 * PILOT_QUERIES:
            return [full]
        return [Sample(survey, PILOT_QUERIES, is_pilot=True), full]


def first_below(values: NDArray[Any], threshold: float) -> int:
    """The position of the first value below the threshold, or the length if there is none."""
    return int(np.argmax(np.append(values < threshold, True)))


@dataclass(frozen=True)
class Curve:
    """Sample means of some quantities, between limits on their means over all rows."""

    table: NDArray[np.float64]
    """Shape (3, quantities): the lower limits, the means and the upper limits."""

    @classmethod
    def empty(cls) -> Self:
        """A curve of no length."""
        return cls(np.empty((3, 0)))

    @classmethod
    def of(cls, sample: Sample, values: Array, maxima: NDArray[np.float64]) -> Self:
        """Average values from 0 to ``maxima`` over the test points, on their first axis.

        Only a pilot gets limits, since a full sample's means are final.
        """
        backend = sample.points.backend
        mean = backend.to_host(values.mean(axis=0))
        if not sample.is_pilot:
            return cls(np.array([mean, mean, mean]))

        # The values have heavy tails. Capping the top tenth can only lower the mean, and stops a
        # few huge values from hiding, behind a huge variance, that it is clearly large.
        xp, n = backend.xp, len(values)
        capped = xp.minimum(values, xp.sort(values, axis=0)[n - n // 10 - 1])
        low = backend.to_host(capped.mean(axis=0)) - _margin(backend, capped)
        # A sample misses a share 3/n of the rows one time in twenty, and they may be the largest.
        return cls(np.array([low, mean, mean + _margin(backend, values) + 3 * maxima / n]))

    def __len__(self) -> int:
        return int(self.table.shape[1])

    def __add__(self, other: Self) -> Self:
        return type(self)(np.hstack([self.table, other.table]))

    def __getitem__(self, part: slice) -> Self:
        return type(self)(self.table[:, part])

    def n_above(self, threshold: float) -> int:
        """How many means come before the first one below the threshold."""
        return first_below(self.table[1], threshold)

    def crossing(self, threshold: float) -> float:
        """`n_above`, plus how far a line to the next mean gets before it falls to the threshold."""
        n, means = self.n_above(threshold), self.table[1]
        if not 0 < n < len(self):
            return n
        return float(n + (means[n - 1] - threshold) / (means[n - 1] - means[n]))

    def n_surely_above(self, threshold: float) -> int:
        """How many means come before the first one that could be below it over all rows."""
        return first_below(self.table[0], threshold)

    def crosses(self, threshold: float) -> bool:
        """Whether any mean is below the threshold."""
        return self.n_above(threshold) < len(self)

    def is_settled(self, threshold: float) -> bool:
        """Whether more test points could not move the first crossing."""
        return self.n_surely_above(threshold) == first_below(self.table[2], threshold)

    def through_crossing(self, threshold: float) -> tuple[float, ...]:
        """The means up to and including the first one below the threshold."""
        return tuple(self.table[1, : self.n_above(threshold) + 1].tolist())


def _margin(backend: Backend, values: Array) -> NDArray[np.float64]:
    return backend.to_host(_STANDARD_ERRORS * values.std(axis=0, ddof=1) / math.sqrt(len(values)))
