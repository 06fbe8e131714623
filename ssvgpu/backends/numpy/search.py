"""Nearest rows by BLAS, a tile at a time, or by a k-d tree where there are few columns."""

from itertools import combinations_with_replacement
from timeit import timeit

import numpy as np
from scipy.spatial import KDTree

from ssvgpu.backends.base import Array, Candidates, batches
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.jit import compiled
from ssvgpu.backends.numpy.shortlists import Shortlists
from ssvgpu.backends.selection import absorb

# A tile of products: large enough for BLAS to run at speed, and small enough to stay in cache.
_TILE_QUERIES, _TILE_ROWS = 512, 1024
_MIN_QUERIES = 128
_MIN_MIRRORED = 96  # columns, from which a product costs more than reading it transposed
_TREE_COLUMNS, _TREE_QUERIES = 32, 2048  # the most, and the fewest for each thread
_SECONDS_PER_PAIR = 5e-10  # by brute force with few columns, on one core of a Zen 5


def nearest(block: Array, first: int, queries: Array, best: Candidates) -> None:
    """See `Backend.nearest`."""
    if tree := _faster_tree(block, queries, best.squared.shape[1]):
        return _ask_tree(tree, first, queries, best)
    size = min(max(-(-len(queries) // threads.n_threads()), _MIN_QUERIES), _TILE_QUERIES)
    groups = list(batches(len(queries), size))
    lists = threads.run(lambda group: Shortlists(best.part(group), queries[group]), groups)
    norms = threads.fill(
        np.empty(len(block), block.dtype),
        lambda rows: np.vecdot(block[rows], block[rows]),
        2**20 // block.shape[1],
    )

    def offer(task: tuple[slice, int]) -> None:
        tile, i = task
        lists[i].offer(queries[groups[i]] @ block[tile].T, norms[tile], first + tile.start)

    tiles = batches(len(block), _TILE_ROWS)
    threads.run(offer, ((tile, i) for tile in tiles for i in range(len(groups))))
    threads.run(Shortlists.close, lists)
    return None


def nearest_within(block: Array, best: Candidates) -> None:
    """See `Backend.nearest_within`. Each product off the diagonal serves two rows."""
    if block.shape[1] < _MIN_MIRRORED:
        return nearest(block, 0, block, best)
    tiles, norms = list(batches(len(block), _TILE_ROWS)), np.vecdot(block, block)
    lists = threads.run(lambda tile: Shortlists(best.part(tile), block[tile]), tiles)

    def offer(pair: tuple[int, int]) -> None:
        i, j = pair
        products = block[tiles[i]] @ block[tiles[j]].T
        lists[i].offer(products, norms[tiles[j]], tiles[j].start)
        if i != j:
            lists[j].offer(_transposed(products), norms[tiles[i]], tiles[i].start)

    # A diagonal at a time, so that threads seldom want the same list.
    pairs = combinations_with_replacement(range(len(tiles)), 2)
    threads.run(offer, sorted(pairs, key=lambda pair: pair[1] - pair[0]))
    threads.run(Shortlists.close, lists)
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


def _faster_tree(block: Array, queries: Array, k: int) -> KDTree | None:
    """A tree, if it beats brute force on a few queries. That turns on the unknown dimension."""
    is_worth_building = len(queries) >= _TREE_QUERIES * threads.n_threads()
    if not is_worth_building or block.shape[1] > _TREE_COLUMNS or len(block) < 64 * k:
        return None
    tree, trial = KDTree(block, leafsize=32, balanced_tree=False), queries[:: len(queries) // 16]
    seconds = timeit(lambda: tree.query(trial, k), number=1) / len(trial)
    return tree if seconds < _SECONDS_PER_PAIR * len(block) else None


def _ask_tree(tree: KDTree, first: int, queries: Array, best: Candidates) -> None:
    def ask(group: slice) -> None:
        distances, found = tree.query(queries[group], range(1, best.squared.shape[1] + 1))
        absorb(np, best.part(group), distances**2, found + first)

    threads.run(ask, batches(len(queries), _TILE_QUERIES))
