"""The shapes of Wissel (2017, section 3.5.4 and chapter 4)."""

import numpy as np
from numpy.random import Generator as Rng

from ssvgpu.datasets.base import Cloud, generator, of_dimension


def _directions(rng: Rng, n: int, columns: int) -> Cloud:
    X = rng.standard_normal((n, columns))
    return np.asarray(X / np.linalg.norm(X, axis=1, keepdims=True))


def _in_ball(rng: Rng, n: int, m: int) -> Cloud:
    return _directions(rng, n, m) * rng.random((n, 1)) ** (1 / m)


@generator
def ball(rng: Rng, n: int, m: int) -> Cloud:
    """Uniform points in the unit ball."""
    return _in_ball(rng, n, m)


@generator
def sphere(rng: Rng, n: int, m: int) -> Cloud:
    """Uniform points on the unit sphere, which takes ``dimension + 1`` columns."""
    return _directions(rng, n, m + 1)


@generator
def cube(rng: Rng, n: int, m: int) -> Cloud:
    """Uniform points in the unit cube."""
    return rng.random((n, m))


@generator
def cube_surface(rng: Rng, n: int, m: int) -> Cloud:
    """Uniform points on the faces of a unit cube, which takes ``dimension + 1`` columns."""
    X = rng.random((n, m + 1))
    X[np.arange(n), rng.integers(m + 1, size=n)] = rng.integers(2, size=n)
    return X


@generator
def simplex(rng: Rng, n: int, m: int) -> Cloud:
    """Uniform points in the standard simplex, which takes ``dimension + 1`` columns."""
    return rng.dirichlet(np.ones(m + 1), n)


@generator
def simplex_surface(rng: Rng, n: int, m: int) -> Cloud:
    """Uniform points on the faces of a standard simplex, which takes ``dimension + 2`` columns."""
    X = rng.exponential(size=(n, m + 2))
    X[np.arange(n), rng.integers(m + 2, size=n)] = 0
    return np.asarray(X / X.sum(axis=1, keepdims=True))


@generator
def gaussian(rng: Rng, n: int, m: int) -> Cloud:
    """Standard normal points."""
    return rng.standard_normal((n, m))


@generator
def ellipsoid(rng: Rng, n: int, m: int) -> Cloud:
    """Uniform points in an ellipsoid with semi-axes 1, 2, 3, ..."""
    return _in_ball(rng, n, m) * np.arange(1, m + 1)


@generator
def rectangle(rng: Rng, n: int, m: int) -> Cloud:
    """Uniform points in a box with sides 1, 2, 3, ..."""
    return rng.random((n, m)) * np.arange(1, m + 1)


@generator
def paraboloid(rng: Rng, n: int, m: int) -> Cloud:
    """Unevenly spread points on a paraboloid, which takes ``dimension + 1`` columns."""
    waits = rng.exponential(size=(n, m + 1))
    X = 1 / (1 + waits[:, 1:] / waits[:, :1])
    return np.column_stack([X, (X**2).sum(axis=1)])


@of_dimension(3)
def stretched_paraboloid(rng: Rng, n: int, m: int) -> Cloud:
    """A `paraboloid` whose fourth column is ``x^2 + (4 y)^2 + (16 z)^2``: nearly a line."""
    X = paraboloid(n, m, random_state=rng).X[:, :m]
    return np.column_stack([X, X**2 @ [1, 16, 256]])


@generator
def anisotropic_gaussian(rng: Rng, n: int, m: int) -> Cloud:
    """Normal points with standard deviations 1/4, 2/4, 3/4, ..."""
    return rng.standard_normal((n, m)) * np.arange(1, m + 1) / 4
