"""Dimensions of parts of the data: rows, strata, classes and layers."""

from ssvgpu.parts.groups import estimate_groups, profile
from ssvgpu.parts.local import local_dimension
from ssvgpu.parts.strata import Strata, stratify

__all__ = ["Strata", "estimate_groups", "local_dimension", "profile", "stratify"]
