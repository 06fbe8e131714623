"""Products of queries and rows by cuBLAS, in the precision that the search counts on.

CuPy's own product rounds float16 results to float16, and float32 inputs to TF32 under CUPY_TF32=1.
"""

import cupy
import numpy as np
from cupy.cuda import cublas, runtime

from ssvgpu.backends.base import Array

_ALIGNMENT = 8
_ONE, _ZERO = np.ones(1, np.float32), np.zeros(1, np.float32)


def aligned(n_columns: int) -> int:
    """The next length of row that suits cuBLAS's fastest kernels."""
    return n_columns + -n_columns % _ALIGNMENT


def products(queries: Array, rows: Array) -> Array:
    """``queries @ rows.T`` for C-contiguous arrays, perhaps with spare columns at the end."""
    if rows.dtype == np.float64:
        return queries @ rows.T
    (n_rows, n_columns), n_queries = rows.shape, len(queries)
    kind = runtime.CUDA_R_16F if rows.dtype == np.float16 else runtime.CUDA_R_32F
    out = cupy.empty((n_queries, aligned(n_rows)), np.float32)
    cublas.gemmEx(  # cuBLAS counts by columns, so it sees transposes
        cupy.cuda.Device().cublas_handle,
        *(cublas.CUBLAS_OP_T, cublas.CUBLAS_OP_N, n_rows, n_queries, n_columns),
        *(_ONE.ctypes.data, rows.data.ptr, kind, n_columns),
        *(queries.data.ptr, kind, n_columns),
        *(_ZERO.ctypes.data, out.data.ptr, runtime.CUDA_R_32F, out.shape[1]),
        *(cublas.CUBLAS_COMPUTE_32F, cublas.CUBLAS_GEMM_DEFAULT),
    )
    return out
