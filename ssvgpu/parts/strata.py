"""Splitting data that mix dimensions."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from ssvgpu.api import estimate
from ssvgpu.backends import Array
from ssvgpu.estimators.multiscale.by_row import DEFAULT_NEIGHBORS, check_neighbors, row_dimensions
from ssvgpu.io import as_data
from ssvgpu.neighbors import Neighborhoods, Source, with_source
from ssvgpu.parameters import Seed, check_choice
from ssvgpu.storage import take_rows

_EDGES = np.arange(-1, 7.5, 0.02)  # of the bins of log dimension
_BANDWIDTH = 3  # bins: dimensions a fifth apart can make separate modes
_MIN_SHARE = 0.02
_ROUNDS = 2  # of votes, before the last


@dataclass(frozen=True)
class Strata:
    """Rows sorted by dimension.

    Attributes
    ----------
    labels : array of shape (n_samples,)
        Each row's stratum, from 0 for the lowest dimension. A CuPy array if X is on a GPU.
    dimensions : tuple of int
        Each stratum's dimension. For intervals, pass the labels to `estimate_groups`.
    """

    labels: Array
    dimensions: tuple[int, ...]


def stratify(
    X: Any,
    *,
    n_neighbors: int = DEFAULT_NEIGHBORS,
    metric: str = "euclidean",
    backend: str = "auto",
    knn: str = "auto",
    random_state: Seed = 0,
    progress: bool | str = "auto",
) -> Strata:
    """Split the rows into strata of different dimension.

    The histogram of the rows' local dimensions is cut at its valleys, and neighbours then vote on
    each row's class. Classes that prove to have the same dimension are joined, so data of one
    dimension give one stratum. A stratum needs 2% of the rows and twice ``n_neighbors``.

    Parameters
    ----------
    X, n_neighbors
        As in `local_dimension`.
    metric, backend, knn, random_state, progress
        As in `estimate`.

    Returns
    -------
    Strata

    Examples
    --------
    >>> import numpy as np
    >>> from ssvgpu import datasets
    >>> X = np.vstack([datasets.cube(1000, m, ambient=10, random_state=m).X for m in (1, 4)])
    >>> stratify(X).dimensions
    (1, 4)
    """
    check_choice("metric", metric, ("euclidean", "cosine"))
    data, k = as_data(X), check_neighbors(n_neighbors)

    options: dict[str, Any] = {
        "metric": metric,
        "backend": backend,
        "knn": knn,
        "random_state": random_state,
        "progress": progress,
    }

    def work(origin: Source | Neighborhoods) -> Strata:
        points, xp = origin.points, origin.points.backend.xp
        rows, min_rows = row_dimensions(origin, k), max(_MIN_SHARE * len(points), 2 * k)
        votes = _Votes(rows.neighborhoods)
        # Whole numbers stand. The other values scatter, and are averaged among themselves.
        logs = xp.log(rows.values)
        levels = xp.where(rows.is_whole, logs, votes.mean(logs, ~rows.is_whole))
        levels = levels.clip(_EDGES[0], _EDGES[-1])
        counts = points.backend.to_host(xp.histogram(levels, xp.asarray(_EDGES))[0])
        cuts = _valleys(counts, min_rows)
        own = xp.searchsorted(xp.asarray(np.array(cuts, float)), levels)

        labels, classes = own, list(range(len(cuts) + 1))
        for _ in range(_ROUNDS):
            labels = votes.majority(labels, classes, own)
            sizes = {c: int((labels == c).sum()) for c in classes}
            classes = [c for c in classes if sizes[c] >= min(min_rows, max(sizes.values()))]
        labels = votes.majority(labels, classes, own)

        def dimension_of(is_member: Array) -> int:
            """By the rows' own whole numbers, which strays cannot sway, or else by an estimate."""
            orders = rows.values[is_member & rows.is_whole]
            if 2 * len(orders) > int(is_member.sum()):
                return int(xp.sort(orders)[len(orders) // 2])
            return int(estimate(take_rows(data, points.distinct[is_member]), **options))

        found = np.zeros(len(cuts) + 1, int)
        present = [c for c in classes if int((labels == c).sum())]
        found[present] = [dimension_of(labels == c) for c in present]
        dimensions = np.unique(found[present])
        labels = xp.asarray(np.searchsorted(dimensions, found))[labels]
        return Strata(points.for_every_row(labels, data), tuple(dimensions.tolist()))

    return with_source(data, work, metric, backend, knn, progress)


class _Votes:
    """Lets each row hear from the rows that have it as a neighbour, itself included.

    Where a sparse stratum touches a dense one, its rows have the dense one's as neighbours, but
    not the other way round. So these votes come from a row's own stratum.
    """

    def __init__(self, neighborhoods: Neighborhoods) -> None:
        self._xp, self._size = neighborhoods.backend.xp, neighborhoods.k + 1
        self._listed = self._xp.searchsorted(
            neighborhoods.index[:, 0].copy(), neighborhoods.index.reshape(-1)
        )

    def _sum(self, values: Array) -> Array:
        weights = self._xp.repeat(values.astype(np.float64), self._size)
        return self._xp.bincount(self._listed, weights, minlength=len(values))

    def mean(self, values: Array, is_voter: Array) -> Array:
        """The mean of the voters' values, taken twice over."""
        n_votes = self._sum(is_voter).clip(1)
        return self._sum(self._sum(values * is_voter) / n_votes * is_voter) / n_votes

    def majority(self, labels: Array, classes: list[int], own: Array) -> Array:
        """The class with the most votes, or on a tie the one nearest to the row's own."""
        xp = self._xp
        tallies = xp.stack([self._sum(labels == c) - abs(own - c) / 1000 for c in classes])
        return xp.asarray(np.array(classes))[tallies.argmax(axis=0)]


def _valleys(counts: NDArray[np.int64], min_rows: float) -> list[float]:
    """The lowest points between modes that are twice as high, with enough rows on each side."""
    density = gaussian_filter1d(counts.astype(float), _BANDWIDTH)
    peaks, found = find_peaks(density, prominence=0)
    modes = peaks[found["prominences"] > density[peaks] / 2]
    cuts, start = [], 0
    for left, right in pairwise(modes):
        lowest = np.flatnonzero(density[left:right] == density[left:right].min())
        cut = left + int(lowest.mean())
        if min(counts[start:cut].sum(), counts[cut:].sum()) >= min_rows:
            cuts.append(float(_EDGES[cut]))
            start = cut
    return cuts
