"""The intrinsic dimension of a point cloud, on a GPU or without one."""

from importlib.metadata import version

from ssvgpu import datasets
from ssvgpu.api import estimate
from ssvgpu.estimators import SSV1, SSV2, MultiscaleSSV
from ssvgpu.optional import UnavailableError
from ssvgpu.parts import Strata, estimate_groups, local_dimension, profile, stratify
from ssvgpu.result import Estimate, Estimates, Scale

__all__ = [
    "SSV1",
    "SSV2",
    "Estimate",
    "Estimates",
    "MultiscaleSSV",
    "Scale",
    "Strata",
    "UnavailableError",
    "datasets",
    "estimate",
    "estimate_groups",
    "local_dimension",
    "profile",
    "stratify",
]
__version__ = version("ssvgpu")
