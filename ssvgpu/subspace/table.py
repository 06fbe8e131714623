"""`Table`: the checked data, a column at a time."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import Array, Backend, Rows
from ssvgpu.points.cloud import refuse_distances
from ssvgpu.points.space import check_count, scan_finite
from ssvgpu.stages import stage
from ssvgpu.storage import open_store

MOST_CELLS = 2**28  # which take 2 GiB as float64, and several times that in sorted forms
_EXPONENT = 100  # data beyond this power of two, either way, are rescaled, so that squares are safe


@dataclass(frozen=True)
class Table:
    """A float64 copy of the columns that vary. Every row counts, repeated or not."""

    backend: Backend
    columns: Array
    """Of shape (attributes, rows)."""
    kept: NDArray[np.int64]
    """Which of the user's columns they are."""
    unit: float
    """The length, in the user's units, of 1 here. It is a power of two."""
    precision: float
    """The share of a column's magnitude by which its values may have been rounded."""

    @classmethod
    @stage("check")
    def check(cls, data: Any, backend: Backend) -> Self:
        """Make the table of a matrix from `as_matrix`, or say what is wrong with it."""
        check_count(len(data), len(data))
        if math.prod(data.shape) > MOST_CELLS:
            raise ValueError(
                f"X has shape {data.shape}, and subspace clustering holds at most {MOST_CELLS:,} "
                "values. Pass a sample of the rows, or fewer columns."
            )
        xp, store = backend.xp, open_store(data, backend)
        magnitude = scan_finite(store)[1]
        refuse_distances(store, magnitude or 1, "Pass the points themselves")
        columns = xp.concatenate(store.map(_as_columns), axis=1)
        lows, highs = backend.to_host(columns.min(axis=1)), backend.to_host(columns.max(axis=1))
        if not len(kept := np.flatnonzero(lows < highs)):
            raise ValueError("X has no column that varies: all of its rows are the same.")
        exponent = math.frexp(max(-lows[kept].min(), highs[kept].max()))[1]
        unit = 2.0 ** (min(exponent, 1023) if abs(exponent) > _EXPONENT else 0)
        columns = xp.ascontiguousarray(columns[xp.asarray(kept)])
        precision = 2.0 ** (-23 if store.has_short_floats else -50)
        return cls(backend, columns if unit == 1 else columns / unit, kept, unit, precision)

    @property
    def n_rows(self) -> int:
        return int(self.columns.shape[1])

    @property
    def n_attributes(self) -> int:
        return len(self.kept)

    def select(self, attributes: Array) -> Self:
        """The table of some attributes."""
        columns = self.columns[self.backend.xp.asarray(attributes)]
        return replace(self, columns=columns, kept=self.kept[attributes])

    @cached_property
    def widths(self) -> Array:
        """The range of each column if it were uniform, by its middle nine tenths if they vary."""
        ranked, n = self.backend.xp.sort(self.columns, axis=1), self.n_rows
        ends = self.backend.xp.asarray([0, n // 20, n - 1 - n // 20, n - 1])
        least, low, high, most = self.backend.to_host(ranked[:, ends]).T
        return np.where(low < high, (high - low) / 0.9, most - least)


def _as_columns(rows: Rows, _: None) -> Array:
    return rows.data.T.astype(np.float64, order="C")
