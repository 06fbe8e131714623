"""The contract of a back end: an array namespace, and the primitives that have kernels."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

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


def batches(count: int, size: int) -> Iterator[slice]:
    """Cut ``range(count)`` into the fewest near-equal slices of at most ``size`` (at least 1)."""
    parts = -(-count // max(size, 1))
    return (slice(count * i // parts, count * (i + 1) // parts) for i in range(parts))


def offset_limit(dtype: Precision) -> float:
    """The magnitude at which offsets are clamped, so that no sum of their squares overflows."""
    return math.cbrt(np.finfo(dtype).max)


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

    @abstractmethod
    def adopt(self, data: Array) -> Array:
        """The user's matrix on this back end, copied only if it is elsewhere."""

    @abstractmethod
    def to_host(self, array: Array) -> NDArray[Any]:
        """An array as a NumPy array."""

    @abstractmethod
    def scan(self, data: Array) -> tuple[Array, Array]:
        """Each row's uint64 fingerprint, and its largest magnitude (NaN if it holds one)."""

    @abstractmethod
    def offsets(
        self, rows: Rows, index: Array, origin: int | None, scale: float, dtype: Precision
    ) -> Array:
        """``(rows[index] - rows[origin]) * scale`` as a dense block, clamped to `offset_limit`.

        An origin of None is the zero vector.
        """

    @abstractmethod
    def distances(self, rows: Rows, origins: Array | None, index: Array) -> Array:
        """Float64 distances from row ``origins[i]``, or from zero, to each row in ``index[i]``.

        They come from coordinate differences, and are right to rounding at any scale.
        """

    @abstractmethod
    def nearest(self, block: Array, queries: Array, k: int) -> tuple[Array, Array]:
        """Squared distances to each query's k nearest rows of a block, and their positions.

        Both are in no order, and are only as good as ``|x|^2 + |y|^2 - 2 x.y`` in the block's
        dtype.
        """

    def in_pieces(self, task: Callable[[slice], Array], count: int, item_bytes: int) -> Array:
        """Join the results of some array code over pieces of ``range(count)`` that suit it."""
        pieces = batches(count, self.batch_bytes // item_bytes)
        return self.xp.concatenate([task(piece) for piece in pieces])

    def nearest_within(self, block: Array, k: int) -> tuple[Array, Array]:
        """`nearest` with the block as its own queries."""
        return self.nearest(block, block, k)

    @abstractmethod
    def local_distances(self, rows: Rows, index: Array, scales: Array) -> Array:
        """Float64 squared distances, shape (sets, n, n), among the rows in each ``index[i]``.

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
