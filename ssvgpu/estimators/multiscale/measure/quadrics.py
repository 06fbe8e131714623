"""Equations of second degree that the data satisfy.

A manifold of high dimension can curl up so tightly that no neighbourhood looks flat, and the data
seem to fill their hull. But then the coordinates are not free. Where some quadratic functions of
them are constant over the whole sample, the rank of their gradients counts the dimensions lost.
"""

import math

import numpy as np

from ssvgpu.backends import Array, Backend
from ssvgpu.estimators.multiscale.measure.pca import FLOOR

_MAX_ORDER = 50  # the cost grows with its sixth power
_STRONG = 1.5  # the log of the ratio of two successive eigenvalues
_ROWS_PER_TERM = 1.5, 3  # the least and the most
# Variances are taken as shares of the least that sampling leaves of a Gaussian's. One function is
# constant below the first, which is half that of the squared length in a 50-ball. Several are
# below the second, which is under that of a cube's squares, if a strong gap follows them.
_ALONE, _TOGETHER = 0.02, 0.3
_GRADIENT_ROWS = 16
_VANISHED = 1e-3  # of the largest squared gradient


def count_equations(backend: Backend, white: Array) -> int:
    """The number of independent equations that rows of unit covariance satisfy.

    It is -1 if the rows are too few to tell, or the columns too many.
    """
    xp, order = backend.xp, white.shape[1]
    n_terms = order * (order + 3) // 2
    if not 1 < order <= _MAX_ORDER or len(white) < _ROWS_PER_TERM[0] * n_terms + 20:
        return -1
    n = len(white := white[: max(_ROWS_PER_TERM[1] * n_terms, 1000)])
    first, second = map(xp.asarray, np.triu_indices(order))
    # Each term has unit variance in Gaussian data.
    weights = xp.where(first == second, math.sqrt(0.5), 1.0)
    terms = xp.concatenate([white, white[:, first] * white[:, second] * weights], axis=1)
    terms -= terms.mean(axis=0)
    covariance = terms.T @ terms / n
    shares = (
        backend.to_host(xp.linalg.eigvalsh(covariance)) / (1 - math.sqrt(len(covariance) / n)) ** 2
    )
    gaps = np.diff(np.log(shares.clip(FLOOR)))
    limits = np.where(np.arange(len(gaps)) == 0, _ALONE, _TOGETHER)
    n_equations = (
        int(max(np.flatnonzero((shares[:-1] < limits) & (gaps > _STRONG)), default=-1)) + 1
    )
    if n_equations < 2:
        return n_equations

    equations = xp.linalg.eigh(covariance)[1][:, :n_equations].T
    halves = xp.zeros((n_equations, order, order))
    halves[:, first, second] = equations[:, order:] * weights
    hessians = halves + halves.transpose(0, 2, 1)
    gradients = (hessians @ white[:_GRADIENT_ROWS].T + equations[:, :order, None]).transpose(
        2, 0, 1
    )
    values = backend.to_host(xp.linalg.eigvalsh(gradients.transpose(0, 2, 1) @ gradients))
    logs = np.log((values[:, ::-1] / values[:, -1:]).clip(_VANISHED)).mean(axis=0)
    gaps = -np.diff(logs)
    return int(gaps.argmax()) + 1 if gaps.max() > _STRONG else order
