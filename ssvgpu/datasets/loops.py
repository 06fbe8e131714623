"""Shapes with a known number of rings. A circle is ``sphere(n, 1)``."""

import numpy as np
from numpy import cos, pi, sin
from numpy.random import Generator as Rng

from ssvgpu.datasets.base import Cloud, of_dimension


@of_dimension(1)
def arc(rng: Rng, n: int, m: int) -> Cloud:
    """Three quarters of the unit circle, in 2 columns. It has no ring."""
    t = rng.uniform(0, 1.5 * pi, n)
    return np.column_stack([cos(t), sin(t)])


@of_dimension(1)
def figure_of_eight(rng: Rng, n: int, m: int) -> Cloud:
    """A curve that crosses itself, in 2 columns. It has two rings."""
    t = rng.uniform(0, 2 * pi, n)
    return np.column_stack([sin(t), sin(t) * cos(t)])


@of_dimension(2)
def cylinder(rng: Rng, n: int, m: int) -> Cloud:
    """An open tube of radius 1 and height 2, in 3 columns. It has one ring."""
    t = rng.uniform(0, 2 * pi, n)
    return np.column_stack([cos(t), sin(t), rng.uniform(-1, 1, n)])


@of_dimension(2)
def torus(rng: Rng, n: int, m: int) -> Cloud:
    """A tube of radius 1 round a circle of radius 2.5, in 3 columns. It has two rings."""
    along, across = rng.uniform(0, 2 * pi, (2, n))
    radius = 2.5 + cos(across)
    return np.column_stack([radius * cos(along), radius * sin(along), sin(across)])
