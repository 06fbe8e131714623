"""Measuring the data over a ladder of scales, in one pass."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.copies import Copies
from ssvgpu.estimators.multiscale.ratios import INNER, ball_dimension, flat_dimension
from ssvgpu.estimators.multiscale.spectra import Gaps, local_gaps
from ssvgpu.neighbors import Neighborhoods, Request, Search
from ssvgpu.points import Points

# A rung's precision and cost both grow with test points times neighbours, so the larger sizes
# take a quarter of the test points. Coarser rungs take 128 neighbours from ever fewer rows.
FINE_SIZES = (8, 16, 32)
WIDE_SIZES = (64, 128, 256)
_WIDE_SHARE = 4
_COARSE_SIZE = 128
_LEAST_ERROR = 0.005  # of a rung: `ball_dimension` is no more exact, and a lattice shows no scatter
_SPECTRUM_POINTS = 6  # for each test point, in all the neighbourhoods that a rung decomposes


@dataclass(frozen=True)
class Rung:
    """Neighbourhoods of one size, from some of the rows."""

    neighborhoods: Neighborhoods
    n_rows: int
    n_spectra: int

    @property
    def k(self) -> int:
        """The number of neighbours."""
        return self.neighborhoods.k

    @property
    def is_local(self) -> bool:
        """Whether the neighbourhoods overlap little enough to count as separate evidence."""
        return 8 * self.k <= self.n_rows

    @cached_property
    def _ends(self) -> Floats:
        found = self.neighborhoods
        ends = found.distances[:, found.backend.xp.asarray(np.array([self.k // INNER, self.k]))]
        ends = ends.clip(min=np.finfo(float).tiny)
        return found.backend.to_host(ends)

    @cached_property
    def log_ratios(self) -> Floats:
        """Each test point's log ratio of distances, held to thrice the usual one at most."""
        ratios = np.diff(np.log(self._ends))[:, 0]
        return np.asarray(np.minimum(ratios, 3 * np.quantile(ratios, 0.9)))

    @property
    def radius(self) -> float:
        """The median distance to the last neighbour."""
        return float(np.median(self._ends[:, 1]))

    @cached_property
    def dimension(self) -> float:
        """The dimension by distance ratios, allowing for the edge of the data."""
        return float(ball_dimension(self.log_ratios.mean(), self.k, self.n_rows))

    @property
    def flat_dimension(self) -> float:
        """The dimension by distance ratios, with no such allowance."""
        return min(flat_dimension(self.log_ratios.mean(), self.k), self.dimension)

    @property
    def error(self) -> float:
        """The relative standard error of both."""
        ratios = self.log_ratios
        return float(ratios.std() / (ratios.mean() or 1) / math.sqrt(len(ratios)))

    @cached_property
    def gaps(self) -> Gaps:
        """The gaps in the neighbourhoods' spectra."""
        found = self.neighborhoods[: self.n_spectra]
        return Gaps(found.backend.to_host(local_gaps(found)), self.k)


class Trend(NamedTuple):
    """A line through the log dimensions of the finest rungs."""

    start: float
    """Its dimension at the finest rung."""
    slope: float
    """Its rise for each doubling of the neighbours."""
    error: float
    """The standard error of the slope."""


@dataclass(frozen=True)
class Ladder:
    """Rungs from fine to coarse."""

    rungs: tuple[Rung, ...]

    @classmethod
    def climb(cls, search: Search, n_queries: int, rng: np.random.Generator) -> Self:
        """Find the neighbourhoods of every rung."""
        points, xp, n = search.points, search.points.backend.xp, len(search.points)
        chosen = rng.choice(n, min(n_queries, n), replace=False)
        queries = points.distinct[xp.asarray(chosen)]
        few = queries[: max(n_queries // _WIDE_SHARE, 16)]

        plan = [
            (some, fit, n)
            for some, sizes in ((queries, FINE_SIZES), (few, WIDE_SIZES))
            if (fit := [k for k in sizes if k < n])
        ]
        n_rows = n // 8
        while n_rows >= 2 * _COARSE_SIZE:
            plan.append((few[: max(len(few) // 2, 16)], [_COARSE_SIZE], n_rows))
            n_rows //= 4

        def pool(size: int) -> Array:
            if size == n:
                return points.distinct
            return points.distinct[xp.asarray(np.sort(rng.choice(n, size, replace=False)))]

        found = _serve(search, [Request(some, sizes[-1], pool(size)) for some, sizes, size in plan])
        budget = _SPECTRUM_POINTS * n_queries
        rungs = (
            Rung(neighborhoods.nearest(k), size, max(min(budget // k, n_queries // 4), 16))
            for neighborhoods, (_, sizes, size) in zip(found, plan, strict=True)
            for k in sizes
        )
        return cls(tuple(rungs))

    @property
    def rows_to_decompose(self) -> list[Array]:
        """The numbers of the rows that `Rung.gaps` read, with repeats."""
        return [rung.neighborhoods.index[: rung.n_spectra].reshape(-1) for rung in self.rungs]

    def reading(self, points: Points) -> Self:
        """The same ladder, with its rows read from these points."""
        found = (replace(rung.neighborhoods, points=points) for rung in self.rungs)
        pairs = zip(self.rungs, found, strict=True)
        return type(self)(tuple(replace(rung, neighborhoods=own) for rung, own in pairs))

    @property
    def fine_dimension(self) -> float:
        """The dimension by distance ratios on the two finest rungs."""
        return math.exp(np.mean([math.log(rung.dimension) for rung in self.rungs[:2]]))

    def trend(self, *, flat: bool = False) -> Trend:
        """How the dimension changes over the five finest rungs."""
        rungs = self.rungs[:5]
        logs = np.log([rung.flat_dimension if flat else rung.dimension for rung in rungs])
        if len(rungs) < 2:
            return Trend(math.exp(logs[0]), 0, math.inf)
        steps = np.log2([rung.k / rung.n_rows * rungs[0].n_rows / rungs[0].k for rung in rungs])
        weights = [1 / max(rung.error, _LEAST_ERROR) for rung in rungs]
        (slope, start), covariance = np.polyfit(steps, logs, 1, w=weights, cov="unscaled")
        return Trend(math.exp(start), float(slope), math.sqrt(covariance[0, 0]))

    def coarser_than(self, radius: float) -> Self:
        """The rungs beyond a radius, or else the coarsest."""
        beyond = tuple(rung for rung in self.rungs if rung.radius > radius)
        return replace(self, rungs=beyond or self.rungs[-1:])

    def near_copies(self) -> Copies:
        """The near copies in the largest neighbourhoods."""
        return Copies.among(max(self.rungs, key=lambda rung: (rung.n_rows, rung.k)).neighborhoods)


def _serve(search: Search, requests: list[Request]) -> list[Neighborhoods]:
    """Serve the requests. The second's queries lead the first's, so they are searched only once."""
    if len(requests) < 2 or len(requests[1].queries) == len(requests[0].queries):
        return search.serve(requests)
    fine, wide, *coarse = requests
    rest, *found = search.serve(
        [replace(fine, queries=fine.queries[len(wide.queries) :]), wide, *coarse]
    )
    return [Neighborhoods.join([found[0].nearest(fine.k), rest]), *found]
