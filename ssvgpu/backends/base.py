"""The contract of a back end: an array namespace, and the primitives that have kernels."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import ranges, ranking
from ssvgpu.backends.ranges import Windows
from ssvgpu.backends.selection import smallest
from ssvgpu.progress import each

Array: TypeAlias = Any
"""A NumPy or CuPy array, whichever the back end works on."""

Precision: TypeAlias = type[np.floating]
Result = TypeVar("Result")

# A ball is accepted once no point's squared distance from its centre exceeds the squared radius
# by this share. The radius itself, a lower bound, is by then about a hundred times closer.
BALL_TOLERANCE = 1e-3
# Balls take up to about five steps a point. The limit only guards against cycling on rounding.
BALL_STEPS_PER_POINT = 100


@dataclass(frozen=True)
class Rows:
    """The user's matrix, in its own dtype and layout, with an optional factor for each row."""

    data: Array
    weights: Array | None = None

    def __getitem__(self, part: slice | Array) -> Self:
        weights = None if self.weights is None else self.weights[part]
        return type(self)(pick(self.data, part), weights)


def pick(data: Array, part: slice | Array) -> Array:
    """Some rows of a matrix. They move as bits, since CuPy's support for bfloat16 is partial."""
    return data.view(f"u{data.itemsize}")[part].view(data.dtype)


@dataclass
class Block:
    """C-contiguous rows of floating-point numbers, ready to be searched or to be queries."""

    backend: "Backend"
    data: Array

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, part: slice) -> Self:
        """Some of the rows, which share the squared norms of all."""
        block = type(self)(self.backend, self.data[part])
        block.squared_norms = self.squared_norms[part]
        return block

    @cached_property
    def squared_norms(self) -> Array:
        """Computed once, however many searches the rows take part in."""
        return self.backend.squared_norms(self.data)


class Candidates(NamedTuple):
    """Each query's k nearest rows so far, in no order. Until k are known, some are at infinity."""

    squared: Array
    positions: Array

    @classmethod
    def none_yet(cls, xp: ModuleType, queries: Array, k: int) -> Self:
        """Empty lists, in the dtype in which products with the queries are summed."""
        dtype = sum_dtype(queries.dtype)
        return cls(xp.full((len(queries), k), np.inf, dtype), xp.zeros((len(queries), k), np.int64))

    def part(self, queries: slice) -> Self:
        """A view of some queries' lists."""
        return type(self)(self.squared[queries], self.positions[queries])


