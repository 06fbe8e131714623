"""Matrices that are read a slice at a time."""

import math
import os
import tempfile
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvgpu.io.columns import Columns, choose_columns
from ssvgpu.io.errors import Refusal


@dataclass(frozen=True)
class Lazy:
    """An array whose slices of rows come from a function."""

    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[int, int], NDArray[Any]]

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        start, stop, _ = rows.indices(self.shape[0])
        if start >= stop:
            return np.empty((0, *self.shape[1:]), self.dtype)
        return self.read(start, stop)


def with_columns(matrix: Any, columns: list[int]) -> Any:
    """Some columns of a matrix, still unread."""
    if columns == list(range(matrix.shape[1])):
        return matrix
    shape = (matrix.shape[0], len(columns))
    return Lazy(shape, matrix.dtype, lambda start, stop: matrix[start:stop].take(columns, axis=1))


def by_position(matrix: Any, columns: Columns | None) -> Any:
    """The columns that the user asks for, of a matrix whose columns have no names."""
    if columns is None or not matrix.shape[0]:
        return matrix
    return with_columns(matrix, choose_columns(columns, list(map(str, range(matrix.shape[1])))))


class Spool:
    """A nameless temporary file, so that what is costly to decode is decoded only once.

    It is read without a memory map, whose pages would count as this process's own.
    """

    def __init__(self) -> None:
        self._lock = Lock()

    @cached_property
    def _file(self) -> Any:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def write(self, pieces: Iterable[Any]) -> int:
        """Append some contiguous arrays or bytes, and return the position of the first."""
        position: int = self._file.seek(0, os.SEEK_END)
        for piece in pieces:
            data = np.frombuffer(piece, np.uint8)
            try:
                while len(data):
                    data = data[self._file.write(data.data) :]
            except OSError as error:
                raise Refusal(
                    f"It is decoded into {tempfile.gettempdir()}, which failed: {error.strerror}. "
                    "Set TMPDIR to a folder with more room."
                ) from None
        return position

    def array(self, position: int, shape: tuple[int, ...], dtype: np.dtype) -> Lazy:
        """The C-ordered array that was written there."""
        row_bytes = math.prod(shape[1:]) * dtype.itemsize

        def read(start: int, stop: int) -> NDArray[Any]:
            out, done = np.empty((stop - start) * row_bytes, np.uint8), 0
            with self._lock:
                self._file.seek(position + start * row_bytes)
                while done < len(out):  # one call reads at most 2 GiB
                    if not (n_read := self._file.readinto(out[done:])):
                        raise EOFError("The decoded data end early.")
                    done += n_read
            return out.view(dtype).reshape(-1, *shape[1:])

        return Lazy(shape, dtype, read)
