"""`Space`: rows with distances between them, whether or not they have coordinates."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from typing import Self

import numpy as np

from ssvgpu.backends import Array, Backend, Rows
from ssvgpu.backends.base import Precision
from ssvgpu.backends.spectra import centred_spectra
from ssvgpu.storage import Piece, Shards, Store, move_beside

MIN_POINTS = 10


class TooFewRowsError(ValueError):
    """The data have fewer than `MIN_POINTS` distinct rows."""


class Space(ABC):
    """What neighbourhoods are taken from."""

    backend: Backend
    distinct: Array
    """The numbers of the rows that repeat no earlier one, in rising order."""
    first_copy: Array
    """For every row, the number of the first row that equals it."""
    unit: float
    """The length, in the user's units, of a distance of 1 as it is measured here."""
    metric: str

    def __len__(self) -> int:
        return len(self.distinct)

    @property
    def n_duplicates(self) -> int:
        """How many rows repeat an earlier one."""
        return len(self.first_copy) - len(self)

    @property
    def n_columns(self) -> int:
        """The ambient dimension, or as many as the rows could span."""
        return len(self) - 1

    @property
    def is_precise(self) -> bool:
        """Whether `local_distances` are right to float64 rounding."""
        return True

    def in_user_units(self, length: float) -> float:
        """A length as it is measured here, in the user's units and short of infinity."""
        return min(length * self.unit, sys.float_info.max)

    def positions(self, rows: Array) -> Array:
        """Where some distinct rows are in `distinct`."""
        return self.backend.xp.searchsorted(self.distinct, rows) if self.n_duplicates else rows

    def for_every_row(self, values: Array, like: Array) -> Array:
        """The distinct rows' values spread over all rows, where the user's matrix is."""
        return move_beside(values[self.positions(self.first_copy)], like)

    def varying_columns(self, enough: int) -> int:
        """How many columns are not constant, or ``enough`` if that is fewer."""
        return min(self.n_columns, enough)

    def in_batches(self, index: Array) -> Iterator[tuple[slice, Self]]:
        """As `Store.in_batches`."""
        yield slice(0, len(index)), self

    @abstractmethod
    def local_distances(self, index: Array, scales: Array, dtype: Precision) -> Array:
        """As `Backend.local_distances`."""

    def local_spectra(self, index: Array, scales: Array) -> Array:
        """As `Backend.local_spectra`."""
        return centred_spectra(self.backend.xp, self.local_distances(index, scales, np.float64))


def check_count(n_distinct: int, n_rows: int) -> None:
    """Refuse too few rows."""
    if n_distinct < MIN_POINTS:
        found = f"only {n_distinct} distinct among its " if n_distinct < n_rows else ""
        raise TooFewRowsError(
            f"X has too few distinct rows: {found}{n_rows:,} sample(s), where at least "
            f"{MIN_POINTS} are needed. Pass more data, with a point in each row."
        )


def scan_finite(store: Store) -> tuple[Array, float]:
    """The rows' fingerprints and the largest magnitude, unless a value is not finite."""
    backend, xp = store.backend, store.backend.xp
    pieces = [Piece(slice(0, len(store)))] if store.is_resident else None  # it needs no temporaries
    fingerprints, magnitudes = zip(*store.map(partial(_scan, backend), pieces), strict=True)
    by_row = backend.join(magnitudes)
    if not math.isfinite(largest := float(by_row.max())):
        refuse_rows(
            backend, ~xp.isfinite(by_row), "NaN or infinity", "Drop or fill them", store.data
        )
    return backend.join(fingerprints, axis=1), largest


def _scan(backend: Backend, rows: Rows, _: None) -> tuple[Array, Array]:
    return backend.scan(rows.data)


def refuse_rows(
    backend: Backend, is_bad: Array, content: str, remedy: str, data: object = None
) -> None:
    """Raise if any row is bad, with their count, the first of them and the remedy."""
    bad = backend.xp.flatnonzero(is_bad)
    if len(bad):
        where = f" ({data.locate(int(bad[0]))})" if isinstance(data, Shards) else ""
        raise ValueError(
            f"X holds {content} in {len(bad):,} row(s), the first being row {int(bad[0])}{where}. "
            f"{remedy}."
        )
