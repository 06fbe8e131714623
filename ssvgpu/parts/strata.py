"""Splitting data that mix dimensions."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from ssvgpu.api import estimate
from ssvgpu.backends import Array, take_rows
from ssvgpu.neighbors import Neighborhoods, Source, all_rows, with_source
from ssvgpu.parameters import Seed, check_choice
from ssvgpu.parts.local import (
    DEFAULT_NEIGHBORS,
    check_neighbors,
    for_every_row,
    row_dimensions,
)
from ssvgpu.points import as_matrix
from ssvgpu.result import Estimate

_EDGES = np.arange(-1, 7.5, 0.02)  # of the bins of log dimension
_BANDWIDTH = 4  # bins: dimensions a fifth apart can make separate modes
_MIN_SHARE = 0.02


@dataclass(frozen=True)
class Strata:
    """Rows sorted by dimension.

    Attributes
    ----------
    labels : array of shape (n_samples,)
        Each row's stratum, from 0 for the lowest dimension. A CuPy array if X is on a GPU.
    estimates : tuple of Estimate
        Each stratum's estimate, from its rows alone.
    """

    labels: Array
    estimates: tuple[Estimate, ...]

    @property
    def dimensions(self) -> tuple[int, ...]:
        """Each stratum's dimension."""
        return tuple(int(result) for result in self.estimates)


def stratify(
    X: Any,
    *,
    n_neighbors: int = DEFAULT_NEIGHBORS,
    metric: str = "euclidean",
    backend: str = "auto",
    knn: str = "auto",
    random_state: Seed = 0,
) -> Strata:
    """Split the rows into strata of different dimension.

    The rows' local dimensions are smoothed over neighbours and cut at the valleys of their
    histogram. Strata that then prove to have the same dimension are joined, so data of one
    dimension give one stratum. A stratum needs 2% of the rows and twice ``n_neighbors``.

    Parameters
    ----------
    X, n_neighbors
        As in `local_dimension`.
    metric, backend, knn, random_state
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
    data, k = as_matrix(X), check_neighbors(n_neighbors)

    def measure(search: Source | Neighborhoods) -> tuple[Array, list[float]]:
        points, xp = search.points, search.points.backend.xp
        neighborhoods = all_rows(search, k)
        levels = _smooth(xp.log(row_dimensions(neighborhoods)), neighborhoods)
        levels = levels.clip(_EDGES[0], _EDGES[-1])
        counts = points.backend.to_host(xp.histogram(levels, xp.asarray(_EDGES))[0])
        cuts = _valleys(counts, max(_MIN_SHARE * len(points), 2 * k))
        return for_every_row(levels, points, like=data), cuts

    levels, cuts = with_source(data, measure, metric, backend, knn)
    while True:
        labels = sum((levels > cut for cut in cuts), (levels * 0).astype(np.int64))
        estimates = tuple(
            estimate(
                take_rows(data, labels == label),
                metric=metric,
                backend=backend,
                knn=knn,
                random_state=random_state,
            )
            for label in range(len(cuts) + 1)
        )
        distinct = [cut for i, cut in enumerate(cuts) if int(estimates[i]) < int(estimates[i + 1])]
        if distinct == cuts:
            return Strata(labels, estimates)
        cuts = distinct


def _smooth(values: Array, neighborhoods: Neighborhoods) -> Array:
    """Twice replace each value by the mean over the rows that have its row as a neighbour.

    Where a sparse stratum touches a dense one, its rows have the dense one's as neighbours, but
    not the other way round. So these votes come from a row's own stratum.
    """
    xp, n = neighborhoods.backend.xp, len(values)
    listed = xp.searchsorted(neighborhoods.points.distinct, neighborhoods.index.reshape(-1))
    votes = xp.bincount(listed, minlength=n)
    for _ in range(2):
        values = xp.bincount(listed, xp.repeat(values, neighborhoods.k + 1), minlength=n) / votes
    return values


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
