"""The level of the noise, where it can be told from the signal."""

import math

import numpy as np
from numpy.typing import NDArray

from ssvgpu.estimators.multiscale.decide.features import tail_means, tail_unevenness
from ssvgpu.estimators.multiscale.ratios import ball_dimension
from ssvgpu.estimators.multiscale.table import Table

_WHITE = 1.1  # the most by which the largest variance of white noise exceeds its law's edge
_SPREAD = 1.3  # the most by which the variances' scatter exceeds that law's, beside their chance
# The least share of a noise component that the signal's components leave unexplained.
_UNEXPLAINED = 0.85


def noise_level(table: Table, dimension: int) -> float | None:
    """The root mean square noise in a column, for data of that dimension.

    Noise is what follows the signal in the global spectrum: the first tail that is white, or else
    the one after the last large gap, if the components before that gap cannot predict it.
    """
    rank, n = len(table.variances), table.n_pca_rows - 1
    if rank < min(table.n_columns - 1, n):  # noise would leave no direction empty
        return None
    orders = np.arange(1, rank + 1)
    # The last few variances of any spectrum look white, so the tail must be most of it.
    latest = min(max(dimension + 4, rank // 4), rank - 2)
    starts = orders[(dimension <= orders) & (orders <= latest) & _is_white(table)].tolist()
    end = int(table.whitened_orders[-1])
    beyond = table.unexplained[-1, end:]
    if dimension <= end and len(beyond) and beyond[:end].mean() > _UNEXPLAINED:
        starts.append(end)
    if not starts or table.variances[starts[0] - 1] < 1.3 * table.variances[starts[0] :].mean():
        return None
    n_cells = (table.n_columns - starts[0]) * (n - starts[0]) / n
    tail = table.variances[starts[0] :].sum()
    # Noise either keeps rows that far apart, or else shows as more dimensions among close rows.
    k, n_rows = table.scale_sizes[2].tolist()
    nearby = ball_dimension(table.log_ratios[:, 2].mean(), k, n_rows)
    if table.radii[0] < table.pca_unit * math.sqrt(tail) and nearby < dimension + 0.4:
        return None
    return table.pca_unit * math.sqrt(tail / n_cells)


def _is_white(table: Table) -> NDArray[np.bool_]:
    """After each order, whether the other variances follow the Marchenko-Pastur law.

    A spectrum that falls steadily has tails that pass for white by their largest variance alone,
    but they scatter more widely.
    """
    variances, orders = table.variances, np.arange(1, len(table.variances))
    counts = len(variances) - orders
    means, squares = tail_means(variances[1:]), tail_means(variances[1:] ** 2)
    shape = counts / (max(table.n_columns, table.n_pca_rows - 1) - orders)
    is_narrow = squares / means**2 - 1 < shape * _SPREAD * (1 + 8 / counts)
    return np.asarray(np.append(is_narrow, False) & (tail_unevenness(table) < _WHITE))
