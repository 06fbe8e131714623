"""The distribution of the distances between all pairs, from which CD and GCD work."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ssvgpu.backends import batches
from ssvgpu.backends.histogram import EDGES
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.base import DimensionEstimator, Rule
from ssvgpu.estimators.classical.base import TARGET_ERROR, TIES_REMEDY, without_outliers
from ssvgpu.neighbors import Survey
from ssvgpu.parameters import check_integer
from ssvgpu.progress import each

_FIRST_QUERIES = 1024
_GAP = 8  # an empty span of distances this wide sets off near copies, outliers or other clusters


@dataclass(frozen=True)
class Pairs:
    """The distances from some test points to all other rows, in units of ``length``."""

    distances: Floats
    """The distances that occur, in rising order."""
    counts: Floats
    nearest: Floats
    """Each test point's distance to its nearest neighbour."""
    n_rows: int
    length: float

    def within(self, radii: Floats) -> Floats:
        """The number of pairs no farther apart than each radius."""
        return np.append(0, self.counts.cumsum())[np.searchsorted(self.distances, radii, "right")]

    def too_few_values(self, method: str) -> ValueError:
        """The error for distances that are nearly all tied."""
        return ValueError(f"{method} is undefined here: most distances are tied, {TIES_REMEDY}")


class PairEstimator(DimensionEstimator):
    """Counts pairs a tile at a time, doubling the test points until the answer holds to 1%."""

    @abstractmethod
    def _read(self, pairs: Pairs) -> dict[str, Any]:
        """The dimension and any further fields of `Estimate`."""

    @abstractmethod
    def _check(self) -> None:
        """Check the method's own parameters."""

    def _rule(self, rng: np.random.Generator, n_queries: int | None) -> Rule:
        self._check()
        first = check_integer("n_queries", n_queries or _FIRST_QUERIES, 10)

        def rule(survey: Survey) -> dict[str, Any]:
            source, backend, xp = survey.source, survey.points.backend, survey.points.backend.xp
            counts = xp.zeros(len(EDGES), np.int64)
            done, n, length, before = 0, min(first, len(survey)), 0.0, np.inf
            while True:
                nearest = backend.to_host(survey.take(n, 1).distances[:, 1])
                length = length or float(np.median(nearest))
                closest = max(nearest.min() / length, 1e-15) ** 2
                fresh = survey.queries(slice(done, n))
                most = backend.batch_bytes // (8 * min(survey.points.n_columns, 2**12))
                count = partial(source.count_pairs, length=length)
                counts += sum(each(count, (fresh[part] for part in batches(len(fresh), most))))
                pairs = _pairs(backend.to_host(counts).astype(float), closest, nearest / length)
                result = self._read(
                    Pairs(*pairs, len(survey.points), survey.points.in_user_units(length))
                )
                if (
                    n_queries
                    or n == len(survey)
                    or abs(before / result["dimension"] - 1) < TARGET_ERROR
                ):
                    return result | {"n_queries": n}
                done, n, before = n, min(2 * n, len(survey)), result["dimension"]

        return rule


def _pairs(histogram: Floats, closest: float, nearest: Floats) -> tuple[Floats, Floats, Floats]:
    """The distances, their counts and the nearest ones, without outliers or a row's own."""
    first = int(np.searchsorted(EDGES, np.float32(closest), "right")) - 1
    counts = histogram[first:].copy()
    counts[0] = max(histogram[: first + 1].sum() - len(nearest), 1)
    used = np.flatnonzero(counts)
    distances, counts = np.sqrt(EDGES[first + used].astype(float)), counts[used]

    # A gap that few pairs precede ends the near copies, and any later one ends the data.
    gaps = np.flatnonzero(distances[1:] > _GAP * distances[:-1]) + 1
    is_early = counts.cumsum()[gaps - 1] <= 10 * len(nearest)
    kept = slice(max(gaps[is_early], default=0), min(gaps[~is_early], default=None))
    return distances[kept], counts[kept], without_outliers(nearest)
