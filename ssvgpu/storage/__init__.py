"""The user's matrix as blocks of rows: in memory, in shards, or on a Dask cluster."""

import sys
from typing import Any

import numpy as np

from ssvgpu.backends import Array, Backend, choose_backend, home_of
from ssvgpu.backends.base import pick
from ssvgpu.storage.base import Piece, Store
from ssvgpu.storage.resident import Resident
from ssvgpu.storage.shards import Shards, Streamed

__all__ = [
    "Piece",
    "Resident",
    "Shards",
    "Store",
    "backend_for",
    "in_memory",
    "is_dask",
    "move_beside",
    "open_store",
    "take_rows",
]


def is_dask(data: Any) -> bool:
    """Whether something is a Dask array. It does not import Dask."""
    module = sys.modules.get("dask.array")
    return module is not None and isinstance(data, module.Array)


def _sample(data: Any) -> Array:
    """An array that lives where the data do."""
    return data._meta if is_dask(data) else data.sample if isinstance(data, Shards) else data


def backend_for(name: str, data: Any) -> Backend:
    """As `choose_backend`. A GPU here says nothing of a cluster's, so Dask's chunks stay put."""
    return choose_backend(name, _sample(data), 0 if is_dask(data) else data.size)


def open_store(data: Any, backend: Backend) -> Store:
    """Make a matrix from `as_matrix` readable on a back end. It is copied only to a roomy GPU."""
    if is_dask(data):
        from ssvgpu.storage.distributed import Distributed

        return Distributed(data, backend)
    if isinstance(data, Shards):
        return Streamed(data, backend)
    if isinstance(data, np.ndarray) and not (data.dtype.isnative and backend.has_room(data.nbytes)):
        return Streamed(Shards([data]), backend)
    return Resident(backend.adopt(data), backend)


def in_memory(data: Any) -> Array:
    """A matrix from `as_matrix` as one array, for distances, which are read at random."""
    if is_dask(data):
        return data.compute()
    return data.read(slice(0, len(data))) if isinstance(data, Shards) else data


def move_beside(array: Array, data: Any) -> Array:
    """An array on the host or on the GPU, whichever holds the data."""
    home = home_of(_sample(data))
    return home.run(lambda: home.adopt(array))


def take_rows(data: Any, index: Array) -> Any:
    """Some rows of a matrix, in rising order. Only an array in memory has them copied."""
    if is_dask(data) or isinstance(data, Shards | np.memmap):
        index = home_of(index).to_host(index)
        return data[index] if is_dask(data) else Shards([data]).select(index)
    home = home_of(data)
    return home.run(lambda: pick(data, home.adopt(index)))
