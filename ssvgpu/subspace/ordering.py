"""DiSH's walk through the rows: OPTICS (Ankerst et al. 1999) without a radius, on the host.

The distance between two rows is a pair. First comes the dimension of the subspace that they share:
the attributes that they do not both prefer, and one more if they lie in parallel subspaces. Then
comes their squared distance within it. The first follows from bits, nearly, and so rules out most
pairs before any coordinate is read.
"""

from typing import Any, NamedTuple

import numpy as np

from ssvgpu.backends import Array, batches
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.jit import compiled, compiled_sum
from ssvgpu.progress import each
from ssvgpu.subspace import bitsets

_PAIRS = 2**22  # in a task, so that progress shows and Ctrl-C is heard
_ODD, _PAIRED, _NIBBLES, _BYTES = (np.uint64(int(x * 8, 16)) for x in ("55", "33", "0f", "01"))


class Ordering(NamedTuple):
    """The rows in order, and for each row from which it was reached, and at what distance."""

    order: Array
    before: Array
    dimensions: Array
    squared: Array


class _Rows(NamedTuple):
    points: Array
    prefers: Array
    """Ones and zeros, to multiply by."""
    bits: Array
    """The same, of shape (words, rows)."""
    sizes: Array
    limit: float
    """The squared distance beyond which subspaces are parallel."""


def order_rows(points: Array, prefers: Array, reach: float, min_samples: int) -> Ordering:
    """Start from row 0, and always go on to the nearest row, or of equals to the first."""
    (n, d), bits = points.shape, bitsets.pack(np, prefers).T.copy()
    rows = _Rows(points, prefers.astype(np.float64), bits, prefers.sum(axis=1), reach**2)
    parts, cores = list(batches(n, _PAIRS // n)), np.empty((n, 2))
    threads.run(lambda part: _cores(rows, part.start, part.stop, min_samples, cores), parts)
    ordering = Ordering(
        np.zeros(n, np.int64), np.full(n, -1), np.full(n, d + 2), np.full(n, np.inf)
    )
    waiting = np.arange(n)
    each(lambda part: _walk(rows, cores, part.start, part.stop, waiting, ordering), parts)
    return ordering


@compiled
def _count_shared(bits: Array, p: int, out: Array) -> None:
    """How many attributes each row prefers with p. The compiler knows this as a bit count."""
    out[:] = 0
    for words in bits:
        own = words[p]
        for q in range(len(words)):
            x: Any = own & words[q]
            x -= (x >> np.uint64(1)) & _ODD
            x = (x & _PAIRED) + ((x >> np.uint64(2)) & _PAIRED)
            out[q] += np.int64((((x + (x >> np.uint64(4))) & _NIBBLES) * _BYTES) >> np.uint64(56))


@compiled_sum
def _distance(rows: _Rows, p: int, q: int, n_shared: int) -> tuple[int, float]:
    points, prefers, _, sizes, limit = rows
    across = within = 0.0
    for axis in range(points.shape[1]):
        squared = (points[p, axis] - points[q, axis]) ** 2
        is_shared = prefers[p, axis] * prefers[q, axis]
        across, within = across + squared * is_shared, within + squared * (1 - is_shared)
    are_parallel = (n_shared == min(sizes[p], sizes[q])) & (across > limit)
    return points.shape[1] - n_shared + are_parallel, within


@compiled
def _cores(rows: _Rows, first: int, stop: int, rank: int, out: Array) -> None:
    """Each row's distance to its rank-th nearest, itself included."""
    n, d = rows.points.shape
    shared, dimensions, squares = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n)
    for p in range(first, stop):
        _count_shared(rows.bits, p, shared)
        count, dimension, wanted = 0, d - rows.sizes[p] - 1, rank
        is_enough = False
        while not is_enough:  # one dimension after another, until it holds the wanted row
            dimension += 1
            for q in range(n):
                if shared[q] == d - dimension:
                    dimensions[count], squares[count] = _distance(rows, p, q, shared[q])
                    count += 1
            own = squares[:count][dimensions[:count] == dimension]
            is_enough, wanted = len(own) >= wanted, wanted - len(own)
        place = len(own) + wanted - 1
        out[p, 0], out[p, 1] = dimension, np.partition(own, place)[place]


@compiled
def _walk(rows: _Rows, cores: Array, first: int, stop: int, waiting: Array, out: Ordering) -> None:
    """Take some steps. ``waiting`` starts with the rows that are not yet in order, rising."""
    (n, d), (order, before, dimensions, squared) = rows.points.shape, out
    shared = np.empty(n, np.int64)
    for step in range(first, stop):
        p, count, nearest, least = order[step], 0, -1, (d + 3, 0.0)
        core = np.int64(cores[p, 0]), cores[p, 1]
        _count_shared(rows.bits, p, shared)
        for i in range(n - step):
            q = waiting[i]
            if q == p:
                continue
            waiting[count], count, reached = q, count + 1, (dimensions[q], squared[q])
            if d - shared[q] <= reached[0] and core < reached:
                offer = _distance(rows, p, q, shared[q])
                offer = offer if core < offer else core
                if offer < reached:
                    before[q], (dimensions[q], squared[q]), reached = p, offer, offer
            if reached < least:
                nearest, least = q, reached
        if count:
            order[step + 1] = nearest
