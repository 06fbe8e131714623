"""The intrinsic dimension of a point cloud, on a GPU or without one."""

from importlib.metadata import version

from ssvgpu import datasets
from ssvgpu.api import compare, estimate, find_neighbors
from ssvgpu.estimators import (
    CD,
    DD,
    ESS,
    GCD,
    GRIDE,
    MADA,
    MLE,
    MOM,
    SSV1,
    SSV2,
    TLE,
    DANCo,
    LocalPCA,
    MiNDML,
    MultiscaleSSV,
    TwoNN,
)
from ssvgpu.neighbors import Neighborhoods
from ssvgpu.optional import UnavailableError
from ssvgpu.parts import Strata, estimate_groups, local_dimension, profile, stratify
from ssvgpu.result import Estimate, Estimates, Scale
from ssvgpu.storage import Shards
from ssvgpu.timing import Benchmark, Timing, benchmark

__all__ = [
    "CD",
    "DD",
    "ESS",
    "GCD",
    "GRIDE",
    "MADA",
    "MLE",
    "MOM",
    "SSV1",
    "SSV2",
    "TLE",
    "Benchmark",
    "DANCo",
    "Estimate",
    "Estimates",
    "LocalPCA",
    "MiNDML",
    "MultiscaleSSV",
    "Neighborhoods",
    "Scale",
    "Shards",
    "Strata",
    "Timing",
    "TwoNN",
    "UnavailableError",
    "benchmark",
    "compare",
    "datasets",
    "estimate",
    "estimate_groups",
    "find_neighbors",
    "local_dimension",
    "profile",
    "stratify",
]
__version__ = version("ssvgpu")
