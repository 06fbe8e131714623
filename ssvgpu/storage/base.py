"""`Store`: rows that are visited a block at a time, wherever they are kept."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import add
from types import ModuleType
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import Array, Backend, Rows, batches
from ssvgpu.backends.base import Result
from ssvgpu.progress import counting

State = TypeVar("State")
Index: TypeAlias = NDArray[np.int64]
Visit: TypeAlias = Callable[[Rows, Any, State | None], State]
"""Takes a piece's rows, its ``extra`` and the state so far. It may be sent to another process."""


class Piece(NamedTuple):
    """What a pass wants of one block."""

    span: slice
    extra: Any = None
    picks: Index | None = None
    """Rising positions in the block, if only those rows are to be read."""


class Store(ABC):
    """A matrix on a back end. Work goes to its blocks, and only small results come back.

    Any call here may cost a pass over the data, so callers ask for as much at once as they can.
    """

    is_resident = False
    """Whether any row can be read in place."""
    is_local = False
    """Whether the work on the blocks is done in this process."""
    weights: Array | None = None
    _held: "_Held | None" = None

    def __init__(self, data: Any, backend: Backend, seams: Sequence[int]) -> None:
        """No block will reach across a seam. The first is 0, and the last the number of rows."""
        self.data, self.backend, self.shape = data, backend, tuple(map(int, data.shape))
        self.dtype = data.dtype.newbyteorder("=")
        block_rows = rows_per_block(data, backend)
        self._capacity = 4 * block_rows  # the most rows to hold at a time
        self.spans = [
            slice(start + part.start, start + part.stop)
            for start, stop in pairwise(map(int, seams))
            for part in batches(stop - start, block_rows)
        ]

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def has_short_floats(self) -> bool:
        """Whether the values were rounded to floating point of fewer than 64 bits."""
        return bool(self.dtype.kind not in "biu" and self.dtype.itemsize < 8)

    def weighted(self, weights: Array | None) -> Self:
        """The same matrix, with a factor for each row."""
        store = copy(self)
        store.weights = weights
        return store

    @abstractmethod
    def fold(
        self, visit: Visit[State], pieces: Sequence[Piece], merge: Callable[[State, State], State]
    ) -> State:
        """Visit some pieces in order. Where that is split up, the states are merged in order."""

    def _weights(self, piece: Piece) -> Array | None:
        if self.weights is None:
            return None
        picks = slice(None) if piece.picks is None else self.backend.xp.asarray(piece.picks)
        return self.weights[piece.span][picks]

    def map(
        self, task: Callable[[Rows, Any], Result], pieces: Sequence[Piece] | None = None
    ) -> list[Result]:
        """A task's result for each piece, by default for each whole block."""
        pieces = [Piece(span) for span in self.spans] if pieces is None else pieces
        return self.fold(partial(_append, task), pieces, add)

    def split(self, index: Array) -> Iterator[tuple[slice, slice]]:
        """The blocks that hold any of some rising row numbers, and which of those each holds."""
        xp, stops = self.backend.xp, np.array([span.stop for span in self.spans])
        cuts = [0, *self.backend.to_host(xp.searchsorted(index, xp.asarray(stops))).tolist()]
        for span, (start, stop) in zip(self.spans, pairwise(cuts), strict=True):
            if start < stop:
                yield span, slice(start, stop)

    def _picking(self, index: Array) -> list[Piece]:
        host = self.backend.to_host(index)
        return [Piece(span, picks=host[part] - span.start) for span, part in self.split(index)]

    def _gather(self, index: Array) -> Rows:
        """A copy of the rows with some rising numbers."""
        parts = self.map(_bits, self._picking(index))
        data = self.backend.xp.concatenate(parts).view(self.dtype)
        return Rows(data, None if self.weights is None else self.weights[index])

    def holding(self, *indices: Array) -> Self:
        """The same matrix, which fetches all these rows when one is needed, if they fit."""
        index = self.backend.join(indices)
        if self._held and self._held.find(self.backend.xp, index) is not None:
            return self
        store, wanted = copy(self), self.backend.xp.unique(index)
        store._held = _Held(wanted) if len(wanted) <= self._capacity else None
        return store

    def in_batches(self, index: Array) -> Iterator[tuple[slice, Self]]:
        """Spans of some sets of rows, each with a store that has them at hand for any thread."""
        whole = self.holding(index)
        for batch in batches(
            len(index), len(index) if whole._held else self._capacity // index.shape[1]
        ):
            store = whole.holding(index[batch])
            store.fetch(index[batch][:1])
            yield batch, store

    def fetch(self, index: Array) -> tuple[Rows, Array]:
        """Rows that kernels can read, and where those with these numbers are among them."""
        xp, held = self.backend.xp, self._held
        if held is None or (positions := held.find(xp, index)) is None:
            held = _Held(xp.unique(index))
            positions = held.find(xp, index)
        held.rows = held.rows or self._gather(held.index)
        return held.rows, positions

    def take(self, index: Array) -> Rows:
        """A copy of some rows, in the given order."""
        rows, positions = self.fetch(index)
        return rows[positions]

    def distances(self, pairs: Sequence[tuple[Array, Array]]) -> list[Array]:
        """For each ``(origins, index)``, the distances from row ``origins[i]`` to ``index[i]``.

        The origins travel to the blocks, all in one pass.
        """
        backend, xp = self.backend, self.backend.xp
        others, owners = self.fetch(xp.concatenate([origins for origins, _ in pairs]))
        widths = np.repeat([index.shape[1] for _, index in pairs], [len(i) for _, i in pairs])
        owners = owners[xp.asarray(np.repeat(np.arange(len(widths)), widths))]
        targets = xp.concatenate([index.reshape(-1) for _, index in pairs])
        order = xp.argsort(targets)
        wanted, positions = xp.unique(targets[order], return_inverse=True)
        pieces = [
            piece._replace(extra=(positions[part] - positions[part.start], owners[order[part]]))
            for piece, (_, part) in zip(
                self._picking(wanted), self.split(targets[order]), strict=True
            )
        ]
        found = xp.empty(len(targets))
        found[order] = xp.concatenate(self.map(partial(_measure, backend, others), pieces))
        parts = xp.split(found, np.cumsum([index.size for _, index in pairs])[:-1].tolist())
        return [part.reshape(index.shape) for part, (_, index) in zip(parts, pairs, strict=True)]


