"""Awkward versions of a clean cloud, none of which changes its dimension."""

import ml_dtypes
import numpy as np


def _with_row(X, value):
    return np.vstack([X, np.full((1, X.shape[1]), value, X.dtype)])


def _clusters(X, apart):
    return X + apart * np.eye(X.shape[1], dtype=X.dtype)[np.arange(len(X)) % 2]


def _read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def _unit(X):
    return X / abs(X).max()


# These hold the same points, up to a shift and a scale, so q must stay too.
SAME_POINTS = {
    "float32": lambda X: X.astype(np.float32),
    "big-endian": lambda X: X.astype(">f4"),
    "Fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "read-only": _read_only,
    "int32": lambda X: (X * 1e8).astype(np.int32),
    "int64 offset": lambda X: (X * 1e8).astype(np.int64) + 2**62,
    "offset": lambda X: X + 1e9,
    "constant columns": lambda X: np.column_stack([X * 1e-20, np.full(len(X), 1e30), 0 * X]),
    "mostly repeats": lambda X: np.vstack([X, X[np.arange(4 * len(X)) % 7]]),
    "float32 tiny": lambda X: (X * 1e-38).astype(np.float32),
    "float32 huge": lambda X: (_unit(X) * 3.4e38).astype(np.float32),
    "float64 tiny": lambda X: X * 1e-310,
    "float64 huge": lambda X: _unit(X) * 1.7e308,
}

SAME_DIMENSION = {
    "float16": lambda X: X.astype(np.float16),
    "bfloat16": lambda X: X.astype(ml_dtypes.bfloat16),
    "uint8": lambda X: (_unit(X) * 127 + 128).astype(np.uint8),
    "float32 offset": lambda X: (X + 1000).astype(np.float32),
    "float32 outlier": lambda X: _with_row(X.astype(np.float32), 3e38),
    "float64 outlier": lambda X: _with_row(X * 1e-200, 1e300),
    "float32 clusters": lambda X: _clusters(X, 1e4).astype(np.float32),
    "float64 clusters": lambda X: _clusters(X, 1e12),
}

AWKWARD = SAME_POINTS | SAME_DIMENSION
