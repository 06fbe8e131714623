"""Data frames, whose columns each have a dtype of their own."""

from typing import Any

import numpy as np

from ssvgpu.backends import Array


def from_pandas(frame: Any) -> Array:
    """A data frame in the narrowest dtype that holds its columns, or else as Python objects."""
    if not frame.size or any(getattr(dtype, "kind", "O") not in "biuf" for dtype in _dtypes(frame)):
        return frame.to_numpy(object)
    if frame.isna().any(axis=None):  # to be refused, with the rows
        return frame.to_numpy(np.float64, na_value=np.nan)
    return frame.to_numpy(common_dtype(frame))


def common_dtype(frame: Any) -> np.dtype:
    """The narrowest dtype that holds the numeric columns of a pandas or cuDF frame."""
    dtypes = _dtypes(frame)
    if any(dtype.kind == "f" for dtype in dtypes):  # flags or counts must not widen float32
        dtypes = [
            np.int16 if dtype.kind != "f" and abs(column.astype(float)).max() < 2**24 else dtype
            for dtype, (_, column) in zip(dtypes, frame.items(), strict=True)
        ]
    return np.result_type(*dtypes)


def _dtypes(frame: Any) -> list[Any]:
    return [getattr(dtype, "numpy_dtype", dtype) for dtype in frame.dtypes]