class LocalStore(Store):
    """A store whose blocks this process reads, one after the other."""

    is_local = True

    @abstractmethod
    def _read(self, piece: Piece) -> Array:
        """A piece's rows, on the host or on the device."""

    def fold(
        self, visit: Visit[State], pieces: Sequence[Piece], merge: Callable[[State, State], State]
    ) -> State:
        state: Any = None
        with counting(len(pieces)) as report:
            for done, piece in enumerate(pieces, 1):
                rows = Rows(self.backend.adopt(self._read(piece)), self._weights(piece))
                state = visit(rows, piece.extra, state)
                report(done)
        return cast(State, state)


@dataclass
class _Held:
    """The rising numbers of some rows, and their copy once it has been made."""

    index: Array
    rows: Rows | None = None

    def find(self, xp: ModuleType, index: Array) -> Array | None:
        """The positions of some rows, if all are here."""
        positions = xp.searchsorted(self.index, index).clip(max=len(self.index) - 1)
        return positions if bool((self.index[positions] == index).all()) else None


def _append(
    task: Callable[[Rows, Any], Result], rows: Rows, extra: Any, results: list[Result] | None
) -> list[Result]:
    results = results or []
    results.append(task(rows, extra))
    return results


def _bits(rows: Rows, _: None) -> Array:
    return rows.data.view(f"u{rows.data.itemsize}")


def _measure(backend: Backend, others: Rows, rows: Rows, pairs: tuple[Array, Array]) -> Array:
    positions, owners = pairs
    return backend.distances(rows, positions[:, None], others, owners)[:, 0]


def rows_per_block(data: Any, backend: Backend) -> int:
    """As many as fill a batch, once they are float32 or wider."""
    return int(max(backend.batch_bytes // (data.shape[1] * max(data.dtype.itemsize, 4)), 1))


def join_small(seams: Sequence[int], least: int) -> list[int]:
    """Seams without those that would end a block of fewer rows, too few to be worth a visit."""
    kept = [0]
    for seam in seams[:-1]:
        if seam - kept[-1] >= max(least, 1) and seam < seams[-1]:
            kept.append(int(seam))
    return [*kept, int(seams[-1])]
