"""Every row's nearest rows in one block, for half the arithmetic: each product serves two rows."""

import numpy as np

from ssvgpu.backends.base import Array, batches
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.search import nearest
from ssvgpu.backends.selection import best_of, merge, smallest

_TILE = 1024
_MIN_TILES = 4  # with fewer, the diagonal tiles are most of the work


def nearest_within(block: Array, k: int) -> tuple[Array, Array]:
    """See `Backend.nearest_within`.

    The tiles on the diagonal give each row a first list. The others follow a diagonal at a time,
    and only the few distances that beat the last of a row's list are merged into it.
    """
    n = len(block)
    tiles = list(batches(n, max(_TILE, 8 * k)))
    if len(tiles) < _MIN_TILES:
        return nearest(block, block, k)
    halves = np.vecdot(block, block) / 2
    best, found = np.empty((n, k), block.dtype), np.empty((n, k), np.int64)

    def closeness(first: slice, second: slice) -> Array:
        """Minus half the squared distances, which takes a pass less than they would."""
        products = block[first] @ block[second].T
        products -= halves[second]
        products -= halves[first, None]
        return products

    def start(tile: slice) -> None:
        best[tile], columns = smallest(np, -2 * closeness(tile, tile), k)
        found[tile] = columns + tile.start

    def improvements(pair: tuple[slice, slice]) -> list[tuple[slice, Array, Array]]:
        first, second = pair
        tile = closeness(first, second)
        across, down = (
            np.flatnonzero(tile > limit) for limit in (limits[first, None], limits[second])
        )
        width = tile.shape[1]
        down = down[np.argsort((down % width).astype(np.min_scalar_type(width)), kind="stable")]
        row, column = np.divmod(across, width)
        for_first = _pad(first, row, -2 * tile.take(across), column + second.start, k)
        row, column = np.divmod(down, width)
        for_second = _pad(second, column, -2 * tile.take(down), row + first.start, k)
        return [(first, *for_first), (second, *for_second)]

    def absorb(tile: slice) -> None:
        parts = [(scores, rows) for owner, scores, rows in news if owner == tile]
        scores, rows = (np.concatenate(side, axis=1) for side in zip(*parts, strict=True))
        best[tile], found[tile] = merge(np, [(best[tile], found[tile]), (scores, rows)], k)

    threads.run(start, tiles)
    for step in range(1, len(tiles) // 2 + 1):
        limits = best.max(axis=1) / -2
        # On the last diagonal of an even number of tiles, each pair comes round twice.
        firsts = tiles[: step if 2 * step == len(tiles) else None]
        pairs = zip(firsts, tiles[step:] + tiles[:step], strict=False)
        news = [part for both in threads.run(improvements, pairs) for part in both]
        threads.run(absorb, tiles)
    return best, found


def _pad(tile: slice, owners: Array, scores: Array, rows: Array, k: int) -> tuple[Array, Array]:
    """Entries sorted by owner, as a list for each row of a tile, filled up with infinity."""
    counts = np.bincount(owners, minlength=tile.stop - tile.start)
    slots = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    padded = np.full((len(counts), max(counts.max(), 1)), np.inf, scores.dtype)
    labels = np.zeros(padded.shape, np.int64)
    padded[owners, slots], labels[owners, slots] = scores, rows
    return best_of(np, padded, labels, k) if padded.shape[1] > 2 * k else (padded, labels)
