"""Distances and spectra within small sets of rows, by BLAS and LAPACK."""

import numpy as np

from ssvgpu.backends.base import Array, Precision, Rows, batches
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.jit import compiled
from ssvgpu.backends.numpy.rows import edges
from ssvgpu.stages import stage

_PIECE = 2**17  # elements that stay in a core's own cache


def local_distances(rows: Rows, index: Array, scales: Array, dtype: Precision) -> Array:
    """See `Backend.local_distances`. Offsets from a set's own first row keep BLAS accurate."""
    n_sets, n = index.shape
    out = np.empty((n_sets, n, n), dtype)

    def measure(batch: slice) -> None:
        offsets = edges(rows, index[batch], scales[batch], dtype)
        _gram_to_distances(np.matmul(offsets, offsets.mT, out=out[batch]))

    threads.run(measure, batches(n_sets, 2 * _PIECE // (n * max(n, rows.data.shape[1]))))
    return out


@compiled
def _gram_to_distances(matrices: Array) -> None:
    norms = np.empty(matrices.shape[1], matrices.dtype)
    for s in range(len(matrices)):
        for i in range(len(norms)):
            norms[i] = matrices[s, i, i]
        for i in range(len(norms)):
            for j in range(len(norms)):
                product = matrices[s, i, j]
                matrices[s, i, j] = max((norms[i] + norms[j]) - (product + product), 0)


def local_spectra(rows: Rows, index: Array, scales: Array) -> Array:
    """See `Backend.local_spectra`. It decomposes the covariance where that is the smaller."""
    (n_sets, n), n_columns = index.shape, rows.data.shape[1]
    side = min(n, n_columns)
    out = np.empty((n_sets, min(n - 1, n_columns)))

    def spectra(batch: slice) -> Array:
        return np.linalg.eigvalsh(grams(index[batch], scales[batch]))[:, ::-1][:, : out.shape[1]]

    @stage("local distances")
    def grams(sets: Array, factors: Array) -> Array:
        products = np.empty((len(sets), side, side))
        for part in batches(len(sets), _PIECE // (n * n_columns)):
            offsets = edges(rows, sets[part], factors[part], np.float64)
            offsets -= np.full((1, n), 1 / n) @ offsets
            offsets = offsets if n < n_columns else offsets.mT
            np.matmul(offsets, offsets.mT, out=products[part])
        return products

    # NumPy holds the interpreter lock for a stack of fewer than 500 eigenvalues.
    return threads.fill(out, spectra, max(4 * _PIECE // (n * n_columns), 2 * (512 // side + 1)))
