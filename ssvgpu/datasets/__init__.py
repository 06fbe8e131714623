"""Seeded point clouds of known dimension.

>>> X, dimension = sphere(1000, 2, ambient=10)
>>> X.shape, dimension
((1000, 10), 2)
"""

from ssvgpu.datasets.base import Dataset
from ssvgpu.datasets.embeddings import fourier_features, random_network
from ssvgpu.datasets.loops import arc, cylinder, figure_of_eight, torus
from ssvgpu.datasets.manifolds import (
    beta_curves,
    coil,
    harmonic_curve,
    helicoid,
    lifted_paraboloid,
    linked_discs,
    moebius,
    parallelepiped,
    pinched,
    s_curve,
    sinusoid,
    spring,
    swiss_roll,
    warped_cube,
)
from ssvgpu.datasets.planted import Planted, planted_clusters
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
    stretched_paraboloid,
)
from ssvgpu.datasets.suites import curved_manifolds, standard_manifolds

__all__ = [
    "Dataset",
    "Planted",
    "anisotropic_gaussian",
    "arc",
    "ball",
    "beta_curves",
    "coil",
    "cube",
    "cube_surface",
    "curved_manifolds",
    "cylinder",
    "delay_embed",
    "ellipsoid",
    "figure_of_eight",
    "fourier_features",
    "gaussian",
    "harmonic_curve",
    "helicoid",
    "lifted_paraboloid",
    "linked_discs",
    "moebius",
    "paraboloid",
    "parallelepiped",
    "pinched",
    "planted_clusters",
    "random_network",
    "rectangle",
    "s_curve",
    "simplex",
    "simplex_surface",
    "sinusoid",
    "sphere",
    "spring",
    "standard_manifolds",
    "stretched_paraboloid",
    "swiss_roll",
    "torus",
    "warped_cube",
]
