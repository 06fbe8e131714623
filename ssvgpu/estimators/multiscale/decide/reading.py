"""Summaries of a probability for each dimension: a value, an interval, and any rival reading."""

from typing import NamedTuple

import numpy as np

from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.decide.features import Ints

# Dimensions whose logarithms differ by less than about twice this belong to one reading.
_BANDWIDTH = 0.3
_TAIL = 0.05  # the probability beyond each end of the interval


class Reading(NamedTuple):
    """One hill of the probabilities."""

    dimension: int
    """Its median."""
    probability: float


def _kernel(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.exp(-0.5 * ((first - second) / _BANDWIDTH) ** 2))


def _grid(p: Ints) -> Floats:
    return np.arange(-0.1, np.log(p.max()) + 0.2, 0.05)


def values(p: Ints, probabilities: Floats, start: float | None = None) -> Floats:
    """The top of the highest hill, or of the one at ``start``, for each row of probabilities.

    Unlike a mean it ignores a distant rival, and unlike a median it moves smoothly.
    """
    logs, grid = np.log(p), _grid(p)
    if start is None:
        top = grid[(probabilities @ _kernel(logs[:, None], grid)).argmax(axis=1)]
    else:
        top = np.full(len(probabilities), np.log(start))
    for _ in range(12):  # mean shift
        weights = probabilities * _kernel(top[:, None], logs) + 1e-300
        top = weights @ logs / weights.sum(axis=1)
    return np.asarray(np.exp(top))


def readings(p: Ints, probabilities: Floats) -> list[Reading]:
    """The highest hill, and then any others that the interval must reach, likeliest first.

    Two dimensions that share nearly all the probability are two readings, however close they are.
    """
    logs, grid = np.log(p), _grid(p)
    density = probabilities @ _kernel(logs[:, None], grid)
    valleys = grid[1:-1][(density[1:-1] < density[:-2]) & (density[1:-1] <= density[2:])]
    hills, highest = (
        np.searchsorted(valleys, logs),
        np.searchsorted(valleys, grid[density.argmax()]),
    )
    masses = np.bincount(hills, probabilities)
    rivals = [hill for hill in np.argsort(-masses) if hill != highest and masses[hill] > _TAIL]
    two = np.argsort(-probabilities)[:2]
    if not rivals and probabilities[two].sum() > 1 - _TAIL > probabilities[two[0]]:
        return [Reading(int(p[i]), float(probabilities[i])) for i in two]
    return [
        Reading(quantile(p[hills == hill], probabilities[hills == hill], 0.5), float(masses[hill]))
        for hill in (highest, *rivals)
    ]


def quantile(p: Ints, probabilities: Floats, share: float) -> int:
    """The first of some rising dimensions by which that share of the probability is reached."""
    sums = probabilities.cumsum()
    return int(p[np.searchsorted(sums, share * sums[-1])])


def interval(p: Ints, probabilities: Floats, found: list[Reading]) -> tuple[int, int]:
    """The central 90% of the probability, widened to hold every reading."""
    ends = [quantile(p, probabilities, share) for share in (_TAIL, 1 - _TAIL)]
    ends += [reading.dimension for reading in found]
    return min(ends), max(ends)
