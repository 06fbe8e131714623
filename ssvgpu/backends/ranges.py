"""Range queries in array code, a batch of pairs at a time. The CPU has compiled ones of its own."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ssvgpu.progress import counting

Array: TypeAlias = Any


class Windows(NamedTuple):
    """Points, and for each a few spans of them that hold all those within a radius, itself too."""

    points: Array
    """Float64, of shape (attributes, points)."""
    starts: Array
    stops: Array
    """Both of shape (spans, points)."""
    radius: float
    weights: Array | None = None
    """For each squared difference, as `points`, and at least 1. Near points are so under both's."""


def _near_pairs(
    xp: ModuleType, windows: Windows, chosen: Array, size: int
) -> Iterator[tuple[Array, Array]]:
    """Each of the chosen points with each that is near it, from about so many pairs at a time."""
    points, starts, stops, radius, weights = windows
    starts, stops = starts[:, chosen].reshape(-1), stops[:, chosen].reshape(-1)
    ends = xp.cumsum(stops - starts)
    total = int(ends[-1]) if len(chosen) else 0
    with counting(total) as report:
        for first in range(0, total, size):
            pairs = xp.arange(first, min(first + size, total))
            spans = xp.searchsorted(ends, pairs, side="right")
            i, j = chosen[spans % len(chosen)], stops[spans] - (ends[spans] - pairs)
            squared = xp.zeros((1 if weights is None else 2, len(pairs)))
            for axis, column in enumerate(points):
                term = (column[i] - column[j]) ** 2
                squared += term if weights is None else weights[axis][xp.stack([i, j])] * term
            is_near = squared.max(axis=0) <= radius**2
            yield i[is_near], j[is_near]
            report(first)


def are_dense(xp: ModuleType, windows: Windows, enough: int, size: int) -> Array:
    """See `Backend.are_dense`."""
    chosen = xp.flatnonzero((windows.stops - windows.starts).sum(axis=0) >= enough)
    counts = xp.zeros(windows.points.shape[1], np.int32)
    for i, _ in _near_pairs(xp, windows, chosen, size):
        xp.add.at(counts, i, 1)
    return counts >= enough


def spreads(xp: ModuleType, windows: Windows, size: int) -> Array:
    """See `Backend.spreads`."""
    sums, counts = xp.zeros(windows.points.shape), xp.zeros(windows.points.shape[1])
    for i, j in _near_pairs(xp, windows, xp.arange(len(counts)), size):
        xp.add.at(counts, i, 1)
        for total, column in zip(sums, windows.points, strict=True):
            xp.add.at(total, i, (column[i] - column[j]) ** 2)
    return sums / counts


def expand(xp: ModuleType, windows: Windows, cores: Array, size: int) -> Array:
    """See `Backend.expand`. Cores form trees, and each pair hooks one's root under the other's."""
    n, none = windows.points.shape[1], len(cores)
    places, roots = xp.full(n, none, np.int32), xp.arange(none + 1, dtype=np.int32)
    places[cores] = roots[:-1]
    for i, j in _near_pairs(xp, windows, cores, size):
        a, b = (places[side][places[j] < none] for side in (i, j))
        while len(apart := xp.flatnonzero(roots[a] != roots[b])):
            a, b = roots[a[apart]], roots[b[apart]]
            xp.minimum.at(roots, xp.maximum(a, b), xp.minimum(a, b))
            while bool((roots[roots] != roots).any()):
                roots = roots[roots]
    labels = roots[places]
    for i, j in _near_pairs(xp, windows, xp.flatnonzero(places == none), size):
        xp.minimum.at(labels, i, roots[places[j]])
    return xp.where(labels < none, labels, -1).astype(np.int64)
