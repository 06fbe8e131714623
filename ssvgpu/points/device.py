"""Reading whatever is on a GPU as a CuPy array, without a visit to the host."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ssvgpu.backends import Array, load_cupy
from ssvgpu.points.frames import common_dtype
from ssvgpu.points.ragged import refuse_ragged

_DLPACK_CUDA = (2, 13)  # device memory and managed memory
_PURPOSE = "An array on a GPU"


def is_on_gpu(X: Any) -> bool:
    """Whether `from_gpu` can read something."""
    if isinstance(X, np.ndarray):
        return False
    if not hasattr(X, "__dlpack_device__"):
        return _is_cudf(X) or hasattr(X, "__cuda_array_interface__")
    try:
        return X.__dlpack_device__()[0] in _DLPACK_CUDA
    except BufferError:  # sharded over several devices, and so gathered on the host
        return False


def from_gpu(X: Any) -> Array:
    """X as a CuPy array on the same GPU. Only a cuDF frame has to be copied."""
    if (cupy := sys.modules.get("cupy")) and isinstance(X, cupy.ndarray):
        return X
    cupy = load_cupy(_PURPOSE)
    if _is_cudf(X):
        with cupy.cuda.Stream.null as stream:  # cuDF works on this one, whichever is current
            array = _from_cudf_frame(X) if X.ndim == 2 else _from_cudf_series(X)
            stream.synchronize()
        return array
    if hasattr(X, "__dlpack_device__"):
        with cupy.cuda.Device(X.__dlpack_device__()[1]):  # its stream must wait for the producer
            return cupy.from_dlpack(X)

    interface = X.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise ValueError("X has masked values. Drop their rows, or fill them in.")
    address = interface["data"][0]  # null for an empty array
    device = cupy.cuda.runtime.pointerGetAttributes(address).device if address else None
    with cupy.cuda.Device(device):
        return cupy.asarray(X)  # which waits for the stream that the interface names


def stack_on_gpu(rows: Sequence[Any]) -> Array:
    """CuPy arrays as the rows of one."""
    places = [f"GPU {row.device.id}" if is_on_gpu(row) else "the host" for row in rows]
    for i, place in enumerate(places):
        if place != places[0]:
            raise ValueError(
                f"The rows of X are on several devices: row 0 is on {places[0]} and row {i} on "
                f"{place}. Move them all to one."
            )
    refuse_ragged([row.size for row in rows])
    cupy = load_cupy(_PURPOSE)
    with cupy.cuda.Device(rows[0].device.id):
        return cupy.stack(rows)


def _is_cudf(X: Any) -> bool:
    cudf = sys.modules.get("cudf")
    return cudf is not None and isinstance(X, cudf.DataFrame | cudf.Series)


def _from_cudf_frame(frame: Any) -> Array:
    for name, column in frame.items():
        _check_column(column, f"Column {name!r} of X")
    return frame.to_cupy(common_dtype(frame) if frame.size else np.dtype(np.float64))


def _from_cudf_series(series: Any) -> Array:
    """A vector, or a matrix if each entry is a list, as embeddings from Parquet are."""
    if series.dtype.name != "list":
        _check_column(series, "X")
        return series.to_cupy()
    _refuse_nulls(series, "X")
    lengths, values = series.list.len().to_numpy(), series.list.leaves
    refuse_ragged(lengths)
    if series.dtype.element_type.name == "list":
        raise ValueError("X holds lists of lists. Flatten each with X.list.concat().")
    width = int(lengths.max(initial=0))
    _check_column(values, "X", width)
    return values.to_cupy().reshape(len(series), width)


def _check_column(column: Any, label: str, width: int = 1) -> None:
    if column.dtype.kind not in "biuf":
        raise TypeError(
            f"{label} holds {column.dtype}, not plain numbers. Drop or convert text and "
            "categories, and pass a column of lists on its own, as X[name]."
        )
    _refuse_nulls(column, label, width)


def _refuse_nulls(column: Any, label: str, width: int = 1) -> None:
    """Refuse a column with missing values, of which each row of X has ``width``."""
    if column.has_nulls:
        rows = np.unique(np.flatnonzero(column.isna().to_numpy()) // width)
        raise ValueError(
            f"{label} has missing values in {len(rows):,} row(s), the first being row {rows[0]}. "
            "Drop those rows, or fill them in."
        )
