"""The curved manifolds of Hein and Audibert (2005) and Campadelli et al. (2015)."""

from functools import partial

import numpy as np
from numpy import cos, pi, sin
from numpy.random import Generator as Rng

from ssvgpu.datasets.base import Cloud, generator, of_dimension
from ssvgpu.datasets.shapes import paraboloid


@of_dimension(1)
def sinusoid(rng: Rng, n: int, m: int) -> Cloud:
    """A circle in 3 columns that swings up and down 150 times."""
    t = rng.uniform(0, 2 * pi, n)
    return np.column_stack([sin(t), cos(t), sin(150 * t) / 10])


@of_dimension(1)
def coil(rng: Rng, n: int, m: int) -> Cloud:
    """A closed curve that winds eight times round a torus, in 3 columns."""
    t = rng.uniform(0, 2 * pi, n)
    radius = 2 + cos(8 * t)
    return np.column_stack([radius * cos(t), radius * sin(t), sin(8 * t)])


@of_dimension(1)
def spring(rng: Rng, n: int, m: int) -> Cloud:
    """Five close turns of a wide helix, in 3 columns."""
    t = rng.uniform(0, 10 * pi, n)
    return np.column_stack([100 * cos(t), 100 * sin(t), t])


@partial(generator, only=1, width=20)
def harmonic_curve(rng: Rng, n: int, m: int, width: int) -> Cloud:
    """A curve that uses every column (20 by default): each adds a harmonic to the one before."""
    t = rng.uniform(0, 2 * pi, (n, 1))
    return np.asarray((t + sin(t * np.arange(width)).cumsum(axis=1)) / (2 * pi))


@of_dimension(2)
def helicoid(rng: Rng, n: int, m: int) -> Cloud:
    """Five turns of a spiral ramp, in 3 columns."""
    radius, t = rng.uniform(0, 10 * pi, (2, n))
    return np.column_stack([radius * cos(t), radius * sin(t), t / 2])


@of_dimension(2)
def swiss_roll(rng: Rng, n: int, m: int) -> Cloud:
    """A rolled-up sheet, in 3 columns."""
    t = rng.uniform(1.5 * pi, 4.5 * pi, n)
    return np.column_stack([t * cos(t), rng.uniform(0, 21, n), t * sin(t)])


@of_dimension(2)
def s_curve(rng: Rng, n: int, m: int) -> Cloud:
    """A sheet bent into an S, in 3 columns."""
    t = rng.uniform(-1.5 * pi, 1.5 * pi, n)
    return np.column_stack([sin(t), rng.uniform(0, 2, n), np.sign(t) * (cos(t) - 1)])


@of_dimension(2)
def moebius(rng: Rng, n: int, m: int) -> Cloud:
    """A band with ten half twists, in 3 columns."""
    t, across = rng.uniform(0, 2 * pi, n), rng.uniform(-0.5, 0.5, n)
    radius = 1 + across * cos(5 * t)
    return np.column_stack([radius * cos(t), radius * sin(t), across * sin(5 * t)])


@of_dimension(3)
def parallelepiped(rng: Rng, n: int, m: int) -> Cloud:
    """A sheared box, in 5 columns."""
    edges = [[1.2, 0.5, -0.5, 0.4, 1.1], [-0.5, 0.9, -0.2, -0.9, -0.3], [0, 0, 1, -0.1, 0]]
    return np.asarray(rng.uniform(0, 4, (n, 3)) @ edges + [3, -1, 0, 0, 8])


@of_dimension(4)
def pinched(rng: Rng, n: int, m: int) -> Cloud:
    """A manifold in 6 columns that is so thin in places that it passes for three-dimensional."""
    a, b, c, d = rng.random((4, n))
    turn = [b**2 * cos(2 * pi * a), c**2 * sin(2 * pi * a)]
    bends = [b + c + (b - d) ** 2, b - 2 * c + (a - d) ** 2, (c - d) ** 2 - b - 2 * c]
    return np.column_stack([*turn, *bends, a**2 - b**2 + c**2 - d**2])


@generator
def linked_discs(rng: Rng, n: int, m: int) -> Cloud:
    """Each coordinate is one plane's angle and another's radius, in ``2 * dimension`` columns."""
    u = rng.random((n, m))
    return np.asarray((np.roll(u, -1, axis=1) * np.exp(2j * pi * u)).view(float))


@generator
def beta_curves(rng: Rng, n: int, m: int) -> Cloud:
    """A product of plane curves, each crowded at one end, in ``2 * dimension`` columns."""
    u = rng.beta(10, 0.5, (n, m))
    return np.hstack([u * sin(cos(2 * pi * u)), u * cos(sin(2 * pi * u))])


@generator
def warped_cube(rng: Rng, n: int, m: int) -> Cloud:
    """A cube with coordinates mixed in pairs by tan and arctan, in ``2 * dimension`` columns."""
    u = rng.random((n, m))
    partner = u[:, ::-1]
    return np.hstack([np.tan(u * cos(partner)), np.arctan(partner * sin(u))])


@generator
def lifted_paraboloid(rng: Rng, n: int, m: int) -> Cloud:
    """A `paraboloid` beside its sine and its square, in ``3 * (dimension + 1)`` columns."""
    X = paraboloid(n, m, random_state=rng).X
    return np.hstack([X, sin(X), X**2])
