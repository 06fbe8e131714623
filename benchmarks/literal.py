"""SSV1 beside a literal, compiled loop of figure 3.1 of Wissel (2017), on the 40-ball.

    python benchmarks/literal.py

The loop is given every advantage that leaves it literal: all cores, fast-math, no allocation for
each simplex, and neighbours that are found once and for free. It needs Numba.
"""

import math
import time

import numba
import numpy as np
from scipy.spatial.distance import cdist

import ssvgpu
from ssvgpu.estimators.simplices import log_expected_volume

N_QUERIES, N_SIMPLICES = 1250, 1000


@numba.njit(fastmath=True)
def ball_radius(local: np.ndarray) -> float:
    """The radius to 0.1%, by moving the centre towards the farthest point (Frank-Wolfe)."""
    centre = (local[0] + local[-1]) / 2
    lower = ((local[0] - centre) ** 2).sum()
    while True:
        squared = ((local - centre) ** 2).sum(axis=1)
        far = squared.argmax()
        if squared[far] <= 1.001**2 * lower:
            return math.sqrt(squared[far])
        step = (1 - lower / squared[far]) / 2
        lower += step**2 * squared[far]
        centre += step * (local[far] - centre)


@numba.njit(fastmath=True)
def volume(distances: np.ndarray, vertex: np.ndarray, factor: np.ndarray) -> float:
    """Equation 3.94, times d!, by a Cholesky factorisation of the cosines."""
    product = 1.0
    for i in range(len(factor)):
        a = distances[vertex[0], vertex[i + 1]]
        for j in range(i + 1):
            b, c = distances[vertex[0], vertex[j + 1]], distances[vertex[i + 1], vertex[j + 1]]
            entry = (a * a + b * b - c * c) / (2 * a * b)
            for m in range(j):
                entry -= factor[i, m] * factor[j, m]
            if j < i:
                factor[i, j] = entry / factor[j, j]
            elif entry > 0:
                factor[i, i] = math.sqrt(entry)
            else:
                return 0.0
        product *= a * factor[i, i]
    return product


@numba.njit(fastmath=True, parallel=True)
def mean_volume(X: np.ndarray, neighbors: np.ndarray, d: int) -> float:
    """Lines 6 to 15 of the figure, but for the division by the expected volume."""
    size, total = max(d + 3, 12) + 1, 0.0
    for i in numba.prange(len(neighbors)):
        local = X[neighbors[i, :size]]
        distances = np.zeros((size, size))
        for a in range(size):
            for b in range(a):
                distances[a, b] = distances[b, a] = math.sqrt(((local[a] - local[b]) ** 2).sum())
        vertex, factor, volumes = np.arange(size), np.empty((d, d)), 0.0
        for _ in range(N_SIMPLICES):
            for a in range(d + 1):
                b = a + int(np.random.random() * (size - a))  # noqa: NPY002 (Numba's own generator)
                vertex[a], vertex[b] = vertex[b], vertex[a]
            volumes += volume(distances, vertex, factor)
        total += volumes / N_SIMPLICES / ball_radius(local) ** d
    return total / len(neighbors)


def literal_ssv1(X: np.ndarray, neighbors: np.ndarray) -> int:
    """The outer loop."""
    for d in range(1, X.shape[1] + 1):
        if mean_volume(X, neighbors, d) / math.exp(log_expected_volume(d, d)) < 0.95:
            return d - 1
    return X.shape[1]


if __name__ == "__main__":
    X, _ = ssvgpu.datasets.ball(10_000, 40, ambient=60)
    neighbors = np.argsort(cdist(X[:N_QUERIES], X), axis=1)[:, :64].copy()
    mean_volume(X, neighbors[:2], 1)  # compiles

    start = time.perf_counter()
    dimension = literal_ssv1(X, neighbors)
    literal = time.perf_counter() - start
    print(f"{'literal loop':<24}{dimension:>3}{literal:9.3f} s")

    for n_queries in ("auto", N_QUERIES):
        times = []
        for _ in range(5):
            start = time.perf_counter()
            dimension = ssvgpu.estimate(X, "ssv1", backend="numpy", n_queries=n_queries).dimension
            times.append(time.perf_counter() - start)
        ours = float(np.median(times))
        print(f"{f'n_queries={n_queries!r}':<24}{dimension:>3}{ours:9.3f} s{literal / ours:6.0f}x")
