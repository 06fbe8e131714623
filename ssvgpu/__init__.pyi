from . import datasets, manifold, plot, subspace
from .api import compare, estimate, find_neighbors
from .estimators import (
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
from .io import load
from .neighbors import Neighborhoods
from .neighbors.engines import free_gpu_memory
from .optional import UnavailableError
from .parts import Strata, estimate_groups, local_dimension, profile, stratify
from .result import Estimate, Estimates, Scale
from .storage import Shards
from .timing import Benchmark, Timing, benchmark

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
    "free_gpu_memory",
    "load",
    "local_dimension",
    "manifold",
    "plot",
    "profile",
    "stratify",
    "subspace",
]

__version__: str
