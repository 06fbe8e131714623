"""Seeded point clouds of known dimension.

>>> X, dimension = sphere(1000, 2, ambient=10)
>>> X.shape, dimension
((1000, 10), 2)
"""

from ssvgpu.datasets.base import Dataset
from ssvgpu.datasets.series import delay_embed
from ssvgpu.datasets.shapes import (
    anisotropic_gaussian,
    ball,
    cube,
    cube_surface,
    ellipsoid,
    gaussian,
    paraboloid,
    rectangle,
    simplex,
    simplex_surface,
    sphere,
)

__all__ = [
    "Dataset",
    "anisotropic_gaussian",
    "ball",
    "cube",
    "cube_surface",
    "delay_embed",
    "ellipsoid",
    "gaussian",
    "paraboloid",
    "rectangle",
    "simplex",
    "simplex_surface",
    "sphere",
]
