"""Finding repeated rows from a few numbers for each, so that no two need be brought together."""

import math
from collections.abc import Callable
from functools import partial
from types import ModuleType

import numpy as np

from ssvgpu.backends import Array, Backend, Rows
from ssvgpu.storage import Store

# So many projections give a distance to within a factor of three, all but once in a thousand.
_N_PROJECTIONS = 8
# A stranger can sort between two copies along one key, but hardly along three.
_N_SORTS = 3


def distinct_rows(store: Store, fingerprints: Array) -> tuple[Array, Array]:
    """The numbers of the rows that repeat no earlier one, and each row's first copy."""

    def are_copies(first: Array, second: Array) -> Array:
        agree = (fingerprints[:, first] == fingerprints[:, second]).all(axis=0)
        if store.is_resident:  # 128 bits leave no doubt, but here a look costs little
            agree &= store.distances([(first, second[:, None])])[0][:, 0] == 0
        return agree

    return _first_copies(store.backend.xp, fingerprints, 0, are_copies)


def distinct_directions(store: Store, length: float) -> tuple[Array, Array]:
    """Like `distinct_rows`, for rows of one length, which are copies if they agree to rounding."""
    xp, n_columns = store.backend.xp, store.shape[1]
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((n_columns, _N_PROJECTIONS)))[0]
    axes = xp.asarray(axes * math.sqrt(n_columns / axes.shape[1]) / length)
    keys = xp.concatenate(store.map(partial(_project, store.backend, axes))).T

    # Four roundings to float32, or a hundred to float64, whose lengths are rounded too. The
    # 16-bit types get no more than float32, since theirs would join rows that truly differ.
    tolerance = 2.0 ** (-22 if store.has_short_floats else -46)

    def are_copies(first: Array, second: Array) -> Array:
        return ((keys[:, first] - keys[:, second]) ** 2).sum(axis=0) <= tolerance**2

    return _first_copies(xp, keys, tolerance, are_copies)


def _project(backend: Backend, axes: Array, rows: Rows, _: None) -> Array:
    def piece(batch: slice) -> Array:
        index = backend.xp.arange(batch.start, batch.stop)
        return backend.offsets(rows, index, None, 1.0, np.float64) @ axes

    return backend.in_pieces(piece, len(rows.data), 8 * len(axes))


def _first_copies(
    xp: ModuleType, keys: Array, tolerance: float, are_copies: Callable[[Array, Array], Array]
) -> tuple[Array, Array]:
    """Drop each row that is a copy of an earlier one beside it in a key's order."""
    kept = first_copy = xp.arange(keys.shape[1])
    for key in keys[:_N_SORTS]:
        values = key if len(kept) == len(key) else key[kept]
        ordered = xp.sort(values)
        is_suspect = ordered[1:] - ordered[:-1] <= tolerance
        if not bool(is_suspect.any()):
            break
        suspects, order = xp.flatnonzero(is_suspect), xp.argsort(values)
        copies = suspects[are_copies(kept[order[suspects]], kept[order[suspects + 1]])]
        if not len(copies):
            continue
        starts_group = xp.ones(len(kept), np.int64)
        starts_group[copies + 1] = 0
        groups = xp.empty_like(kept)
        groups[order] = xp.cumsum(starts_group)
        leaders = kept[xp.unique(groups, return_index=True)[1]]
        first_copy = first_copy.copy()
        first_copy[kept] = leaders[groups - 1]
        first_copy, kept = first_copy[first_copy], xp.sort(leaders)
    return kept, first_copy
