"""Dimension from the growth of distances, between the (k/4)-th neighbour and the k-th.

On an unbounded flat of dimension m the log of that ratio has mean (psi(k) - psi(k/4)) / m. Real
neighbourhoods run into the edge of the data, the more so the higher m is, and the plain estimate
then falls far short: 27 for a 40-ball of 10,000 points. `ball_dimension` removes that bias.
"""

from functools import cache
from types import ModuleType
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, digamma

from ssvgpu.backends import Array

Floats: TypeAlias = NDArray[np.float64]

INNER = 4  # the ratio's inner rank is k // INNER

_DIMENSIONS = np.geomspace(1, 1000, 31)
_LOG_SHARES = np.linspace(-24, 0, 121)


def flat_dimension(log_ratio: float, k: int) -> float:
    """The dimension of an unbounded flat with this mean log ratio."""
    return float((digamma(k) - digamma(k // INNER)) / max(log_ratio, np.finfo(float).eps))


def ball_dimension(log_ratio: Array, k: int, n_rows: int, xp: ModuleType = np) -> Array:
    """The dimension, up to 1000, of a ball of ``n_rows`` points with this mean log ratio."""
    shares = digamma([k // INNER, k]) - digamma(n_rows)  # log shares of the rows within each rank
    expected = np.array([np.diff(np.interp(shares, _LOG_SHARES, row))[0] for row in _log_radii()])
    ratio = xp.maximum(log_ratio, expected[-1])
    knots = (xp.asarray(-np.log(expected)), xp.asarray(np.log(_DIMENSIONS)))
    return xp.exp(xp.interp(-xp.log(ratio), *knots)) * xp.minimum(float(expected[0]) / ratio, 1)


@cache
def _log_radii() -> Floats:
    """For each dimension and share, the mean log radius that holds that share of a unit ball."""
    m = _DIMENSIONS[:, None, None]
    offset = ((np.arange(8) + 0.5) / 8)[:, None] ** (1 / m)  # quantiles of a point's own radius
    radius = (1 + offset) * np.linspace(0, 1, 162)[1:-1] ** (1 + 2 / np.sqrt(m))

    def cap(height: Floats) -> Floats:
        """The share of a unit ball that lies beyond a plane at this signed height."""
        smaller = betainc((m + 1) / 2, 0.5, 1 - height.clip(-1, 1) ** 2) / 2
        return np.asarray(np.where(height > 0, smaller, 1 - smaller))

    # Two balls meet in a lens: a cap of each, cut by one plane.
    plane = (1 + offset**2 - radius**2) / (2 * offset)
    lens = cap(plane) + radius**m * cap((offset - plane) / radius)
    log_shares, log_radii = np.log(lens.clip(np.finfo(float).tiny)), np.log(radius)

    def invert(i: int, j: int) -> Floats:
        below = np.minimum(_LOG_SHARES - log_shares[i, j, 0], 0)  # where the share grows as r^m
        within = np.interp(_LOG_SHARES, log_shares[i, j], log_radii[i, j])
        return np.asarray(within + below / _DIMENSIONS[i])

    return np.array([np.mean([invert(i, j) for j in range(8)], axis=0) for i in range(len(m))])
