"""Nearest rows by BLAS, a tile at a time."""

from itertools import combinations_with_replacement

import numpy as np

from ssvgpu.backends.base import Array, Candidates, batches
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.jit import compiled
from ssvgpu.backends.numpy.shortlists import Shortlists
from ssvgpu.backends.numpy.tree import Tree

# A tile of products: large enough for BLAS to run at speed, and small enough to stay in cache.
_TILE_QUERIES, _TILE_ROWS = 512, 1024
_MIN_QUERIES, _COLUMNS_PER_THREAD = 128, 64
_MIN_MIRRORED = 96  # columns, from which a product costs more than reading it transposed


def nearest(block: Array, first: int, queries: Array, best: Candidates) -> None:
    """See `Backend.nearest`."""
    if tree := Tree.if_faster(block, first, queries, best.squared.shape[1]):
        return tree.nearest(queries, best)
    tiles = list(batches(len(block), _TILE_ROWS))
    # Threads can share a group of queries as long as they spend little of their time on its lists.
    sharers = max(min(len(tiles) // 2, block.shape[1] // _COLUMNS_PER_THREAD), 1)
    size = -(-len(queries) * sharers // threads.n_threads())
    groups = list(
        batches(len(queries), min(max(size, _MIN_QUERIES), _TILE_QUERIES * min(sharers, 2)))
    )
    own = np.vecdot(queries, queries)
    lists = [Shortlists(best.part(group), own[group], len(tiles)) for group in groups]

    def offer(task: tuple[int, slice]) -> None:
        i, tile = task
        rows, labels = block[tile], np.arange(first + tile.start, first + tile.stop)
        lists[i].offer(queries[groups[i]] @ rows.T, np.vecdot(rows, rows), labels)

    # A few lists are open at a time, so that they stay in cache, and they take the tiles in turn.
    numbers = range(len(groups))
    teams = (numbers[team] for team in batches(len(groups), 2 * threads.n_threads()))
    threads.run(offer, ((i, tile) for team in teams for tile in tiles for i in team))
    return None


def nearest_within(block: Array, best: Candidates) -> None:
    """See `Backend.nearest_within`. Each product off the diagonal serves two rows."""
    if block.shape[1] < _MIN_MIRRORED:
        return nearest(block, 0, block, best)
    tiles, norms = list(batches(len(block), _TILE_ROWS)), np.vecdot(block, block)
    lists = [Shortlists(best.part(tile), norms[tile], len(tiles)) for tile in tiles]
    labels = np.arange(len(block))

    def offer(pair: tuple[int, int]) -> None:
        i, j = pair
        products = block[tiles[i]] @ block[tiles[j]].T
        lists[i].offer(products, norms[tiles[j]], labels[tiles[j]])
        if i != j:
            lists[j].offer(_transposed(products), norms[tiles[i]], labels[tiles[i]])

    # A diagonal at a time, so that threads seldom want the same list.
    pairs = combinations_with_replacement(range(len(tiles)), 2)
    threads.run(offer, sorted(pairs, key=lambda pair: pair[1] - pair[0]))
    return None


@compiled
def _transposed(matrix: Array) -> Array:
    """A copy by strips, since NumPy's own misses the cache at every element."""
    out = np.empty(matrix.shape[::-1], matrix.dtype)
    for start in range(0, len(matrix), 8):
        strip = matrix[start : start + 8]
        for column in range(len(out)):
            for i in range(len(strip)):
                out[column, np.uint64(start + i)] = strip[i, column]
    return out
