"""A matrix whose rows are spread over several arrays, and are read only as they are needed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ssvgpu.backends import Array, Backend, home_of
from ssvgpu.backends.base import pick
from ssvgpu.stages import stage
from ssvgpu.storage.base import Index, LocalStore, Piece, join_small, rows_per_block


class Shards:
    """Matrices of equal width, taken as one without being joined.

    A list of arrays is read as this wherever a matrix is expected.

    Parameters
    ----------
    parts : iterable of arrays of shape (n_samples_i, n_features)
        Arrays or memory maps, or anything else with a ``shape`` and a ``dtype`` whose slices are
        arrays, such as HDF5 and Zarr data sets.
    names : list of str, optional
        What errors call each part.

    Examples
    --------
    >>> import ssvgpu
    >>> X, _ = ssvgpu.datasets.ball(3000, 5, ambient=20)
    >>> ssvgpu.estimate(ssvgpu.Shards([X[:1000], X[1000:]])) == ssvgpu.estimate(X)
    True
    """

    ndim = 2

    def __init__(self, parts: Iterable[Any], names: Sequence[str] = ()) -> None:
        self.names = names
        self.parts: list[Any] = [
            p for part in parts for p in (part.parts if isinstance(part, Shards) else [part])
        ]
        if not self.parts:
            raise ValueError("There are no shards. Pass at least one array.")
        shapes = [tuple(part.shape) for part in self.parts]
        for i, shape in enumerate(shapes):
            if len(shape) != 2 or shape[1:] != shapes[0][1:]:
                raise ValueError(
                    f"Shards must be 2-D and equally wide, but shard {i} has shape {shape}"
                    + (f" and shard 0 has {shapes[0]}." if i else ".")
                )
        self.seams = np.cumsum([0, *(shape[0] for shape in shapes)])
        self.shape = (int(self.seams[-1]), shapes[0][1])
        self.size = self.shape[0] * self.shape[1]

    @cached_property
    def dtype(self) -> np.dtype:
        """One that holds every shard's values."""
        return _common_dtype({np.dtype(part.dtype) for part in self.parts if part.shape[0]})

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"Shards({len(self.parts)} part(s), shape={self.shape}, dtype={self.dtype})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        whole = self.read(slice(0, len(self))) if len(self) else np.empty(self.shape)
        return np.array(whole, dtype, copy=copy)

    @property
    def sample(self) -> Array:
        """An empty array that lives where the first shard does."""
        return _slice(self.parts[0], 0, 0)

    def locate(self, row: int) -> str:
        """Which shard holds a row, in words."""
        i = int(np.searchsorted(self.seams, row, "right")) - 1
        return f"row {row - self.seams[i]} of {self.names[i] if self.names else f'shard {i}'}"

    def read(self, span: slice, picks: Index | None = None) -> Array:
        """A span of rows, or some of them by their rising positions in it."""
        first, last = np.searchsorted(self.seams, [span.start, span.stop - 1], "right") - 1
        blocks = []
        for part, start in zip(self.parts[first : last + 1], self.seams[first:], strict=False):
            low, high = max(span.start - start, 0), min(span.stop - start, part.shape[0])
            if picks is None:
                blocks.append(_slice(part, low, high))
            elif len(own := _between(picks + (span.start - start), low, high)):
                blocks.append(_pick(part, own))
        home = home_of(blocks[0])
        blocks = [home.adopt(block).astype(self.dtype, copy=False) for block in blocks]
        return blocks[0] if len(blocks) == 1 else home.xp.concatenate(blocks)

    def select(self, index: Index) -> "Shards":
        """The rows with some rising numbers, still unread."""
        ends = zip(self.parts, self.seams, self.seams[1:], strict=False)
        return Shards(
            _Selection(p, _between(index, start, stop) - start) for p, start, stop in ends
        )


@dataclass(frozen=True)
class _Selection:
    """Some rows of a shard."""

    part: Any
    index: Index

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.index), self.part.shape[1]

    @property
    def dtype(self) -> Any:
        return self.part.dtype

    def __getitem__(self, rows: slice) -> Array:
        index, step = self.index[rows], max(2**24 // self.shape[1], 1)
        # A lazy shard is read from the first row to the last, so those must not lie far apart.
        runs = np.split(index, np.flatnonzero(np.diff(index // step)) + 1)
        blocks = [_pick(self.part, run) if len(run) else _slice(self.part, 0, 0) for run in runs]
        return home_of(blocks[0]).xp.concatenate(blocks)


def _between(index: Index, low: int, high: int) -> Index:
    return index[slice(*np.searchsorted(index, [low, high]))]


def _slice(part: Any, start: int, stop: int) -> Array:
    block = part[int(start) : int(stop)]
    return block if hasattr(block, "__dlpack__") else np.asarray(block)


def _pick(part: Any, index: Index) -> Array:
    block = _slice(part, index[0], index[-1] + 1)
    return pick(block, home_of(block).xp.asarray(index - index[0]))


def _common_dtype(dtypes: set[np.dtype]) -> np.dtype:
    try:
        return np.result_type(*dtypes or [float]).newbyteorder("=")
    except TypeError:  # bfloat16 has a common type with few others
        return np.result_type(np.float32, *(dtype for dtype in dtypes if dtype.name != "bfloat16"))


class Streamed(LocalStore):
    """Reads shards a block at a time, and brings each block to the back end."""

    def __init__(self, data: Shards, backend: Backend) -> None:
        least = rows_per_block(data, backend) // 8
        super().__init__(data, backend, join_small(data.seams.tolist(), least))

    @stage("transfer")
    def _read(self, piece: Piece) -> Array:
        return self.data.read(piece.span, piece.picks)
