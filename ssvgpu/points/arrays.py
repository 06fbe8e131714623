"""Turning what users pass into a real matrix, without copying it where that can be avoided."""

import sys
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from ssvgpu.backends import Array
from ssvgpu.optional import require
from ssvgpu.points.device import from_gpu, is_on_gpu, stack_on_gpu
from ssvgpu.points.frames import from_pandas
from ssvgpu.points.ragged import refuse_ragged
from ssvgpu.points.space import MIN_POINTS
from ssvgpu.storage import Shards, is_dask


def bfloat16() -> np.dtype:
    """That dtype, whose library takes longer to load than a small estimate does to run."""
    import ml_dtypes

    dtype: np.dtype = np.dtype(ml_dtypes.bfloat16)
    return dtype


def as_matrix(X: Any) -> Array:
    """X as a matrix of real numbers, left where it is: a NumPy, CuPy or Dask array, or `Shards`."""
    data = _as_array(X)
    _check_shape(data.shape, type(X).__name__)
    kind = data.dtype.kind
    if kind == "c":
        raise ValueError(
            "Complex data not supported. Pass the real and imaginary parts as columns: "
            "numpy.hstack([X.real, X.imag])."
        )
    is_lazy = is_dask(data) or isinstance(data, Shards)
    if kind in "OSUT" and not is_lazy:
        return _from_objects(data, getattr(X, "columns", None))
    if kind == "f" and data.dtype.itemsize > 8 and not is_lazy:
        return _narrow(data)
    is_plain = kind in "biuf" and data.dtype.itemsize <= 8 and data.dtype.isbuiltin != 2
    if not is_plain and data.dtype.name != "bfloat16":
        raise TypeError(
            f"X has dtype {data.dtype}, which ssvgpu does not read. Convert it to integers or "
            "floating-point numbers of 16 to 64 bits."
        )
    return data


def _as_array(X: Any) -> Array:
    if isinstance(X, list | tuple) and not _are_matrices(X) and any(map(is_on_gpu, X)):
        X = [_as_array(x) for x in X]  # only now do they all have a shape
        if not _are_matrices(X):
            return stack_on_gpu(X)
    if isinstance(X, list | tuple) and _are_matrices(X):
        _refuse_images(X)
        X = Shards(X)
    if isinstance(X, Shards):
        return _from_shards(X)
    if is_dask(X) or hasattr(type(X), "to_dask_array"):
        return _from_dask(X)
    torch = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(X, torch.Tensor)
    if sparse.issparse(X) or hasattr(type(X), "nnz") or (is_tensor and "sparse" in str(X.layout)):
        raise TypeError(
            "X is sparse, and ssvgpu needs dense data. Pass X.toarray(), or X.to_dense() for a "
            "tensor."
        )
    if is_tensor:
        X = X.detach() if X.is_cuda else X.detach().cpu()
    if is_on_gpu(X):
        return from_gpu(X)
    if torch is not None and is_tensor and X.dtype == torch.bfloat16:
        return X.view(torch.int16).numpy().view(bfloat16())
    if (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.DataFrame):
        return from_pandas(X)
    if np.ma.is_masked(X):
        rows = np.flatnonzero(np.ma.getmaskarray(X).reshape(len(X), -1).any(axis=1))
        raise ValueError(
            f"X has masked values in {len(rows):,} row(s), the first being row {rows[0]}. "
            "Drop those rows, or fill them in."
        )
    if isinstance(X, np.memmap):
        return X
    try:
        return np.asarray(X)
    except ValueError:
        refuse_ragged([len(row) if hasattr(row, "__len__") else 1 for row in X])
        raise


def _are_matrices(items: Sequence[Any]) -> bool:
    return bool(items) and all(len(getattr(item, "shape", ())) == 2 for item in items)


