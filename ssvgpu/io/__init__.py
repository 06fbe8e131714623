"""Reading points from files. Nothing is ever unpickled."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ssvgpu.io import arrays
from ssvgpu.io.columns import Columns, as_labels, check_width
from ssvgpu.io.errors import FileError, NoRows, reading
from ssvgpu.io.lazy import Spool, by_position
from ssvgpu.io.paths import Paths, find_files, kind_of
from ssvgpu.optional import require
from ssvgpu.points import as_matrix
from ssvgpu.storage import Shards

__all__ = [
    "FileError",
    "Loaded",
    "as_data",
    "as_loaded",
    "find_files",
    "load",
    "read",
    "read_labels",
]

_SMALL_BYTES = 2**28  # that are better read once than on every pass


class Loaded(NamedTuple):
    """The points in some files, and their labels if those were asked for."""

    matrix: Any
    labels: list[Any] | None = None
    columns: list[str] | None = None
    """Their names, in a table."""


def load(path: Paths, *, key: str | None = None, columns: Columns | None = None) -> Any:
    """Open a file of points, or a set of shards.

    It reads ``.npy``, ``.npz``, ``.safetensors``, ``.pt``, Parquet, HDF5, CSV, TSV and ``.fvecs``.
    Columns of a table that hold names, ids, row numbers or labels are left out, with a message
    through the logger ``"ssvgpu"``.

    Parameters
    ----------
    path : path, or list of paths
        A file, a folder or a glob. Shards come in natural order: ``2.npy`` before ``10.npy``.
    key : str, optional
        The array or list column to take, where a file holds several.
    columns : str, or list of str or int, optional
        The columns to take: names, patterns such as ``emb_*``, positions from 0, or ranges such as
        ``1:769``. One string holds them with commas between.

    Returns
    -------
    numpy.ndarray or Shards
        A matrix for `estimate` and the other calls. A large one stays on disk, as a memory map or
        as `Shards`, and ``numpy.asarray`` reads all of it.

    Raises
    ------
    ValueError
        If a file is missing, damaged or ambiguous. The message names it, and the cause.
    UnavailableError
        If the format's library is not installed.

    Examples
    --------
    >>> import numpy as np, ssvgpu, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     np.savez(f"{folder}/data.npz", X=np.ones((50, 3)), y=np.arange(50))
    ...     ssvgpu.load(f"{folder}/data.npz").shape
    (50, 3)
    """
    return read(path, key=key, columns=columns).matrix


def read(
    path: Paths, *, key: str | None = None, columns: Columns | None = None, label: str | None = None
) -> Loaded:
    """As `load`, with the column or array of that name as labels."""
    files, spool = find_files(path), Spool()
    if kind_of(files[0]) in ("text", "parquet"):
        require("pyarrow", f"Reading {files[0]}", "pip install pyarrow")
        from ssvgpu.io.tables import read_tables

        found, labels, names = read_tables(files, key, columns, label, spool)
    else:
        found, labels, names = [], [], None
        for file in files:
            with reading(file):
                part, own = arrays.read_array(file, key, label, spool)
                found.append((file, by_position(part, columns)))
            labels += own

    if not (found := [(file, part) for file, part in found if part.shape[0]]):
        raise FileError(f"{files[0]}: {NoRows()}")
    files, parts = map(list, zip(*found, strict=True))
    for file, part in found:
        with reading(file):
            check_width(part.shape[1], parts[0].shape[1], files[0])
    shards = Shards(parts)
    if shards.size * shards.dtype.itemsize <= _SMALL_BYTES:
        parts = [np.array(part[: part.shape[0]]) for part in parts]
    elif len(parts) == 1 and isinstance(parts[0], arrays.Mapped):
        parts = [parts[0][:]]
    is_array = len(parts) == 1 and isinstance(parts[0], np.ndarray)
    matrix = parts[0] if is_array else Shards(parts, names=list(map(str, files)))
    return Loaded(matrix, None if label is None else as_labels(labels), names)


def read_labels(file: Path) -> list[Any]:
    """The labels in a ``.npy`` file, or in a text file with one on each line."""
    if not file.is_file():
        raise FileError(f"{file}: There is no such file.")
    with reading(file):
        if kind_of(file) == "npy":
            return as_labels(arrays.read_labels(file))
        return as_labels(file.read_text("utf-8-sig", errors="replace").strip().splitlines())


def as_loaded(X: Any) -> Loaded:
    """The result of `as_matrix`, but X may also be a path, a list of paths or what those held."""
    items: Sequence[Any] = X if isinstance(X, list | tuple) else [X]
    if len(items) > 0 and all(isinstance(item, str | os.PathLike) for item in items):
        X = read(X)
    return X._replace(matrix=as_matrix(X.matrix)) if isinstance(X, Loaded) else Loaded(as_matrix(X))


def as_data(X: Any) -> Any:
    """The matrix of `as_loaded`."""
    return as_loaded(X).matrix
