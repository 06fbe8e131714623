"""Fingerprints and magnitudes of rows, as in ``kernels/scan_rows.cu``."""

import numpy as np

from ssvgpu.backends.base import Array, batches
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.jit import compiled, read_only

_PIECE = 2**19  # elements
_ODD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


def scan(data: Array) -> tuple[Array, Array]:
    """See `Backend.scan`. It reads bits, whose order without the sign is that of magnitudes."""
    (n_rows, n_columns), word = data.shape, np.dtype(f"u{data.itemsize}")
    is_float = data.dtype.kind not in "biu"
    mask = word.type(np.iinfo(word).max >> is_float)
    fingerprints, largest = np.empty((2, n_rows), np.uint64), np.empty(n_rows, word)

    def read(batch: slice) -> None:
        bits = read_only(np.ascontiguousarray(data[batch].view(word)))
        _scan(bits, mask, fingerprints[0, batch], fingerprints[1, batch], largest[batch])

    threads.run(read, batches(n_rows, _PIECE // n_columns))
    if is_float:
        return fingerprints, largest.view(data.dtype).astype(float)
    return fingerprints, np.maximum(data.max(axis=1), -data.min(axis=1).astype(float))


@compiled
def _stir(x: np.uint64) -> np.uint64:
    x *= _ODD
    return x ^ x >> _HALF


@compiled
def _scan(bits: Array, mask: Array, firsts: Array, seconds: Array, largest: Array) -> None:
    salts = np.empty(bits.shape[1], np.uint64)
    for column in range(len(salts)):
        salts[column] = _stir(_stir(np.uint64(column + 1)))
    for row in range(len(bits)):
        first = second = top = np.uint64(0)
        for column in range(len(salts)):
            word = np.uint64(bits[row, column])
            magnitude = word & np.uint64(mask)
            top = max(top, magnitude)
            x = (word if magnitude else magnitude) + salts[column]  # -0 counts as 0
            x = _stir(_stir(x ^ x >> _HALF))
            first += x
            second += _stir(x)
        firsts[row], seconds[row], largest[row] = first, second, top
