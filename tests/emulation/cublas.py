"""cuBLAS's mixed-precision product, by its documented column-major conventions."""

import numpy as np

from tests.emulation.arrays import array_at, state

CUBLAS_OP_N, CUBLAS_OP_T = 0, 1
CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT = 68, -1
DTYPES = {0: np.float32, 2: np.float16}


def _matrix(address, kind, leading, n_rows, n_columns, operation=CUBLAS_OP_N):
    if operation == CUBLAS_OP_T:
        return _matrix(address, kind, leading, n_columns, n_rows).T
    assert leading >= n_rows
    return array_at(address, DTYPES[kind], n_columns, leading).T[:n_rows]


def gemmEx(
    handle, transa, transb, m, n, k, alpha, A, Atype, lda, B, Btype, ldb, beta, C, Ctype, ldc,
    computeType, algo,
):  # fmt: skip
    assert (computeType, algo) == (CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT)
    assert [array_at(factor, np.float32, 1)[0] for factor in (alpha, beta)] == [1, 0]
    state.launches += 1
    a, b = _matrix(A, Atype, lda, m, k, transa), _matrix(B, Btype, ldb, k, n, transb)
    _matrix(C, Ctype, ldc, m, n)[:] = a.astype(np.float32) @ b.astype(np.float32)
