"""The estimators, by the name that ``method=`` takes."""

from ssvgpu.estimators.base import DimensionEstimator
from ssvgpu.estimators.multiscale import MultiscaleSSV
from ssvgpu.estimators.ssv1 import SSV1
from ssvgpu.estimators.ssv2 import SSV2

__all__ = ["METHODS", "SSV1", "SSV2", "DimensionEstimator", "MultiscaleSSV"]

METHODS: dict[str, type[DimensionEstimator]] = {
    "auto": MultiscaleSSV,
    "multiscale": MultiscaleSSV,
    "ssv1": SSV1,
    "ssv2": SSV2,
}
