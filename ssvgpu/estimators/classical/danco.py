"""Angle and norm concentration."""

from functools import lru_cache
from types import ModuleType

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import betainc, i0e, i1e

from ssvgpu.backends import Array
from ssvgpu.estimators.ball import BALL_QUANTILES, Floats, log_radii
from ssvgpu.estimators.classical.base import NeighborEstimator, check_neighbors, log_distances
from ssvgpu.estimators.classical.likelihood import ratio_likelihood
from ssvgpu.neighbors import Neighborhoods

_MAX_DIMENSION = 1000
_CALIBRATED = np.unique(np.geomspace(1, _MAX_DIMENSION, 28).round())
_SIMULATED_PAIRS = 2**16
_ANGLES = np.linspace(0, np.pi, 801)


class DANCo(NeighborEstimator):
    """The ball whose distances and angles are most like the data's (Ceruti et al. 2014).

    The balls' neighbourhoods are drawn straight from their distribution, without a search, and
    are kept for the next call with as many rows. The answer is at most 1000.

    Parameters
    ----------
    n_neighbors : int, default=10
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "danco"

    n_neighbors: int = 10

    def reach(self) -> int:
        return check_neighbors(self.n_neighbors) + 1

    def _measure(self, neighborhoods: Neighborhoods) -> Array:
        xp = neighborhoods.backend.xp
        first, second = map(xp.asarray, np.add(np.triu_indices(neighborhoods.k - 1, 1), 1))

        def measure(batch: Neighborhoods) -> Array:
            squared = batch.squared_distances()
            a, b = squared[:, 0, first], squared[:, 0, second]
            cosines = (a + b - squared[:, first, second]) / (2 * xp.sqrt(a * b))
            limit = xp.full(len(batch), float(batch.points.n_columns))
            return xp.stack([-log_distances(batch)[:, 0], *_von_mises(xp, cosines), limit], axis=1)

        return neighborhoods.map(measure)

    def _combine(self, statistics: Floats, k: int, n_rows: int) -> float:
        by_distances, mean, concentration = _summary(statistics, k)
        most = min(statistics[0, 3], _MAX_DIMENSION)
        dimensions, (distances, means, concentrations) = _calibration(n_rows, k, most)
        divergence = _distance_divergence(distances / by_distances, k - 1)
        # The Kullback-Leibler divergence of two von Mises distributions, but for a constant.
        pull = i1e(concentration) / i0e(concentration) * np.cos(mean - means)
        divergence += np.log(i0e(concentrations)) + concentrations * (1 - pull)
        return float(dimensions[divergence.argmin()])


def _von_mises(xp: ModuleType, cosines: Array) -> tuple[Array, Array]:
    """Each row's mean angle and concentration, by the approximation of Best and Fisher (1981)."""
    cosines = cosines.clip(-1, 1)
    x, y = cosines.mean(axis=1), xp.sqrt(1 - cosines**2).mean(axis=1)
    r = xp.hypot(x, y).clip(max=1 - 1e-6)
    low, middle = 2 * r + r**3 + 5 * r**5 / 6, 1.39 * r - 0.4 + 0.43 / (1 - r)
    high = 1 / (r**3 - 4 * r**2 + 3 * r)
    return xp.arctan2(y, x), xp.where(r < 0.53, low, xp.where(r < 0.85, middle, high))


def _summary(statistics: Floats, k: int) -> tuple[float, ...]:
    logs, means, concentrations = statistics.T[:3]
    # Neighbours that all lie one way, as an outlier's do, have a concentration without bound.
    usual = concentrations <= 100 * np.median(concentrations)
    return ratio_likelihood(logs, 1, k), means[usual].mean(), concentrations[usual].mean()


def _distance_divergence(ratios: Floats, k: int) -> Floats:
    """The divergence of two distributions 3.68 of Wissel (2017), but for a constant."""
    nodes, weights = np.polynomial.legendre.leggauss(64)
    nearest = 1 - ((1 + nodes) / 2) ** (1 / k)  # quantiles of the least of k uniform numbers
    rest = np.log1p(-(nearest ** ratios[:, None])) @ weights / 2
    return np.asarray(
        (1 - ratios) * (np.log(nearest) @ weights / 2) - np.log(ratios) - (k - 1) * rest
    )


@lru_cache(maxsize=64)
def _calibration(n_rows: int, k: int, most: float) -> tuple[Floats, Floats]:
    """Closely spaced dimensions up to the most, and the three statistics of each one's ball."""
    known = _CALIBRATED[: np.searchsorted(_CALIBRATED, most) + 2]
    curves = PchipInterpolator(np.log(known), np.log([_ball(n_rows, k, d) for d in known]))
    dimensions = np.geomspace(1, most, 1 + round(250 * np.log(most)))
    return dimensions, np.exp(curves(np.log(dimensions))).T


@lru_cache(maxsize=1024)
def _ball(n_rows: int, k: int, dimension: float) -> tuple[float, ...]:
    """The statistics of a uniform ball. All dimensions share their random numbers."""
    rng, (first, second) = np.random.default_rng(0), np.triu_indices(k - 1, 1)
    shape = (len(BALL_QUANTILES), max(_SIMULATED_PAIRS // len(first) // len(BALL_QUANTILES), 8))

    def uniform(width: int) -> Floats:  # a Latin hypercube for each quantile
        ranks = np.broadcast_to(np.arange(shape[1])[:, None], (*shape, width))
        return np.asarray((rng.permuted(ranks, axis=1) + 0.5) / shape[1])

    # The shares of the ball within each neighbour's distance are uniform order statistics.
    outside = (np.log(uniform(k)) / (n_rows - 1 - np.arange(k))).cumsum(axis=2)
    radii = np.exp(log_radii(dimension, np.log(-np.expm1(outside)).reshape(shape[0], -1)))
    radii = radii.reshape(outside.shape)
    # A neighbour lies in any direction that keeps it inside, at some angle to the way in.
    offset, inner = BALL_QUANTILES[..., None] ** (1 / dimension), radii[..., :-1]
    widest = np.arccos(((offset**2 + inner**2 - 1) / (2 * offset * inner)).clip(-1, 1))
    within = _angle_shares(dimension)
    inward = np.interp(np.interp(widest, _ANGLES, within) * uniform(k - 1), within, _ANGLES)
    across = np.interp(uniform(len(first)), _angle_shares(dimension - 1), np.cos(_ANGLES))

    along, aside = np.cos(inward), np.sin(inward)
    cosines = (
        along[..., first] * along[..., second] + aside[..., first] * aside[..., second] * across
    )
    logs = np.log(radii[..., -1] / radii[..., 0]).ravel()
    angles = _von_mises(np, cosines.reshape(-1, len(first)))
    return _summary(np.column_stack([logs, *angles]), k)


def _angle_shares(dimension: float) -> Floats:
    """The share of all directions that lie within each of `_ANGLES` of one of them."""
    half = max((dimension - 1) / 2, 1e-6)
    return np.asarray(betainc(half, half, (1 - np.cos(_ANGLES)) / 2))
