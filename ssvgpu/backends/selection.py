"""Choosing the k smallest scores of each row, in array code for either back end."""

from math import isqrt
from types import ModuleType
from typing import Any


def smallest(xp: ModuleType, scores: Any, k: int) -> tuple[Any, Any]:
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
