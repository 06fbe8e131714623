"""Measuring the leading principal components, each scaled to unit variance.

That undoes unequal axes, and leaves out noise and the finest bends. If the data fill their first p
components, they show p dimensions there. If a later component is only a bend, the neighbours in
the first p predict it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import Array, Block, Candidates
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.measure import quadrics
from ssvgpu.estimators.multiscale.measure.pca import GlobalPCA
from ssvgpu.estimators.multiscale.measure.shared import shared_neighbors
from ssvgpu.estimators.multiscale.ratios import INNER, log_ratios
from ssvgpu.estimators.multiscale.table import N_COMPONENTS, by_group

_ORDERS = (4, 8, 16, 32, 64)
_ROWS, _CANDIDATES, K = 1536, 24, 16
_PREDICTED_ROWS, _PREDICTORS = 512, 8
_LARGE_GAP = 1.2  # the log of the ratio of two successive variances


def _orders(pca: GlobalPCA) -> NDArray[np.int64]:
    """`_ORDERS`, and then where the signal most likely ends, as far as there are components."""
    rank = len(pca.variances)
    gaps = -np.diff(np.log(pca.variances[:N_COMPONENTS]))
    large = np.flatnonzero(gaps > _LARGE_GAP) + 1
    if rank <= N_COMPONENTS and (rank < pca.n_columns or not len(large)):
        end = rank
    else:
        end = int(large[-1] if len(large) else gaps.argmax() + 1)
    return np.minimum([*_ORDERS, end], rank)


def measure(pca: GlobalPCA) -> dict[str, Array]:
    """A few statistics for each row and for each component, on the back end."""
    xp, rows = pca.backend.xp, pca.whitened[:_ROWS]
    neighbors, distances = _graphs(pca, rows)
    k, own = min(K, len(rows) - 1), rows[:_PREDICTED_ROWS]
    predicted = rows[neighbors[:, :_PREDICTED_ROWS, :_PREDICTORS]].mean(axis=2)
    scatter = (own**2).sum(axis=0) + (predicted**2).sum(axis=1)
    return {
        "whitened inner": distances[:, :, k // INNER - 1],
        "whitened outer": distances[:, :, k - 1],
        "whitened shared": shared_neighbors(xp, neighbors, distances, n_sizes=1),
        "unexplained": ((own - predicted) ** 2).sum(axis=1) / scatter.clip(np.finfo(float).tiny),
        "deviations": abs(pca.whitened).mean(axis=0),
        "length variances": _length_variances(pca),
    }


def _graphs(pca: GlobalPCA, rows: Array) -> tuple[Array, Array]:
    """Each row's nearest others and their distances, in order, for each distinct order.

    Whitened rows lie near the origin, so one search in float64 is exact enough.
    """
    backend, xp, orders, n = pca.backend, pca.backend.xp, np.unique(_orders(pca)), len(rows)
    shape = len(orders), n, min(_CANDIDATES + 1, n)
    squared, positions = xp.full(shape, np.inf), xp.zeros(shape, np.int64)
    for i, order in enumerate(orders.tolist()):
        block = Block(backend, xp.ascontiguousarray(rows[:, :order]))
        backend.nearest(block, 0, block, Candidates(squared[i], positions[i]))
    starts = xp.arange(0, squared.size, shape[2]).reshape(len(orders), n, 1)
    ranked = xp.argsort(squared, axis=2)[:, :, 1:] + starts
    return positions.take(ranked), xp.sqrt(squared.take(ranked).clip(1e-12))


def _length_variances(pca: GlobalPCA) -> Array:
    """For each p, the variance of the squared distance from the best centre in p components.

    It is zero on a sphere, which tells one of any dimension from a ball.
    """
    xp, white = pca.backend.xp, pca.whitened
    squares = (white**2 * xp.asarray(pca.variances[:N_COMPONENTS])).cumsum(axis=1)
    squares -= squares.mean(axis=0)
    by_moving_the_centre = xp.triu(white.T @ squares / len(white)) ** 2
    return (squares**2).mean(axis=0) - by_moving_the_centre.sum(axis=0)


def summarise(pca: GlobalPCA, results: dict[str, Floats]) -> dict[str, Any]:
    """The fields of `Table` that follow from the results of `measure`, and the equations."""
    orders = _orders(pca)
    graph = np.unique(orders, return_inverse=True)[1]
    ends = zip(results["whitened inner"][graph], results["whitened outer"][graph], strict=True)
    gaussian = 2 * (pca.variances[:N_COMPONENTS] ** 2).cumsum()
    return {
        "whitened_orders": orders,
        "n_whitened": min(len(pca.whitened), _ROWS),
        "whitened_ratios": by_group(np.transpose([log_ratios(*pair) for pair in ends])),
        "whitened_shared": by_group(results["whitened shared"][graph].swapaxes(0, 1)),
        "unexplained": results["unexplained"][graph],
        "deviations": results["deviations"],
        "roundness": results["length variances"] / gaussian,
        "n_equations": quadrics.count_equations(pca.backend, pca.whitened[:, : orders[-1]]),
    }
