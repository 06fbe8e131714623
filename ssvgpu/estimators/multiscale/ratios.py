"""Dimension from the growth of distances, between the (k/4)-th neighbour and the k-th.

On an unbounded flat of dimension m the log of that ratio has mean (psi(k) - psi(k/4)) / m. Real
neighbourhoods run into the edge of the data, the more so the higher m is, and the plain estimate
then falls far short: 27 for a 40-ball of 10,000 points. `ball_dimension` removes that bias.
"""

from functools import cache, lru_cache

import numpy as np
from scipy.special import digamma

from ssvgpu.estimators.ball import BALL_QUANTILES, Floats, log_radii

INNER = 4  # the ratio's inner rank is k // INNER

_DIMENSIONS = np.geomspace(1, 1000, 31)
_LOG_SHARES = np.linspace(-24, 0, 121)


def log_ratios(inner: Floats, outer: Floats) -> Floats:
    """The logs of the outer over the inner distances.

    Chance almost never makes one thrice as large as nine in ten are, but a near copy does. Such a
    log is replaced by the mean of the others.
    """
    tiny = np.finfo(float).tiny
    logs = np.log(outer.clip(tiny)) - np.log(inner.clip(tiny))
    is_usual = logs <= max(3 * np.quantile(logs, 0.9), logs.min())
    return np.asarray(np.where(is_usual, logs, logs[is_usual].mean()))


def flat_dimension(log_ratio: float, k: int) -> float:
    """The dimension of an unbounded flat with this mean log ratio."""
    return float((digamma(k) - digamma(k // INNER)) / max(log_ratio, np.finfo(float).eps))


def ball_dimension(log_ratio: Floats, k: int, n_rows: int) -> Floats:
    """The dimension, up to 1000, of a ball of ``n_rows`` points with this mean log ratio."""
    expected = _expected_log_ratios(k, n_rows)
    ratio = np.maximum(log_ratio, expected[-1])
    between = np.exp(np.interp(-np.log(ratio), -np.log(expected), np.log(_DIMENSIONS)))
    return np.asarray(between * np.minimum(expected[0] / ratio, 1))


@lru_cache(256)
def _expected_log_ratios(k: int, n_rows: int) -> Floats:
    shares = digamma([k // INNER, k]) - digamma(n_rows)  # log shares of the rows within each rank
    return np.array([np.diff(np.interp(shares, _LOG_SHARES, row))[0] for row in _log_radii()])


@cache
def _log_radii() -> Floats:
    """For each dimension and share, the mean log radius that holds that share of a unit ball."""
    shares = np.tile(_LOG_SHARES, (len(BALL_QUANTILES), 1))
    return np.array([log_radii(m, shares).mean(axis=0) for m in _DIMENSIONS])
