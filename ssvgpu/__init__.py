"""The intrinsic dimension of a point cloud, on a GPU or without one."""

from importlib.metadata import version

from ssvgpu import datasets
from ssvgpu.api import estimate
from ssvgpu.estimators import SSV1, SSV2
from ssvgpu.optional import UnavailableError
from ssvgpu.result import Estimate

__all__ = ["SSV1", "SSV2", "Estimate", "UnavailableError", "datasets", "estimate"]
__version__ = version("ssvgpu")
