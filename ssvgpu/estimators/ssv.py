"""The parameters that SSV1 and SSV2 share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ssvgpu.estimators.simplices import Simplices
from ssvgpu.parameters import check_integer, check_max_dimension, check_real

_MAX_SIMPLICES = 10**5


@dataclass(frozen=True)
class VolumeTest:
    """The test that a dimension fails when its simplices are too small."""

    simplices: Simplices
    threshold: float
    max_dimension: int

    @classmethod
    def check(
        cls, n_simplices: int, tolerance: float, max_dimension: int | None, rng: np.random.Generator
    ) -> Self:
        """Make the test from an estimator's parameters, or say which one is out of range."""
        count = check_integer("n_simplices", n_simplices, 1, _MAX_SIMPLICES)
        return cls(
            Simplices(count, seed=int(rng.integers(2**63))),
            1 - check_real("tolerance", tolerance, 0, 1),
            check_max_dimension(max_dimension),
        )
