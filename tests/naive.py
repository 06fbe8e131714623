"""Slow, obvious references. None shares code with the package."""

import itertools
import math

import numpy as np
from scipy.optimize import LinearConstraint, minimize
from scipy.spatial.distance import cdist


def assert_close(actual, expected, *, rtol=0.0, atol=0.0):
    """Like NumPy's, except that shapes must match and NaN never passes."""
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol, equal_nan=False)


def distances(X, queries):
    """Distances from some rows to all rows, at any scale."""
    X = np.asarray(X, np.float64)
    with np.errstate(over="ignore"):
        return np.array([np.hypot.reduce(X - X[query], axis=1, initial=0) for query in queries])


def volume(vertices):
    """The volume of a simplex times s!, by QR from its coordinates."""
    edges = vertices[1:] - vertices[0]
    if len(edges) > edges.shape[1]:
        return 0.0
    return abs(np.prod(np.diagonal(np.linalg.qr(edges.T, mode="r"))))


def ball_radius(points):
    """The radius of the smallest enclosing ball, as a quadratic programme in the coordinates.

    With t = r^2 - |c|^2, it minimises t + |c|^2 such that |p|^2 - 2 p.c <= t for every point p.
    """
    points = points - points.mean(axis=0)
    scale = np.linalg.norm(points, axis=1).max()
    points = np.linalg.qr(points.T / scale, mode="r").T
    linear = np.column_stack([np.ones(len(points)), 2 * points])
    solution = minimize(
        lambda x: (x[0] + x[1:] @ x[1:], np.append(1, 2 * x[1:])),
        np.eye(linear.shape[1])[0],
        jac=True,
        method="SLSQP",
        constraints=LinearConstraint(linear, lb=(points**2).sum(axis=1)),
        options={"ftol": 1e-12},
    )
    return scale * np.linalg.norm(points - solution.x[1:], axis=1).max()


def expected_volume(n, s):
    """Equation 3.99 for a unit ball, times s!, as printed."""
    gamma, total = math.gamma, (s + 1) * (n + 1)
    return (
        (n / (n + 1)) ** (s + 1)
        * gamma(total / 2 + 1)
        / gamma((total + 1) / 2)
        * gamma((n + 1) / 2)
        / gamma((n - s + 1) / 2)
        * (gamma(n / 2) / gamma((n + 1) / 2)) ** (s + 1)
    )


def relative_volume(X, k, s):
    """The mean, over all rows and all s-simplices among their k neighbours, of volume / r^s."""
    subsets = np.array(list(itertools.combinations(range(k + 1), s + 1)))
    total = 0.0
    for local in X[np.argsort(cdist(X, X), axis=1)[:, : k + 1]]:
        edges = local[subsets[:, 1:]] - local[subsets[:, :1]]
        volumes = np.sqrt(np.linalg.det(edges @ edges.mT).clip(0))
        total += volumes.mean() / ball_radius(local) ** s
    return total / len(X)
