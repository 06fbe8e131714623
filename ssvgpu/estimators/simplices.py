"""Simplex volumes in neighbourhoods, and the volumes to expect in a ball.

A volume here is that of an s-simplex times s!, in units of its neighbourhood's bounding ball.
That keeps it in floating-point range, and both factors cancel in every ratio.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

from ssvgpu.backends import Array
from ssvgpu.neighbors import Neighborhoods
from ssvgpu.stages import stage

MAX_ORDER = 32  # of a simplex that is factorised by itself, in one GPU thread's local memory
MAX_NEIGHBORS = 100  # of such a simplex's neighbourhood, whose distances must fit shared memory
N_OMITTED = 3  # points of its neighbourhood that a large simplex leaves out

# Flat neighbourhoods are singular, so each point is lifted off into a direction of its own by
# this share of its squared distance. That is far above float64 rounding and far below any height
# that counts, provided that the neighbourhood's scales differ by less than the cliff.
_LIFT = 1e-9
_CLIFF = 4096
_COARSE_LIFT = 1e-5  # for a distance matrix that was rounded to float32


def log_expected_volume(dimension: ArrayLike, order: ArrayLike) -> NDArray[np.float64]:
    """Log mean volume of simplices of an order in a unit ball (Wissel 2017, equation 3.99)."""
    n, s = np.asarray(dimension, float), np.asarray(order, float)
    total = (s + 1) * (n + 1)
    per_vertex = np.log(n / (n + 1)) + gammaln(n / 2) - gammaln((n + 1) / 2)
    return np.asarray(
        (s + 1) * per_vertex
        + gammaln(total / 2 + 1)
        - gammaln((total + 1) / 2)
        + gammaln((n + 1) / 2)
        - gammaln((n - s + 1) / 2)
    )


def least_ratios(
    volumes: NDArray[np.float64], dimensions: ArrayLike, min_order: ArrayLike
) -> Array:
    """For each test dimension d, the least mean volume over that in a d-ball, among the orders.

    The last axis of the volumes runs over the orders from 1, and that of the result over d. Orders
    below ``min_order``, which may differ with d, and those above d do not count.
    """
    d, s = np.array(dimensions)[:, None], np.arange(1, volumes.shape[-1] + 1)
    q = volumes[..., None, :] / np.exp(log_expected_volume(d, np.minimum(s, d)))
    counts = (np.array(min_order)[..., None] <= s) & (s <= d)
    return q.min(axis=-1, where=counts, initial=np.inf)


def log_largest_volume(order: ArrayLike) -> NDArray[np.float64]:
    """Log volume of the largest simplex of an order in a unit ball, which is the regular one."""
    s = np.asarray(order, float)
    return np.asarray((np.log1p(s) + s * np.log1p(1 / s)) / 2)


@dataclass(frozen=True)
class Simplices:
    """A seeded choice of ``count`` simplices for each size of neighbourhood."""

    count: int
    seed: int

    def vertices(self, n_points: int, n_vertices: int) -> NDArray[np.int32]:
        """Random choices of distinct points, with shape (n_vertices, count).

        All neighbourhoods share the table, so its error does not average out over them. The
        columns are therefore all the windows on some shuffled rings of the points: each is a
        uniform draw, and near and far neighbours appear equally often.
        """
        rng = np.random.default_rng([self.seed, n_points])
        ring, start = np.divmod(np.arange(self.count), n_points)
        points = np.tile(np.arange(n_points, dtype=np.int32), (ring[-1] + 1, 1))
        return rng.permuted(points, axis=1)[
            ring, (start + np.arange(n_vertices)[:, None]) % n_points
        ]

    @stage("volumes")
    def volumes(self, neighborhoods: Neighborhoods, max_order: int) -> Array:
        """Each neighbourhood's mean volumes, of orders 1 to ``max_order``."""
        backend, size = neighborhoods.backend, neighborhoods.k + 1
        vertices = self.vertices(size, max_order + 1)

        def measure(batch: Neighborhoods) -> Array:
            squared = batch.squared_distances(np.float32)
            squared /= backend.ball_radii(squared, size)[:, :, None]
            return backend.simplex_volumes(squared, vertices).astype(np.float64)

        return neighborhoods.map(measure)

    @stage("volumes")
    def log_large_volumes(self, neighborhoods: Neighborhoods, min_order: int, core: int) -> Array:
        """Log mean volumes of orders s from ``min_order`` on, among the s + 3 nearest neighbours.

        The nearest ``core`` of them set the scale. Once a neighbour is thousands of times farther
        off, they are a speck in which every simplex has vertices, and its volume is taken as 0.
        """
        backend, xp = neighborhoods.backend, neighborhoods.backend.xp
        smallest, size = min_order + 1 + N_OMITTED, neighborhoods.k + 1
        tables = [self.vertices(n, N_OMITTED) for n in range(smallest, size + 1)]
        omitted = np.sort(tables, axis=1)
        orders = xp.arange(min_order, size - N_OMITTED)
        share = _LIFT if neighborhoods.points.is_precise else _COARSE_LIFT
        off_diagonal = 1 - xp.eye(size)

        def measure(batch: Neighborhoods) -> Array:
            near = batch.distances / _CLIFF <= batch.distances[:, core, None]
            index = xp.where(near, batch.index, batch.index[:, :1])
            batch = replace(batch, index=index, distances=batch.distances * near)
            squared = batch.squared_distances()
            radii = backend.ball_radii(squared.astype(np.float32), smallest).astype(np.float64)

            lift = share * xp.maximum(squared[:, 0], squared[:, 0, core, None])
            squared += (lift[:, :, None] + lift[:, None, :]) * off_diagonal
            volumes = backend.large_simplex_volumes(squared, omitted) - orders / 2 * xp.log(radii)
            if bool(xp.isnan(volumes).any()):
                raise ValueError(
                    "SSV1 needs Euclidean distances, of at least float32 precision, and no points "
                    "have those in X. Use a method such as 'mle'."
                )
            return xp.where(near[:, smallest - 1 :], volumes, -np.inf)

        return neighborhoods.map(measure)
