"""Spaces that are given by distances alone."""

from dataclasses import dataclass
from types import ModuleType
from typing import Self

import numpy as np

from ssvgpu.backends import Array, Backend
from ssvgpu.backends.base import Precision
from ssvgpu.points.space import Space, check_count, refuse_rows, scan_finite
from ssvgpu.storage import Resident, in_memory

# Float32 distances by the fast formula are off by up to this share of the largest, even at zero.
ROUNDING = 0.02
_SAMPLE = 48  # rows or columns, that stand for all


@dataclass(frozen=True)
class DistanceMatrix(Space):
    """The distances between all rows."""

    backend: Backend
    data: Array
    distinct: Array
    first_copy: Array
    unit: float = 1.0
    metric: str = "precomputed"

    @classmethod
    def check(cls, data: Array, backend: Backend) -> Self:
        """Make the space of a matrix from `as_matrix`, or say what is wrong with it."""
        xp, n = backend.xp, len(data)
        if data.shape != (n, n):
            raise ValueError(
                f"metric='precomputed' needs a square matrix; got shape {data.shape}. For the "
                "distances to each row's neighbours, pass Neighborhoods.from_distances(X)."
            )
        check_count(n, n)
        data = backend.adopt(in_memory(data))
        slack, rows = ROUNDING * scan_finite(Resident(data, backend))[1], xp.arange(n)
        first_copy, wide = xp.empty(n, np.int64), np.promote_types(data.dtype, np.float32)

        def find_faults(batch: slice) -> Array:
            block, own = data[batch].astype(wide), rows[batch]
            first_copy[batch] = _earlier_copies(xp, data, block[:, : batch.stop], own, slack)
            is_negative = block.min(axis=1) < -slack
            diagonal = block[own - batch.start, own]
            block -= data[:, batch].astype(wide, order="C").T
            block[own - batch.start, own] = diagonal
            return is_negative | (xp.maximum(block.max(axis=1), -block.min(axis=1)) > slack)

        is_bad = backend.in_pieces(find_faults, n, 4 * n)
        remedy = "Pass distances, not similarities: symmetric, with zeros on the diagonal"
        refuse_rows(backend, is_bad, "entries that cannot be distances", remedy)
        step = sample_step(n)
        _refuse_squares(backend.to_host(data[::step, ::step].astype(np.float64)), slack)

        distinct = xp.flatnonzero(first_copy == rows)
        check_count(len(distinct), n)
        while bool((first_copy[first_copy] != first_copy).any()):
            first_copy = first_copy[first_copy]
        return cls(backend, data, distinct, first_copy)

    @property
    def is_precise(self) -> bool:
        return bool(self.data.dtype == np.float64)

    def between(self, first: Array, second: Array) -> Array:
        """Float64 distances between rows, whose numbers broadcast together."""
        return abs(self.data[first, second].astype(np.float64)) * (first != second)

    def local_distances(self, index: Array, scales: Array, dtype: Precision) -> Array:
        scaled = self.between(index[:, :, None], index[:, None]) * scales[:, None, None]
        return (scaled**2).astype(dtype, copy=False)


def sample_step(n: int) -> int:
    """The spacing of the rows and columns that stand for all of a square matrix."""
    return n // _SAMPLE + 1


def _earlier_copies(xp: ModuleType, data: Array, block: Array, own: Array, slack: float) -> Array:
    """For each row of a block, an earlier row that it repeats, or else its own number.

    Rounding can leave copies apart. But then they agree on their distances to other rows far more
    closely than two different points at that distance could.
    """
    earlier = xp.where(xp.arange(block.shape[1]) < own[:, None], block, np.inf)
    nearest, apart, step = earlier.argmin(axis=1), earlier.min(axis=1), sample_step(len(data))
    differences = abs(
        data[own, ::step].astype(np.float64) - data[nearest, ::step].astype(np.float64)
    )
    agree = xp.median(differences, axis=1) <= apart / 100
    return xp.where((apart <= 0) | ((apart < slack) & agree), nearest, own)


def _refuse_squares(sample: Array, slack: float) -> None:
    detours = (sample[:, :, None] + sample).min(axis=1)
    if (sample > 1.1 * detours + slack).mean() > 0.05:
        raise ValueError(
            "X breaks the triangle inequality, as squared distances do, and cosine distances "
            "(1 - cos) too. They would halve the dimension: pass numpy.sqrt(X)."
        )


@dataclass(frozen=True)
class Graph(Space):
    """Rows of which only the distances to their neighbours are known."""

    backend: Backend
    distinct: Array
    first_copy: Array
    unit: float = 1.0
    metric: str = "precomputed"

    def local_distances(self, index: Array, scales: Array, dtype: Precision) -> Array:
        raise ValueError(
            "This method needs the distances among each row's neighbours, which a neighbour graph "
            "lacks. Pass the points or a full distance matrix, or use mle, twonn, gride, mom, mada "
            "or mind_ml."
        )
