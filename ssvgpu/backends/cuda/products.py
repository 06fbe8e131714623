"""Products of queries and rows: float16 on tensor cores, summed and returned in float32."""

import cupy
import numpy as np
from cupy.cuda import cublas, runtime

from ssvgpu.backends.base import Array

_ALIGNMENT = 8  # elements in each row of the result, for cuBLAS's fastest kernels
_ONE, _ZERO = np.ones(1, np.float32), np.zeros(1, np.float32)


def products(queries: Array, rows: Array) -> Array:
    """``queries @ rows.T`` for C-contiguous arrays, perhaps with spare columns at the end."""
    if rows.dtype != np.float16:
        return queries @ rows.T
    # CuPy's own product would round to float16. cuBLAS counts by columns, so it sees transposes.
    (n_rows, n_columns), n_queries = rows.shape, len(queries)
    out = cupy.empty((n_queries, n_rows + -n_rows % _ALIGNMENT), np.float32)
    cublas.gemmEx(
        cupy.cuda.Device().cublas_handle,
        *(cublas.CUBLAS_OP_T, cublas.CUBLAS_OP_N, n_rows, n_queries, n_columns),
        *(_ONE.ctypes.data, rows.data.ptr, runtime.CUDA_R_16F, n_columns),
        *(queries.data.ptr, runtime.CUDA_R_16F, n_columns),
        *(_ZERO.ctypes.data, out.data.ptr, runtime.CUDA_R_32F, out.shape[1]),
        *(cublas.CUBLAS_COMPUTE_32F, cublas.CUBLAS_GEMM_DEFAULT),
    )
    return out
