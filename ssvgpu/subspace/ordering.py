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
    """The rows by kind, which is their set of preferred attributes."""

    points: Array
    numbers: Array
    """Those that they came with."""
    kinds: Array
    seams: Array
    """Where each kind starts. The rest is by kind too."""
    prefers: Array
    """Ones and zeros, to multiply by."""
    bits: Array
    """The same, of shape (words, kinds)."""
    sizes: Array
    limit: float
    """The squared distance beyond which subspaces are parallel."""


def order_rows(points: Array, prefers: Array, reach: float, min_samples: int) -> Ordering:
    """Start from row 0, and always go on to the nearest row, or of equals to the first."""
    (n, d), (flags, kinds) = points.shape, np.unique(prefers, axis=0, return_inverse=True)
    numbers = np.argsort(kinds := kinds.ravel(), kind="stable")
    seams, places = np.append(0, np.bincount(kinds).cumsum()), np.argsort(numbers)
    by_kind = flags.astype(np.float64), bitsets.pack(np, flags).T.copy(), flags.sum(axis=1)
    rows = _Rows(points[numbers], numbers, kinds[numbers], seams, *by_kind, reach**2)

    parts, cores = list(batches(n, _PAIRS // n)), np.empty((n, 2))
    threads.run(lambda part: _cores(rows, part.start, part.stop, min_samples, cores), parts)
    out = Ordering(np.full(n, places[0]), np.full(n, -1), np.full(n, d + 2), np.full(n, np.inf))
    waiting = np.arange(n)
    each(lambda part: _walk(rows, cores, part.start, part.stop, waiting, out), parts)
    before = np.where(out.before < 0, -1, numbers[out.before])
    return Ordering(numbers[out.order], before[places], out.dimensions[places], out.squared[places])


@compiled
def _count_shared(bits: Array, p: int, out: Array) -> None:
    """How many attributes each kind prefers with p. The compiler knows this as a bit count."""
    out[:] = 0
    for words in bits:
        own = words[p]
        for q in range(len(words)):
            x: Any = own & words[q]
            x -= (x >> np.uint64(1)) & _ODD
            x = (x & _PAIRED) + ((x >> np.uint64(2)) & _PAIRED)
            out[q] += np.int64((((x + (x >> np.uint64(4))) & _NIBBLES) * _BYTES) >> np.uint64(56))


@compiled_sum
def _squares(points: Array, prefers: Array, p: int, q: int, a: int, b: int) -> tuple[float, float]:
    """Two rows' squared distance across the attributes that their kinds share, and in the rest."""
    across = within = 0.0
    for axis in range(points.shape[1]):
        squared = (points[np.uint64(p), axis] - points[np.uint64(q), axis]) ** 2
        is_shared = prefers[np.uint64(a), axis] * prefers[np.uint64(b), axis]
        across, within = across + squared * is_shared, within + squared * (1 - is_shared)
    return across, within


@compiled
def _dimension(d: int, n_shared: int, first: int, second: int, are_apart: bool) -> int:
    """That of the subspace shared by two rows that prefer so many attributes."""
    return d - n_shared + (are_apart & (n_shared == min(first, second)))


@compiled
def _cores(rows: _Rows, first: int, stop: int, rank: int, out: Array) -> None:
    """Each row's distance to its rank-th nearest, itself included."""
    (n, d), (points, _, kinds, seams, prefers, _, sizes, limit) = rows.points.shape, rows
    shared, dimensions, squares = np.empty_like(rows.sizes), np.empty(n, np.int64), np.empty(n)
    for p in range(first, stop):
        a = kinds[p]
        _count_shared(rows.bits, a, shared)
        count, dimension, wanted = 0, d - sizes[a] - 1, rank
        is_enough = False
        while not is_enough:  # one dimension after another, until it holds the wanted row
            dimension += 1
            for kind in np.flatnonzero(shared == d - dimension):
                for q in range(seams[kind], seams[kind + 1]):
                    across, squares[count] = _squares(points, prefers, p, q, a, kind)
                    dimensions[count] = _dimension(
                        d, shared[kind], sizes[a], sizes[kind], across > limit
                    )
                    count += 1
            own = squares[:count][dimensions[:count] == dimension]
            is_enough, wanted = len(own) >= wanted, wanted - len(own)
        place = len(own) + wanted - 1
        out[p, 0], out[p, 1] = dimension, np.partition(own, place)[place]


@compiled
def _walk(rows: _Rows, cores: Array, first: int, stop: int, waiting: Array, out: Ordering) -> None:
    """Take some steps. ``waiting`` starts with the rows that are not yet in order, rising."""
    (n, d), (order, before, dimensions, squared) = rows.points.shape, out
    points, numbers, kinds, _, prefers, _, sizes, limit = rows
    shared = np.empty_like(sizes)
    for step in range(first, stop):
        p, count, nearest, least = order[step], 0, -1, (d + 3, 0.0)
        core = np.int64(cores[p, 0]), cores[p, 1]
        a = kinds[p]
        _count_shared(rows.bits, a, shared)
        for i in range(n - step):
            q = waiting[i]
            if q == p:
                continue
            waiting[count], count, reached = q, count + 1, (dimensions[q], squared[q])
            b = kinds[q]
            if d - shared[b] <= reached[0] and core < reached:
                across, within = _squares(points, prefers, p, q, a, b)
                offer = _dimension(d, shared[b], sizes[a], sizes[b], across > limit), within
                offer = offer if core < offer else core
                if offer < reached:
                    before[q], (dimensions[q], squared[q]), reached = p, offer, offer
            if reached < least or (reached == least and numbers[q] < numbers[nearest]):
                nearest, least = q, reached
        if count:
            order[step + 1] = nearest
