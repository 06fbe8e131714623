"""The primitives that read the user's rows in place, as in ``kernels/rows.cuh``."""

import math
from functools import cache

import numpy as np

from ssvgpu.backends.base import Array, Precision, Rows, batches, offset_limit
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.jit import compiled, compiled_sum, read_only

_PIECE = 2**19  # elements: few enough to stay in cache, and enough to outweigh a thread's hand-over
_NONE = np.empty(0)


@cache
def _table(dtype: np.dtype) -> Array:
    """The value of every bit pattern of a 16-bit dtype, since Numba reads no 16-bit floats."""
    if dtype.itemsize != 2:
        return np.empty(0, np.float32)
    with np.errstate(invalid="ignore"):  # signalling NaNs
        return np.arange(2**16, dtype=np.uint16).view(dtype).astype(np.float32)


def _pair(rows: Rows, others: Rows | None) -> tuple[Array, ...]:
    """The arguments with which compiled code reads two matrices. None is a row of zeros."""
    dtype = rows.data.dtype
    others = others or Rows(np.zeros((1, rows.data.shape[1]), dtype))
    stored = np.uint16 if dtype.itemsize == 2 else np.uint8 if dtype == np.bool_ else dtype
    data = (read_only(side.data.view(stored)) for side in (rows, others))
    weights = (
        read_only(_NONE if side.weights is None else side.weights) for side in (rows, others)
    )
    return *data, *weights, _table(dtype)


@compiled
def _weight(weights: Array, row: int) -> float:
    return float(weights[row]) if len(weights) else 1.0


@compiled
def _difference(a: Array, b: Array, weight_a: float, weight_b: float, table: Array) -> Array:
    """In float64, and never fused, so that equal rows cancel exactly."""
    if isinstance(a, np.uint16):
        return table[a] * weight_a - table[b] * weight_b
    if isinstance(a, (np.int64, np.uint64)):  # noqa: SIM102
        if weight_a == weight_b == 1:  # float64 would lose the operands' low digits
            apart = np.float64(np.uint64(max(a, b)) - np.uint64(min(a, b)))
            return apart if a >= b else -apart
    return a * weight_a - b * weight_b


@compiled
def _gather(
    data: Array,
    others: Array,
    weights: Array,
    other_weights: Array,
    table: Array,
    index: Array,
    origins: Array,
    scales: Array,
    limit: float,
    out: Array,
) -> None:
    """Set ``out[i, j]`` to the scaled offset of row ``index[i, j]`` from ``origins[i]``."""
    for i in range(len(index)):
        origin, other_weight, scale = (
            others[origins[i]],
            _weight(other_weights, origins[i]),
            scales[i],
        )
        for j in range(index.shape[1]):
            row, weight, line = data[index[i, j]], _weight(weights, index[i, j]), out[i, j]
            for column in range(len(row)):
                x = _difference(row[column], origin[column], weight, other_weight, table) * scale
                line[column] = min(max(x, -limit), limit)


def offsets(
    rows: Rows, index: Array | None, origin: Rows | None, scale: float, dtype: Precision
) -> Array:
    """See `Backend.offsets`."""
    index = np.arange(len(rows.data)) if index is None else index.copy()
    n_columns, pair = rows.data.shape[1], _pair(rows, origin)
    out = np.empty((len(index), n_columns), dtype)
    shared = np.zeros(1, np.int64), np.full(1, float(scale)), offset_limit(dtype)
    threads.run(
        lambda batch: _gather(*pair, index[None, batch], *shared, out[None, batch]),
        batches(len(index), _PIECE // n_columns),
    )
    return out


def edges(rows: Rows, index: Array, scales: Array, dtype: Precision) -> Array:
    """The scaled offsets of each set's rows from its first."""
    out = np.empty((*index.shape, rows.data.shape[1]), dtype)
    _gather(*_pair(rows, rows), index.copy(), index[:, 0].copy(), scales.copy(), math.inf, out)
    return out


@compiled_sum
def _sum_of_squares(a: Array, b: Array, weight_a: float, weight_b: float, table: Array) -> float:
    total = 0.0
    for column in range(len(a)):
        x = _difference(a[column], b[column], weight_a, weight_b, table)
        total += x * x
    return total


@compiled
def _measure(
    data: Array,
    others: Array,
    weights: Array,
    other_weights: Array,
    table: Array,
    index: Array,
    origins: Array,
    out: Array,
) -> None:
    for i in range(len(index)):
        origin, other_weight = others[origins[i]], _weight(other_weights, origins[i])
        for j in range(index.shape[1]):
            row, weight = data[index[i, j]], _weight(weights, index[i, j])
            total, scale = _sum_of_squares(row, origin, weight, other_weight, table), 1.0
            # Only float64 data can take the squares out of range. Those are summed again, rescaled.
            if not 2.0**-960 < total < 2.0**1000:
                total, scale = 0.0, 2.0**600 if total < 1 else 2.0**-600
                for column in range(len(row)):
                    x = _difference(row[column], origin[column], weight, other_weight, table)
                    total += (x * scale) * (x * scale)
            out[i, j] = math.sqrt(total) / scale


def distances(rows: Rows, index: Array, others: Rows | None, origins: Array | None) -> Array:
    """See `Backend.distances`."""
    pair, out = _pair(rows, others), np.empty(index.shape)
    origins = np.zeros(len(index), np.int64) if origins is None else origins.copy()
    per_piece = max(2 * _PIECE // (rows.data.shape[1] + 32), 1)

    def measure(piece: tuple[slice, slice]) -> None:
        _measure(*pair, index[piece].copy(), origins[piece[0]], out[piece])

    count, width = index.shape
    lines, spans = batches(count, per_piece // width), list(batches(width, per_piece))
    threads.run(measure, ((line, span) for line in lines for span in spans))
    return out
