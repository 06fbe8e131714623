"""`Table`: all that the default method knows of a data set, in a few thousand numbers."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ssvgpu.estimators.ball import Floats

N_GROUPS = 8
"""The test points are dealt into so many groups, whose scatter gives the standard error."""
N_COMPONENTS = 96
"""The most principal components, and the most local eigenvalues, that are looked at one by one."""

_GROUPED = ("log_ratios", "log_spectra", "volumes", "shared", "whitened_ratios", "whitened_shared")


@dataclass(frozen=True)
class Table:
    """The measurements, in NumPy arrays on the host.

    The first axis of those marked "by group" runs over the groups of test points.
    """

    n_rows: int
    n_queries: int
    near_copies: float
    """The share of the test points that had near copies, if those were set aside."""

    # Distances to neighbours, at each scale.
    scale_sizes: NDArray[np.int64]
    """The number of neighbours k, and of the rows that they were taken from. Shape (scales, 2)."""
    radii: Floats
    """The median distance to the k-th neighbour, in the user's units."""
    log_ratios: Floats
    """By group: the mean log of that distance over the distance to the (k/4)-th."""
    ratio_spreads: Floats
    """The standard deviation of that log ratio over the test points."""
    radius_spreads: Floats
    """The interquartile range of the log distance, which shows how uneven the density is."""

    # The shapes of neighbourhoods.
    spectrum_sizes: NDArray[np.int64]
    """The number of points in each kind of neighbourhood."""
    log_spectra: Floats
    """By group: for each kind, the mean logs of the local PCA's variances over the first one."""
    gap_spreads: Floats
    """The standard deviation, over the neighbourhoods, of each step in those logs."""
    volumes: Floats
    """By group: the mean volume of sampled simplices of each order, as `Simplices` gives it."""

    # The order of distances.
    n_subsample: int
    shared: Floats
    """By group: the statistics of `shared_neighbors` in a subsample of that many rows."""

    # Global PCA.
    n_pca_rows: int
    n_columns: int
    """The number of columns that vary."""
    variances: Floats
    """Those above rounding, largest first, in units of ``pca_unit`` squared."""
    pca_unit: float
    deviations: Floats
    """Each component's mean absolute value at unit variance: 0.8 if it is normal."""
    roundness: Floats
    """The variance of the squared length in the first p components, over that for a Gaussian."""

    # The leading components at equal variance, for several numbers of them.
    whitened_orders: NDArray[np.int64]
    """Those numbers. The last is where the global spectrum ends, or has its last large gap."""
    n_whitened: int
    whitened_ratios: Floats
    whitened_shared: Floats
    """By group, as ``log_ratios`` and ``shared``."""
    unexplained: Floats
    """For each number, the share of each component that the neighbours' values fail to predict."""
    n_equations: int
    """How many quadratic equations hold among the last number of components, or -1 if unknown."""

    def averaged(self, weights: Floats) -> Self:
        """In place of the groups, a weighted mean of them for each row of the weights."""
        shares = weights / weights.sum(axis=1, keepdims=True)
        means: dict[str, Any] = {
            name: np.tensordot(shares, getattr(self, name), 1) for name in _GROUPED
        }
        return replace(self, **means)


def by_group(values: Floats) -> Floats:
    """Means over the first axis, within each group. Too few values are used again."""
    values = values[np.arange(max(len(values), N_GROUPS)) % len(values)]
    parts = np.array_split(values, N_GROUPS)
    return np.array([part.sum(axis=0) * (N_GROUPS / len(values)) for part in parts])
