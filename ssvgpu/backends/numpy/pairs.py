"""Counting pairs by distance while each tile of products is still in cache."""

from threading import Lock

import numpy as np

from ssvgpu.backends.base import Array, batches
from ssvgpu.backends.histogram import EDGES, SHIFT
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.jit import compiled

_TILE = 512
_PAIRS = 2**24  # the most that a thread counts at a stretch


def count_pairs(block: Array, queries: Array) -> Array:
    """See `Backend.count_pairs`."""
    own, norms = np.vecdot(queries, queries), np.vecdot(block, block)

    total, lock = np.zeros(len(EDGES), np.int64), Lock()

    def count(span: slice) -> None:
        counts, rows, lengths = np.zeros(len(EDGES), np.int32), block[span], norms[span]
        for tile in batches(len(rows), _TILE):
            for group in batches(len(queries), _TILE):
                _count(queries[group] @ rows[tile].T, own[group], lengths[tile], EDGES[-1], counts)
        with lock:
            np.add(total, counts, out=total)

    size = min(_PAIRS // len(queries), -(-len(block) // threads.n_threads()))
    threads.run(count, batches(len(block), size))
    return total


@compiled
def _count(products: Array, own: Array, norms: Array, top: float, counts: Array) -> None:
    line = np.empty(len(norms), np.float32)
    bits = line.view(np.uint32)
    for i in range(len(own)):
        for j in range(len(line)):
            line[j] = min(abs(own[i] + norms[j] - 2 * products[i, j]), top)
        for j in range(len(line)):
            counts[np.uint64(bits[j] >> SHIFT)] += 1
