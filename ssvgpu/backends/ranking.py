"""Putting candidates in order, the same way whichever of them an engine lists first."""

from types import ModuleType
from typing import Any

import numpy as np

# Distances are ranked without their last 16 bits, so that rounding does not decide true ties.
_NOISE_BITS = 16
TIE = 1 + 2.0 ** (_NOISE_BITS - 51)
"""Two distances whose ratio is below this may count as tied."""


def rank(xp: ModuleType, queries: Any, candidates: Any, distances: Any, k: int) -> tuple[Any, Any]:
    """See `Backend.rank`.

    Ties go by a hash of the two row numbers. Going by row number would favour one direction
    on a sorted grid, and so change the neighbourhoods' shape.
    """
    steps = (distances.view(np.int64) + 2 ** (_NOISE_BITS - 1)) >> _NOISE_BITS
    steps = xp.where(candidates == queries[:, None], 2**62, steps)
    n, width = steps.shape
    starts = xp.arange(0, n * width, width)[:, None]
    order = xp.argsort(steps, axis=1)[:, : k + 1] + starts
    ranked = steps.take(order)
    if len(tied := xp.flatnonzero((ranked[:, 1:] == ranked[:, :-1]).any(axis=1))):
        lots = (candidates[tied] + (queries[tied, None] << 32)).view(np.uint64)
        for _ in range(2):
            lots = (lots ^ (lots >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        drawn = xp.argsort(lots, axis=1) + starts[tied]
        again = xp.argsort(steps.take(drawn), axis=1, kind="stable")[:, : k + 1]
        order[tied] = xp.take_along_axis(drawn, again, axis=1)
    index = xp.concatenate([queries[:, None], candidates.take(order[:, :k])], axis=1)
    return index, xp.concatenate([xp.zeros((n, 1)), distances.take(order[:, :k])], axis=1)
