"""Turning what users pass into a real matrix, without copying it where that can be avoided."""

import sys
from decimal import Decimal
from numbers import Real
from typing import Any

import ml_dtypes
import numpy as np
from scipy import sparse

from ssvgpu.backends import Array
from ssvgpu.optional import require

_DLPACK_CUDA = (2, 13)  # device memory and managed memory


def as_matrix(X: Any) -> Array:
    """X as a two-dimensional NumPy or CuPy array of real numbers, left where it is."""
    data = _as_array(X)
    _check_shape(data.shape, type(X).__name__)
    kind = data.dtype.kind
    if kind == "c":
        raise ValueError(
            "Complex data not supported. Pass the real and imaginary parts as columns: "
            "numpy.hstack([X.real, X.imag])."
        )
    if kind in "OSUT":
        return _from_objects(data, getattr(X, "columns", None))
    if kind == "f" and data.itemsize > 8:
        return _narrow(data)
    if data.dtype != ml_dtypes.bfloat16 and (kind not in "biuf" or data.dtype.isbuiltin == 2):
        raise TypeError(
            f"X has dtype {data.dtype}, which ssvgpu does not read. Convert it to integers or "
            "floating-point numbers of 16 to 64 bits."
        )
    return data


def _as_array(X: Any) -> Array:
    torch = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(X, torch.Tensor)
    if sparse.issparse(X) or hasattr(type(X), "nnz") or (is_tensor and "sparse" in str(X.layout)):
        raise TypeError(
            "X is sparse, and ssvgpu needs dense data. Pass X.toarray(), or X.to_dense() for a "
            "tensor."
        )
    if is_tensor:
        X = X.detach() if X.is_cuda else X.detach().cpu()
    if hasattr(X, "__dlpack_device__") and _is_on_gpu(X):
        cupy = require("cupy", "An array on a GPU")
        if isinstance(X, cupy.ndarray):
            return X
        with cupy.cuda.Device(X.__dlpack_device__()[1]):  # its stream must wait for the producer
            return cupy.from_dlpack(X)
    if torch is not None and is_tensor and X.dtype == torch.bfloat16:
        return X.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    if (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.DataFrame):
        return _from_frame(X)
    if np.ma.is_masked(X):
        rows = np.flatnonzero(np.ma.getmaskarray(X).reshape(len(X), -1).any(axis=1))
        raise ValueError(
            f"X has masked values in {len(rows):,} row(s), the first being row {rows[0]}. "
            "Drop those rows, or fill them in."
        )
    try:
        return np.asarray(X)
    except ValueError as error:
        raise _ragged(X) or error from None


def _is_on_gpu(X: Any) -> bool:
    try:
        return not isinstance(X, np.ndarray) and X.__dlpack_device__()[0] in _DLPACK_CUDA
    except BufferError:  # sharded over several devices, and so gathered on the host
        return False


def _from_frame(frame: Any) -> Array:
    """A data frame in the narrowest dtype that holds its columns, or else as Python objects."""
    dtypes = [getattr(dtype, "numpy_dtype", dtype) for dtype in frame.dtypes]
    kinds = {getattr(dtype, "kind", "O") for dtype in dtypes}
    if not frame.size or not kinds <= set("biuf"):
        return frame.to_numpy(object)
    if frame.isna().any(axis=None):  # to be refused, with the rows
        return frame.to_numpy(np.float64, na_value=np.nan)
    if "f" in kinds:  # a column of flags or counts must not widen float32 ones
        dtypes = [
            np.int16 if dtype.kind != "f" and abs(column.astype(float)).max() < 2**24 else dtype
            for dtype, (_, column) in zip(dtypes, frame.items(), strict=True)
        ]
    return frame.to_numpy(np.result_type(*dtypes))


def _narrow(data: Array) -> Array:
    """Long doubles as float64, which must be able to hold the largest."""
    largest, limits = abs(data[np.isfinite(data)]).max(initial=0), np.finfo(np.float64)
    if largest and not limits.tiny <= largest <= limits.max:
        raise ValueError(f"X reaches {largest!s}, outside the range of float64. Rescale it.")
    return data.astype(np.float64)


def _ragged(rows: Any) -> ValueError | None:
    sizes = np.array([len(row) if hasattr(row, "__len__") else 1 for row in rows])
    odd = np.flatnonzero(sizes != sizes[0])
    if not len(odd):
        return None
    return ValueError(
        f"X is ragged: {len(odd):,} row(s) differ from the {sizes[0]} values of row 0, the first "
        f"being row {odd[0]} with {sizes[odd[0]]}. Give every row the same length."
    )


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
