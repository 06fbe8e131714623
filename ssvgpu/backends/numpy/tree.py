"""Nearest rows by a k-d tree, for many queries in data of low dimension.

SciPy builds the tree. The search is compiled here, so that it can measure a whole leaf with vector
instructions and keep `shortlists` in place of a heap, which makes it several times as fast.
"""

from typing import Self

import numpy as np
from scipy.spatial import cKDTree

from ssvgpu.backends.base import Array, Candidates, batches
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.jit import compiled, compiled_sum
from ssvgpu.backends.numpy.shortlists import cut, list_size

_LEAF = 128
_MAX_COLUMNS = 64
_MIN_ROWS = 8192  # and queries, below which brute force is over before a tree is built
_N_TRIALS = 32
# Measuring a row costs the tree about as much as this many cost a matrix product.
_PRICE = 4


class Tree:
    """A block's rows in the order of the leaves, and each node's span, children and box."""

    def __init__(self, block: Array, first: int) -> None:
        tree = cKDTree(block, leafsize=_LEAF, compact_nodes=False, balanced_tree=False)
        nodes, table = [tree.tree], []
        for node in nodes:  # it grows, so children follow their parents, side by side
            table.append((node.start_idx, node.end_idx, len(nodes) if node.lesser else 0))
            nodes += (node.lesser, node.greater) if node.lesser else ()
        points, self._nodes = block[tree.indices], np.array(table)
        self._rows = np.pad(points.T, ((0, 0), (0, _LEAF))).copy(order="C"), tree.indices + first
        self._boxes = _boxes(points, self._nodes)

    @classmethod
    def if_faster(cls, block: Array, first: int, queries: Array, k: int) -> Self | None:
        """A tree, if a few queries show that it rules out enough rows."""
        if block.shape[1] > _MAX_COLUMNS or min(len(block), len(queries)) < _MIN_ROWS:
            return None
        tree, trials = cls(block, first), queries[:: len(queries) // _N_TRIALS + 1].copy()
        measured = tree._search(trials, np.arange(len(trials)), Candidates.none_yet(np, trials, k))
        return tree if _PRICE * measured < len(trials) * len(block) else None

    def _search(self, queries: Array, chosen: Array, best: Candidates) -> int:
        size = list_size(best.squared.shape[1], _LEAF)
        return int(_search(*self._rows, self._nodes, *self._boxes, queries, chosen, *best, size))

    def nearest(self, queries: Array, best: Candidates) -> None:
        """See `Backend.nearest`. Queries go in the leaves' order, so that those stay in cache."""
        order = np.argsort(_homes(self._nodes, *self._boxes, queries))
        threads.run(
            lambda part: self._search(queries, order[part], best), batches(len(order), 1024)
        )


@compiled
def _boxes(points: Array, nodes: Array) -> tuple[Array, Array]:
    lows = np.full((len(nodes), points.shape[1]), np.inf, points.dtype)
    highs = np.full(lows.shape, -np.inf, points.dtype)
    for node in range(len(nodes) - 1, -1, -1):
        start, stop, child = nodes[node]
        below = lows[child : child + 2] if child else points[start:stop]
        above = highs[child : child + 2] if child else points[start:stop]
        for i in range(len(below)):
            for axis in range(points.shape[1]):
                lows[node, axis] = min(lows[node, axis], below[i, axis])
                highs[node, axis] = max(highs[node, axis], above[i, axis])
    return lows, highs


@compiled_sum
def _gap(point: Array, lows: Array, highs: Array, node: int) -> Array:
    """The squared distance to a node's box."""
    total = np.float32(0)
    for axis in range(len(point)):
        gap = max(lows[node, axis] - point[axis], point[axis] - highs[node, axis], np.float32(0))
        total += gap * gap
    return total


@compiled_sum
def _measure(columns: Array, first: int, point: Array, limit: float, line: Array) -> bool:
    """Fill a line with the squared distances to the rows from one on. Is any below the limit?"""
    for i in range(len(line)):
        line[i] = 0
    for axis in range(len(point)):
        x = point[axis]
        for i in range(len(line)):
            step = columns[axis, np.uint64(first + i)] - x
            line[i] += step * step
    n_below = np.int32(0)
    for i in range(len(line)):
        n_below = np.int32(n_below + (line[i] < limit))
    return bool(n_below)


@compiled
def _homes(nodes: Array, lows: Array, highs: Array, queries: Array) -> Array:
    """The first row of a leaf that is near each query."""
    starts = np.empty(len(queries), np.int64)
    for i in range(len(queries)):
        point, node = queries[i], 0
        while nodes[node, 2]:
            child = nodes[node, 2]
            node = child + (_gap(point, lows, highs, child + 1) < _gap(point, lows, highs, child))
        starts[i] = nodes[node, 0]
    return starts


@compiled
def _search(
    columns: Array,
    positions: Array,
    nodes: Array,
    lows: Array,
    highs: Array,
    queries: Array,
    chosen: Array,
    best_squared: Array,
    best_positions: Array,
    size: int,
) -> int:
    """Search depth first, nearer child first. Returns the number of distances that it took."""
    k, dtype, measured = best_squared.shape[1], best_squared.dtype, 0
    squared, rows, line = np.empty(size, dtype), np.empty(size, np.int64), np.empty(_LEAF, dtype)
    waiting, gaps = np.empty(len(nodes), np.int64), np.empty(len(nodes), dtype)
    for query in chosen:
        point, limit, count = queries[query], best_squared[query, 0], 0
        for i in range(k):
            squared[count], rows[count] = best_squared[query, i], best_positions[query, i]
            limit = max(limit, squared[count])
            count += squared[count] < np.inf
        waiting[0], gaps[0], depth = 0, 0, 1
        while depth:
            depth -= 1
            if gaps[depth] >= limit:
                continue
            node = waiting[depth]
            start, stop, child = nodes[node, 0], nodes[node, 1], nodes[node, 2]
            if child:
                a, b = _gap(point, lows, highs, child), _gap(point, lows, highs, child + 1)
                waiting[depth], gaps[depth] = child + (a < b), max(a, b)
                waiting[depth + 1], gaps[depth + 1] = child + (a >= b), min(a, b)
                depth += 2
                continue
            for first in range(start, stop, _LEAF):  # rows that coincide make a leaf of any size
                n = min(stop - first, _LEAF)
                if _measure(columns, first, point, limit, line):
                    for i in range(n):
                        slot = np.uint64(count)
                        squared[slot], rows[slot] = line[i], positions[np.uint64(first + i)]
                        count += line[i] < limit
                if count >= 2 * k or (count > k and limit == np.inf):
                    count, limit = cut(squared, rows, count, k, k + k // 8)
                measured += _LEAF
        if count > k:
            count = cut(squared, rows, count, k, k)[0]
        for i in range(k):
            best_squared[query, i] = squared[i] if i < count else np.inf
            best_positions[query, i] = rows[i] if i < count else 0
    return measured
