"""Each query's best rows so far, as in ``kernels/select_nearest.cu``."""

from threading import Lock

import numpy as np

from ssvgpu.backends.base import Array, Candidates
from ssvgpu.backends.numpy.jit import compiled

_CHUNK = 32  # scores that are compared with the limit at once


def list_size(k: int, most_added: int) -> int:
    """The room that a list needs, if this many can join it between two cuts."""
    return 1 << (2 * k + most_added).bit_length()


class Shortlists:
    """Takes tiles of products from any thread, and keeps the rows that could be among the best.

    A list has room to spare. When it fills up it is cut back to k, which lowers its limit.
    """

    def __init__(self, best: Candidates, norms: Array, n_tiles: int) -> None:
        """The last of so many tiles writes the result into ``best``."""
        self._best, self._norms, self._n_tiles, self._lock = best, norms, n_tiles, Lock()
        self._state: tuple[Array, ...] = ()

    def _open(self) -> tuple[Array, ...]:
        """The lists' distances, positions, lengths and limits."""
        known, (n, k) = self._best.squared, self._best.squared.shape
        squared = np.empty((n, list_size(k, _CHUNK)), known.dtype)
        rows = np.empty(squared.shape, np.int64)
        squared[:, :k], rows[:, :k] = self._best
        if known.min() == np.inf:
            return squared, rows, np.zeros(n, np.int64), known[:, 0].copy()
        return squared, rows, np.full(n, k), known.max(axis=1)

    def offer(self, products: Array, norms: Array, positions: Array) -> None:
        """Consider some rows, given their products with the queries and their squared norms."""
        with self._lock:
            squared, rows, counts, _ = self._state = self._state or self._open()
            k = self._best.squared.shape[1]
            _offer(products, self._norms, norms, positions, *self._state, k)
            self._n_tiles -= 1
            if not self._n_tiles:
                _cut_all(squared, rows, counts, k)
                self._best.squared[:], self._best.positions[:] = squared[:, :k], rows[:, :k]
                self._state = ()


@compiled
def _offer(
    products: Array,
    own_norms: Array,
    norms: Array,
    positions: Array,
    lists: Array,
    labels: Array,
    counts: Array,
    limits: Array,
    k: int,
) -> None:
    # The casts keep lanes 32 bits wide, and spare unsigned indices the test for a negative one.
    width, full = len(norms), lists.shape[1] - _CHUNK
    line = np.full(-(-width // _CHUNK) * _CHUNK, np.inf, lists.dtype)
    for query in range(len(products)):
        squared, rows, own = lists[query], labels[query], own_norms[query]
        count, limit, n_better = np.uint64(counts[query]), limits[query], np.int32(0)
        for column in range(width):
            product = products[query, column]
            line[column] = (norms[column] + own) - (product + product)
            n_better = np.int32(n_better + (line[column] < limit))
        if not n_better:
            continue
        for start in range(0, width, _CHUNK):
            base, hits = np.uint64(start), np.uint32(0)
            for i in range(_CHUNK):
                hits = np.uint32(
                    hits | np.uint32(line[base + np.uint64(i)] < limit) << np.uint32(i)
                )
            while hits:
                lowest = np.uint32(hits & -hits)  # its exponent as a float is its position
                hit = base + np.uint64((np.float32(lowest).view(np.int32) >> 23) - 127)
                squared[count], rows[count] = line[hit], positions[hit]
                count += np.uint64(1)
                hits = np.uint32(hits ^ lowest)
            if count > full:
                kept, limit = cut(squared, rows, np.int64(count), k, k + k // 4)
                count = np.uint64(kept)
        counts[query], limits[query] = count, limit


@compiled
def _count_up_to(values: Array, pivot: float) -> int:
    total = np.int32(0)
    for i in range(len(values)):
        total = np.int32(total + (values[i] <= pivot))
    return int(total)


@compiled
def cut(squared: Array, rows: Array, n: int, k: int, most: int) -> tuple[int, Array]:
    """Move the smallest k to ``most`` of n entries to the front. Returns their count and bound.

    Each entry that lies between the bounds so far becomes one of them, at the cost of a vectorised
    count. The entries are tried in a scattered order, lest they be sorted.
    """
    squared[n:] = np.inf
    low, high, n_below, n_within = np.float32(-np.inf), np.float32(np.inf), 0, most + 1
    size = len(squared)
    stride = int(0.618 * size) | 1  # the size is a power of two
    for step in range(size):
        value = squared[np.uint64(step * stride & size - 1)]
        if (low < value) & (value < high):
            count = _count_up_to(squared, value)
            if count < k:
                low, n_below = value, count
            else:
                high, n_within = value, count
                if count <= most:
                    break

    kept = np.uint64(0)
    if n_within <= most:
        for i in range(n):
            value = squared[i]
            squared[kept], rows[kept] = value, rows[i]
            kept += np.uint64(value <= high)
        return n_within, high
    n_ties = k - n_below
    for i in range(n):
        value = squared[i]
        if value < high or (value == high and n_ties > 0):
            squared[kept], rows[kept] = value, rows[i]
            kept += np.uint64(1)
            n_ties -= int(value == high)
    return k, high


@compiled
def _cut_all(lists: Array, labels: Array, counts: Array, k: int) -> None:
    for query in range(len(lists)):
        if counts[query] > k:
            cut(lists[query], labels[query], counts[query], k, k)