def _refuse_images(parts: Sequence[Any]) -> None:
    """Refuse a list of matrices that is more likely to hold images than shards."""
    shapes, (height, width) = {tuple(part.shape) for part in parts}, parts[0].shape
    is_picture = height <= 2 * width <= 4 * height or "uint8" in str(getattr(parts[0], "dtype", ""))
    if (
        len(shapes) == 1
        and 1 < height <= 1024
        and len(parts) >= (MIN_POINTS if is_picture else 100)
    ):
        raise ValueError(
            f"X must be 2-D, and is a list of {len(parts):,} arrays of shape {shapes.pop()}. For "
            "images, flatten each into a row: numpy.stack(X).reshape(len(X), -1). If they are "
            "shards of one matrix, pass ssvgpu.Shards(X)."
        )


def _from_shards(shards: Shards) -> Array:
    """Shards whose parts have each been checked, or one Dask array if any part is such."""
    if len({tuple(part.columns) for part in shards.parts if hasattr(part, "columns")}) > 1:
        raise ValueError("The shards' columns differ in name or order. Give all the same ones.")
    parts = [part if _is_lazy(part) else as_matrix(part) for part in shards.parts]
    if any(map(is_dask, parts)):
        return sys.modules["dask.array"].concatenate(parts)
    if len({part.__dlpack_device__() for part in parts if is_on_gpu(part)}) > 1:
        raise ValueError("The shards are on several GPUs. Move them to one, or use dask-cuda.")
    return Shards(parts, shards.names)


def _is_lazy(part: Any) -> bool:
    """Whether a shard is no array itself, but reads one for each slice."""
    is_array = hasattr(part, "__dlpack__") or hasattr(part, "nnz") or is_dask(part)
    return hasattr(part, "dtype") and not (is_array or is_on_gpu(part))


def _from_dask(X: Any) -> Array:
    require("distributed", "A Dask array", 'pip install ".[dask]" in the ssvgpu checkout')
    X = X if is_dask(X) else X.to_dask_array()
    if isinstance(X._meta, np.ma.MaskedArray):  # to be refused as NaN, with the rows
        X = sys.modules["dask.array"].ma.filled(
            X.astype(np.result_type(X.dtype, np.float32)), np.nan
        )
    _as_array(X._meta)  # refuses sparse chunks
    return X.copy().compute_chunk_sizes() if np.isnan(X.shape).any() else X


def _narrow(data: Array) -> Array:
    """Long doubles as float64, which must be able to hold the largest."""
    largest, limits = abs(data[np.isfinite(data)]).max(initial=0), np.finfo(np.float64)
    if largest and not limits.tiny <= largest <= limits.max:
        raise ValueError(f"X reaches {largest!s}, outside the range of float64. Rescale it.")
    return data.astype(np.float64)


def _check_shape(shape: tuple[int, ...], type_name: str) -> None:
    if len(shape) != 2:
        remedy = {
            0: f"Pass an array, not an object of type {type_name}.",
            1: "Reshape your data: X.reshape(-1, 1) for one feature, or numpy.stack(X) for a "
            "sequence of vectors. For the output of pdist, use squareform(X).",
        }.get(len(shape), "For images, flatten each into a row: X.reshape(len(X), -1).")
        raise ValueError(f"X must be 2-D, with a point in each row; got shape {shape}. {remedy}")
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


def _from_objects(data: Array, column_names: Any) -> Array:
    """Convert Python numbers, as from a data frame of mixed types. Text is never parsed."""
    numeric = {kind: issubclass(kind, Real | Decimal | np.bool_) for kind in map(type, data.flat)}
    if all(numeric.values()):
        return data.astype(np.float64)

    is_bad = np.frompyfunc(lambda entry: not isinstance(entry, Real | Decimal | np.bool_), 1, 1)
    bad = np.argwhere(is_bad(data))
    row, column = bad[0]
    entry = data[row, column]
    name = column if column_names is None else repr(column_names[column])
    cause = "text" if isinstance(entry, str | bytes) else "missing or non-numeric values"
    raise TypeError(
        f"X holds {cause} in {len(bad):,} cell(s), the first being {str(entry)[:40]!r} in row "
        f"{row}, column {name}. The argument must be free of strings and hold only numbers: "
        "drop, fill or convert those cells."
    )
