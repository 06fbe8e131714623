"""Near copies: small groups of rows that are far closer to each other than to any other row."""

import math
from dataclasses import replace
from types import ModuleType
from typing import NamedTuple, Self

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.estimators.multiscale.ratios import INNER, flat_dimension
from ssvgpu.neighbors import Neighborhoods, Search
from ssvgpu.points import MIN_POINTS

# In m dimensions, j m log(r_(j+1) / r_j) has a unit exponential distribution. It passes this once
# in 160,000 ranks by chance.
_SURPRISE = 12
# The shells of a lattice are at most this far apart.
_MIN_JUMP = 2.01
# Finding all the copies is quadratic, so it is done on a subsample of at most this many rows.
_MAX_ROWS = 10_000


def _count(xp: ModuleType, distances: Array, n_rows: int, dimension: float) -> Array:
    """How many of each test point's neighbours come before the last surprising jump.

    A group larger than the square root of the number of rows is a cluster, not a set of copies.
    """
    most = min(distances.shape[1] - 2, math.isqrt(n_rows))
    ranks = xp.arange(1, most + 1)
    jumps = xp.log(distances[:, 2 : most + 2]) - xp.log(distances[:, 1 : most + 1])
    is_jump = (jumps > math.log(_MIN_JUMP)) & (ranks * max(dimension, 1) * jumps > _SURPRISE)
    return (is_jump * ranks).max(axis=1)


class Copies(NamedTuple):
    """What a sample of test points shows of near copies."""

    share: float
    """The share of the test points that have any."""
    most: int
    """The most that one has."""
    radius: float
    """The usual distance to the farthest of them."""
    dimension: float
    """The dimension by which jumps were judged."""

    @property
    def are_common(self) -> bool:
        """Whether they are too many to be outvoted, and so worth a second search."""
        return self.share > 0.05

    @classmethod
    def among(cls, neighborhoods: Neighborhoods) -> Self:
        """Look for copies of the test points, by the outer ranks that copies least disturb."""
        k, distances = neighborhoods.k, neighborhoods.backend.to_host(neighborhoods.distances)
        dimension = flat_dimension(
            math.log(np.median(distances[:, k] / distances[:, k // INNER])), k
        )
        counts = _count(np, distances, len(neighborhoods.points), dimension)
        radii = distances[np.arange(len(counts)), counts]
        radius = float(np.median(radii[counts > 0])) if counts.any() else 0.0
        return cls(float((counts > 0).mean()), int(counts.max()), radius, dimension)


def without_copies(search: Search, copies: Copies, rng: np.random.Generator) -> Search:
    """A search over the first row of each group of near copies."""
    points, xp = search.points, search.points.backend.xp

    def over(rows: Array) -> Search:
        return Search(replace(points, distinct=rows), search.engine)

    chosen = rng.choice(len(points), min(len(points), _MAX_ROWS), replace=False)
    rows = points.distinct[xp.asarray(np.sort(chosen))]
    found = over(rows).neighborhoods(rows, min(copies.most + 1, len(rows) - 1))
    counts = _count(xp, found.distances, len(points), copies.dimension)
    is_copy = xp.arange(found.k + 1) <= counts[:, None]
    if copies.share > 0.5:  # the rest are most likely groups that happen to touch
        is_copy |= found.distances <= copies.radius
    firsts = rows[~(is_copy & (found.index < rows[:, None])).any(axis=1)]
    return over(firsts) if len(firsts) >= MIN_POINTS else search
