"""How a uniform unit ball looks from the points inside it."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

Floats: TypeAlias = NDArray[np.float64]

BALL_QUANTILES = (np.arange(8)[:, None] + 0.5) / 8
"""The points that stand for all: the share of the ball that lies nearer its centre than each."""


def log_radii(dimension: float, log_shares: Floats) -> Floats:
    """The log radii that hold given shares of the ball, with a row for each of `BALL_QUANTILES`."""
    m, offset = dimension, BALL_QUANTILES ** (1 / dimension)
    radius = (1 + offset) * np.linspace(0, 1, 162)[1:-1] ** (1 + 2 / np.sqrt(m))

    def cap(height: Floats) -> Floats:
        """The share of a unit ball that lies beyond a plane at this signed height."""
        smaller = betainc((m + 1) / 2, 0.5, 1 - height.clip(-1, 1) ** 2) / 2
        return np.asarray(np.where(height > 0, smaller, 1 - smaller))

    # Two balls meet in a lens: a cap of each, cut by one plane.
    plane = (1 + offset**2 - radius**2) / (2 * offset)
    lens = np.log(
        (cap(plane) + radius**m * cap((offset - plane) / radius)).clip(np.finfo(float).tiny)
    )
    within = np.array(list(map(np.interp, log_shares, lens, np.log(radius))))
    return np.asarray(within + np.minimum(log_shares - lens[:, :1], 0) / m)  # below, it is r^m
