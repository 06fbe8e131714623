"""The primitives that read the user's matrix, a cache-sized piece at a time."""

import numpy as np

from ssvgpu.backends import base
from ssvgpu.backends.base import Array, Precision, Rows
from ssvgpu.backends.numpy import threads

_PIECE = 2**19  # elements: few enough to stay in cache, and enough to outweigh a thread's hand-over


def scan(data: Array) -> tuple[Array, Array]:
    """See `Backend.scan`. The fingerprint is a random linear form in a row's 32-bit words."""
    n_rows, n_columns = data.shape
    dtype = np.dtype(np.float32) if data.itemsize < 4 else data.dtype.newbyteorder("=")
    n_words = n_columns * dtype.itemsize // 4
    multipliers = np.random.default_rng(0).integers(2**64, size=n_words, dtype=np.uint64)
    magnitudes = np.empty(n_rows)

    def fingerprints(batch: slice) -> Array:
        piece = data[batch].astype(dtype, order="C")
        piece += 0  # turns -0 into +0
        magnitudes[batch] = np.maximum(piece.max(axis=1), -piece.min(axis=1).astype(float))
        return np.einsum("ij,j->i", piece.view(np.uint32), multipliers)

    out = threads.fill(np.empty(n_rows, np.uint64), fingerprints, _PIECE // n_columns)
    return out, magnitudes


def _values(rows: Rows, index: Array, dtype: Precision) -> Array:
    values = rows.data[index].astype(dtype, copy=False)
    if rows.weights is not None:
        values *= rows.weights[index][..., None]
    return values


def _differences(
    rows: Rows, index: Array, origins: Array | None, dtype: Precision = np.float64
) -> Array:
    """A new array of ``rows[index] - rows[origins]``, with ``origins`` broadcast to ``index``."""
    if origins is None:
        return _values(rows, index, dtype)
    if rows.weights is None and rows.data.dtype.kind in "iu" and rows.data.itemsize == 8:
        # Float64 would round away the low digits of the operands, so subtract by halves.
        high, low = np.array(np.divmod(rows.data[index], 2**32), dtype)
        origin_high, origin_low = np.array(np.divmod(rows.data[origins], 2**32), dtype)
        return (high - origin_high) * 2.0**32 + (low - origin_low)
    values = _values(rows, index, dtype)
    values -= _values(rows, origins, dtype)
    return values


def offsets(rows: Rows, index: Array, origin: int | None, scale: float, dtype: Precision) -> Array:
    """See `Backend.offsets`."""
    n_columns = rows.data.shape[1]
    limit = base.offset_limit(dtype)
    origins = None if origin is None else np.array([origin])
    # At such a scale, a difference that overflows the block's dtype would be clamped anyway.
    fits = rows.weights is None and np.can_cast(rows.data.dtype, dtype) and 1e-18 < scale < 1e18

    def piece(batch: slice) -> Array:
        values = _differences(rows, index[batch], origins, dtype if fits else np.float64)
        values *= scale
        return values.clip(-limit, limit, out=values)

    return threads.fill(np.empty((len(index), n_columns), dtype), piece, _PIECE // n_columns)


def _lengths(vectors: Array) -> Array:
    lengths = np.sqrt(np.vecdot(vectors, vectors))
    # Only float64 data can take the squares out of range. Those are measured again, rescaled.
    for redo, scale in ((lengths > 2.0**500, 2.0**-600), (lengths < 2.0**-480, 2.0**600)):
        if redo.any():
            lengths[redo] = np.linalg.norm(vectors[redo] * scale, axis=-1) / scale
    return lengths


def distances(rows: Rows, origins: Array | None, index: Array) -> Array:
    """See `Backend.distances`."""
    per_piece = max(_PIECE // rows.data.shape[1], 1)
    out = np.empty(index.shape)

    def measure(piece: tuple[slice, slice]) -> None:
        start = None if origins is None else origins[piece[0], None]
        out[piece] = _lengths(_differences(rows, index[piece], start))

    count, width = index.shape
    lines, spans = base.batches(count, per_piece // width), list(base.batches(width, per_piece))
    threads.run(measure, ((line, span) for line in lines for span in spans))
    return out


def _edges(rows: Rows, index: Array, scales: Array) -> Array:
    edges = _differences(rows, index, index[:, :1])
    edges *= scales[:, None, None]
    return edges


def local_distances(rows: Rows, index: Array, scales: Array) -> Array:
    """See `Backend.local_distances`. Offsets from a set's own first row keep BLAS accurate."""
    n_sets, n = index.shape

    def matrices(batch: slice) -> Array:
        edges = _edges(rows, index[batch], scales[batch])
        squared = edges @ edges.mT
        norms = np.diagonal(squared, axis1=1, axis2=2).copy()
        squared *= -2
        squared += norms[:, :, None] + norms[:, None, :]
        return np.maximum(squared, 0, out=squared)

    per_set = n * max(n, rows.data.shape[1])
    return threads.fill(np.empty((n_sets, n, n)), matrices, _PIECE // per_set)


def local_spectra(rows: Rows, index: Array, scales: Array) -> Array:
    """See `Backend.local_spectra`. It decomposes the covariance where that is the smaller."""
    (n_sets, n), n_columns = index.shape, rows.data.shape[1]
    out = np.empty((n_sets, min(n - 1, n_columns)))

    def spectra(batch: slice) -> Array:
        edges = _edges(rows, index[batch], scales[batch])
        edges -= edges.mean(axis=1, keepdims=True)
        product = edges @ edges.mT if n < n_columns else edges.mT @ edges
        return np.linalg.eigvalsh(product)[:, ::-1][:, : out.shape[1]]

    # NumPy holds the interpreter lock for a stack of fewer than 500 eigenvalues.
    return threads.fill(out, spectra, max(_PIECE // (n * n_columns), 2 * (512 // out.shape[1] + 1)))
