"""What the estimators that work from each test point's neighbours have in common."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.backends.ranking import TIE
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.base import DimensionEstimator, Rule
from ssvgpu.neighbors import Neighborhoods, Survey
from ssvgpu.parameters import check_integer

TARGET_ERROR = 0.01
_FIRST_QUERIES = 512
_CHECKED_QUERIES = 2048
_GROUPS, _MIN_GROUP = 16, 5
_Z_90 = 1.753  # Student's t, for 16 groups
MAX_NEIGHBORS = 4096
TIES_REMEDY = (
    "as on a grid or with small counts. Use the default method, or add jitter as wide as a step."
)


class NeighborEstimator(DimensionEstimator):
    """Measures each test point's neighbourhood, and combines the measurements into a dimension."""

    most_tied: ClassVar[float] = 0.5
    """The share of the steps from one neighbour to the next that may be ties."""

    @abstractmethod
    def _measure(self, neighborhoods: Neighborhoods) -> Array:
        """A row of statistics for each test point, on the back end."""

    @abstractmethod
    def _combine(self, statistics: Floats, k: int, n_rows: int) -> float:
        """The dimension that some test points' finite statistics give."""

    def _details(self, statistics: Floats, neighborhoods: Neighborhoods) -> dict[str, Any]:
        """Any further fields of `Estimate`."""
        return {}

    def _check(self) -> None:
        """Check any further parameters."""

    @abstractmethod
    def reach(self) -> int:
        """How many neighbours it takes."""

    def _rule(self, rng: np.random.Generator, n_queries: int | None) -> Rule:
        reach = self.reach()
        self._check()
        first = check_integer("n_queries", n_queries or _FIRST_QUERIES, 10)

        def rule(survey: Survey) -> dict[str, Any]:
            n_rows, n, parts = len(survey.points), first, list[Floats]()
            while True:
                found = self._checked(survey.take(n, min(reach, n_rows - 1)))
                fresh = self._measure(found[sum(map(len, parts)) :])
                parts.append(found.backend.to_host(fresh))
                statistics, n = np.concatenate(parts), len(found)
                statistics = statistics[np.isfinite(statistics).all(axis=1)]
                dimension, error = self._with_error(statistics, found.k, n_rows)
                # The more of the rows are test points, the less the others can change.
                variance = n * (error / dimension) ** 2
                needed = variance / (TARGET_ERROR**2 + variance / n_rows)
                if n_queries or not needed > n or n == len(survey):
                    break
                n = math.ceil(1.25 * needed)
            interval = (max(dimension - _Z_90 * error, 0), dimension + _Z_90 * error)
            return {
                "dimension": dimension,
                "standard_error": error if math.isfinite(error) else None,
                "interval": interval if math.isfinite(error) else None,
                "n_queries": n,
                **self._details(statistics, found),
            }

        return rule

    def _checked(self, neighborhoods: Neighborhoods) -> Neighborhoods:
        """The neighbourhoods without far outliers, or an error if too many distances are tied."""
        sample = neighborhoods.distances[:: len(neighborhoods) // _CHECKED_QUERIES + 1]
        distances = neighborhoods.backend.to_host(sample)
        k = _last_before_cliff(distances)
        tied = float((distances[:, 2 : k + 1] <= distances[:, 1:k] * TIE).mean())
        if tied > self.most_tied:
            raise self._ties(f"{tied:.0%} of the distances to neighbours are tied")
        return neighborhoods.nearest(k)

    def _ties(self, finding: str) -> ValueError:
        return ValueError(f"{type(self).__name__} is undefined here: {finding}, {TIES_REMEDY}")

    def _with_error(self, statistics: Floats, k: int, n_rows: int) -> tuple[float, float]:
        """The dimension, and its standard error from the scatter of groups of test points."""
        dimension = float(self._combine(statistics, k, n_rows)) if len(statistics) > 1 else math.nan
        if not 0 < dimension < math.inf:
            raise self._ties("the distances are all but equal")
        if len(statistics) < _GROUPS * _MIN_GROUP:
            return dimension, math.nan
        groups = [self._combine(part, k, n_rows) for part in np.array_split(statistics, _GROUPS)]
        return dimension, float(np.std(groups, ddof=1)) / math.sqrt(_GROUPS)


class LocalEstimator(NeighborEstimator):
    """Gives each test point a dimension, and averages them."""

    reads_rows: ClassVar[bool] = True
    """Whether it needs more than the distances from each test point."""

    n_neighbors: int = 20

    def reach(self) -> int:
        return check_neighbors(self.n_neighbors)

    @abstractmethod
    def _local(self, neighborhoods: Neighborhoods) -> Array:
        """The dimension at each test point of one batch."""

    def _measure(self, neighborhoods: Neighborhoods) -> Array:
        values = neighborhoods.map(self._local) if self.reads_rows else self._local(neighborhoods)
        return values[:, None]

    def _combine(self, statistics: Floats, k: int, n_rows: int) -> float:
        return float(without_outliers(statistics[:, 0]).mean())

    def by_row(self) -> tuple[int, Callable[[Neighborhoods], Array]]:
        """For `local_dimension`: how many neighbours it takes, and its function of them."""
        self._check()

        def measure(neighborhoods: Neighborhoods) -> Array:
            xp, most = neighborhoods.backend.xp, neighborhoods.points.n_columns
            values = self._measure(self._checked(neighborhoods))[:, 0]
            # Where all neighbours are equally far, as from an outlier, no dimension is too high.
            return xp.where((values > 0) & (values < 10 * most), values, most)

        return self.reach(), measure


def check_neighbors(n_neighbors: int) -> int:
    """A number of neighbours, or an error."""
    return check_integer("n_neighbors", n_neighbors, 3, MAX_NEIGHBORS)


def _last_before_cliff(distances: Floats) -> int:
    """The rank of the last neighbour before any far outliers, which few rows can bring in."""
    outer = distances[:64, 8:]
    cliffs = np.flatnonzero((outer[:, 1:] / 10 > outer[:, :-1]).mean(axis=0) > 0.5)
    return 8 + int(cliffs[0]) if len(cliffs) else int(distances.shape[1]) - 1


def without_outliers(values: Floats) -> Floats:
    """Drop the values of far outliers, which are over ten times those of nine rows in ten."""
    return values[values <= 10 * np.quantile(values, 0.9, method="lower")]


def log_distances(neighborhoods: Neighborhoods) -> Array:
    """The logs of the distances to the neighbours, over that to the last."""
    distances = neighborhoods.distances
    return neighborhoods.backend.xp.log(distances[:, 1:] / distances[:, -1:])
