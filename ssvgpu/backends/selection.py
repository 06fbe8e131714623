"""Choosing the k smallest scores of each row, in array code for either back end."""

from collections.abc import Iterable
from math import isqrt
from types import ModuleType

from ssvgpu.backends.base import Array, batches


def smallest(xp: ModuleType, scores: Array, k: int) -> tuple[Array, Array]:
    """Each row's k smallest scores and their columns, in no order; all, if there are fewer.

    Partitioning costs far more than taking minima. So a long row is dealt into groups, and only
    the k groups with the smallest minima are partitioned: they must hold the k smallest scores.
    """
    n_rows, n_columns = scores.shape
    line = xp.arange(n_rows)[:, None]
    depth = isqrt(n_columns // (2 * k))
    if depth < 3:
        columns = xp.argpartition(scores, min(k, n_columns) - 1, axis=1)[:, :k]
        return scores[line, columns], columns

    n_groups = n_columns // depth
    dealt = depth * n_groups
    minima = scores[:, :dealt].reshape(n_rows, depth, n_groups).min(axis=1)
    groups = xp.argpartition(minima, k - 1, axis=1)[:, None, :k]
    members = (groups + xp.arange(0, dealt, n_groups)[:, None]).reshape(n_rows, -1)
    rest = xp.broadcast_to(xp.arange(dealt, n_columns), (n_rows, n_columns - dealt))
    columns = xp.concatenate([members, rest], axis=1)
    shortlist = scores.take(columns + line * n_columns)
    chosen = xp.argpartition(shortlist, k - 1, axis=1)[:, :k]
    return shortlist[line, chosen], columns[line, chosen]


def best_of(xp: ModuleType, scores: Array, labels: Array, k: int) -> tuple[Array, Array]:
    """Each row's k smallest scores, and their labels."""
    scores, columns = smallest(xp, scores, k)
    return scores, xp.take_along_axis(labels, columns, axis=1)


def merge(xp: ModuleType, parts: Iterable[tuple[Array, Array]], k: int) -> tuple[Array, Array]:
    """The k smallest of several (scores, labels) pairs, of which only two are held at a time."""
    parts = iter(parts)
    scores, labels = next(parts)
    for more_scores, more_labels in parts:
        scores = xp.concatenate([scores, more_scores], axis=1)
        scores, labels = best_of(xp, scores, xp.concatenate([labels, more_labels], axis=1), k)
    return scores, labels


def best_rows(
    xp: ModuleType, block: Array, norms: Array, queries: Array, k: int, tile_rows: int
) -> tuple[Array, Array]:
    """Each query's k smallest scores ``|y|^2 - 2 x.y`` over a block, and the rows y with them."""
    doubled = -2 * queries

    def best_in(tile: slice) -> tuple[Array, Array]:
        scores = doubled @ block[tile].T
        scores += norms[tile]
        scores, columns = smallest(xp, scores, k)
        return scores, columns + tile.start

    return merge(xp, map(best_in, batches(len(block), tile_rows)), k)