def batches(count: int, size: int) -> Iterator[slice]:
    """Cut ``range(count)`` into the fewest near-equal slices of at most ``size`` (at least 1)."""
    parts = -(-count // max(size, 1))
    return (slice(count * i // parts, count * (i + 1) // parts) for i in range(parts))


def sum_dtype(dtype: Precision | np.dtype) -> np.dtype:
    """The dtype in which products of this one are summed."""
    return np.promote_types(dtype, np.float32)


def offset_limit(dtype: Precision) -> float:
    """The magnitude at which offsets are clamped, so that no sum of their squares overflows."""
    largest = float(np.finfo(dtype).max)
    return largest if dtype == np.float16 else math.cbrt(largest)  # those are summed in float32


class Backend(ABC):
    """Where arrays live, and the few operations that are written once for each such place.

    Arrays in and out are the back end's own, and row numbers are int64. Tables of vertices are
    the exception: they are drawn on the host, so that every back end sees the same simplices.
    """

    name: ClassVar[str]
    xp: ModuleType
    batch_bytes: int
    """The size to which callers should hold their largest temporary array."""

    @abstractmethod
    def run(self, work: Callable[[], Result]) -> Result:
        """Do some work that uses this back end. Every public call passes through here.

        Floating-point warnings are silenced, as on a GPU: shared code relies on IEEE results.
        """

    def synchronize(self) -> None:  # noqa: B027
        """Wait until the work that has been started is done."""

    def has_room(self, n_bytes: int) -> bool:
        """Whether an array of this size, and the work on it, fit."""
        return True

    def search_dtype(self, n_columns: int) -> Precision:
        """The dtype in which `nearest` is fastest."""
        return np.float32

    @abstractmethod
    def adopt(self, data: Array) -> Array:
        """The user's matrix on this back end, copied only if it is elsewhere."""

    @abstractmethod
    def to_host(self, array: Array) -> NDArray[Any]:
        """An array as a NumPy array."""

    @abstractmethod
    def scan(self, data: Array) -> tuple[Array, Array]:
        """Each row's 128-bit fingerprint, and its largest magnitude (NaN if it holds one).

        The fingerprints are uint64, of shape (2, rows).
        """

    @abstractmethod
    def offsets(
        self, rows: Rows, index: Array | None, origin: Rows | None, scale: float, dtype: Precision
    ) -> Array:
        """``(rows[index] - origin) * scale`` as a dense block, clamped to `offset_limit`.

        An index of None takes every row. The origin is one row of the same dtype, or None for the
        zero vector. In float16, which only tensor cores use, columns of zeros may follow.
        """

    @abstractmethod
    def distances(
        self, rows: Rows, index: Array, others: Rows | None, origins: Array | None
    ) -> Array:
        """Float64 distances to each row in ``index[i]``, from ``others[origins[i]]`` or from zero.

        They come from coordinate differences, and are right to 1e-11 at any scale.
        """

    @abstractmethod
    def squared_norms(self, data: Array) -> Array:
        """The squared length of each row of a dense block, in its `sum_dtype`."""

    @abstractmethod
    def products(self, queries: Array, rows: Array) -> Array:
        """``queries @ rows.T`` for two dense blocks, to the full precision of their `sum_dtype`."""

    @abstractmethod
    def nearest(self, block: Block, first: int, queries: Block, best: Candidates) -> None:
        """Improve the queries' lists with a block, whose rows have positions from ``first`` on.

        The squared distances are only as good as ``|x|^2 + |y|^2 - 2 x.y`` in the lists' dtype.
        """

    def in_pieces(self, task: Callable[[slice], Array], count: int, item_bytes: int) -> Array:
        """Join the results of some array code over pieces of ``range(count)`` that suit it."""
        return self.join(each(task, batches(count, self.batch_bytes // item_bytes)))

    def join(self, parts: Sequence[Array], axis: int = 0) -> Array:
        """``concatenate``, which spares a single part the copy."""
        return parts[0] if len(parts) == 1 else self.xp.concatenate(parts, axis=axis)

    def merge(self, best: Candidates, more: Candidates, first: int = 0) -> None:
        """Improve some lists with further candidates, whose positions count from ``first``."""
        xp, k = self.xp, best.squared.shape[1]
        squared = xp.concatenate([best.squared, more.squared], axis=1)
        positions = xp.concatenate([best.positions, more.positions + first], axis=1)
        best.squared[:], columns = smallest(xp, squared, k)
        best.positions[:] = xp.take_along_axis(positions, columns, axis=1)

    def rank(
        self, queries: Array, candidates: Array, distances: Array, k: int
    ) -> tuple[Array, Array]:
        """Each query's row number, then its k nearest other candidates, and their distances.

        A query may be among its own candidates any number of times. The others must differ.
        """
        return ranking.rank(self.xp, queries, candidates, distances, k)

    def nearest_within(self, block: Block, best: Candidates) -> None:
        """`nearest` with the block as its own queries."""
        self.nearest(block, 0, block, best)

    @abstractmethod
    def count_pairs(self, block: Array, queries: Array) -> Array:
        """The `histogram` of the squared distances between float64 queries and a block's rows."""

    @abstractmethod
    def local_distances(self, rows: Rows, index: Array, scales: Array, dtype: Precision) -> Array:
        """Squared distances, shape (sets, n, n), among the rows in each ``index[i]``.

        Set i is first multiplied by ``scales[i]``, which should bring it to about unit size.
        """

    @abstractmethod
    def local_spectra(self, rows: Rows, index: Array, scales: Array) -> Array:
        """The eigenvalues, largest first, of each scaled set's Gram matrix about its centroid.

        There are as many as the set can span: n - 1, or the number of columns.
        """

    @abstractmethod
    def ball_radii(self, squared: Array, smallest: int) -> Array:
        """Squared radii of the smallest balls around each set's first ``smallest``, ..., n points.

        Takes float32 squared distances of shape (sets, n, n).
        """

    @abstractmethod
    def simplex_volumes(self, squared: Array, vertices: NDArray[np.int32]) -> Array:
        """Mean volumes, times s!, of each set's s-simplices for s = 1, ..., S.

        Takes float32 squared distances of shape (sets, n, n). ``vertices`` has shape
        (S + 1, simplices), and the first s + 1 entries of a column make an s-simplex.
        """

    @abstractmethod
    def large_simplex_volumes(self, squared: Array, omitted: NDArray[np.int32]) -> Array:
        """Log mean volumes, times s!, of simplices that omit three of a set's leading points.

        Takes float64 squared distances of shape (sets, n, n), of affinely independent points:
        where no such points have them, there is NaN in the result.
        ``omitted`` has shape (sizes, 3, simplices), with each triple in rising order. Its last
        entry is for all n points, the one before for the first n - 1, and so on.
        """

    def are_dense(self, windows: Windows, enough: int) -> Array:
        """Whether each point has so many points near it."""
        return ranges.are_dense(self.xp, windows, enough, self.batch_bytes // 32)

    def spreads(self, windows: Windows) -> Array:
        """For each attribute and point, the mean squared difference from the points near it."""
        return ranges.spreads(self.xp, windows, self.batch_bytes // 32)

    def expand(self, windows: Windows, cores: Array) -> Array:
        """DBSCAN's clusters, grown from the cores in their given order.

        Each point gets the position in ``cores`` of its cluster's first, or -1 for noise.
        """
        return ranges.expand(self.xp, windows, cores, self.batch_bytes // 32)
