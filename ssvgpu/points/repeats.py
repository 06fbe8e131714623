"""Finding repeated rows: sort by a key that copies share, then measure the suspects."""

import numpy as np

from ssvgpu.backends import Array, Backend, Rows, batches

# A stranger can sort between two copies of a direction, but hardly along three projections.
_N_PROJECTIONS = 3


def distinct_rows(backend: Backend, rows: Rows, fingerprints: Array) -> tuple[Array, Array]:
    """The numbers of the rows that repeat no earlier one, and each row's first copy."""
    return _first_copies(backend, rows, fingerprints[None], tolerance=0)


def distinct_directions(backend: Backend, rows: Rows, length: float) -> tuple[Array, Array]:
    """Like `distinct_rows`, for rows of one length, which are copies if they agree to rounding."""
    xp = backend.xp
    n_rows, n_columns = rows.data.shape
    axes = np.random.default_rng(0).standard_normal((_N_PROJECTIONS, n_columns))
    axes = xp.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))
    keys = xp.empty((_N_PROJECTIONS, n_rows))
    for batch in batches(n_rows, backend.batch_bytes // (8 * n_columns)):
        units = backend.offsets(rows, xp.arange(batch.start, batch.stop), None, 1.0, np.float64)
        keys[:, batch] = axes @ units.T

    # Four roundings to float32, or a hundred to float64, whose lengths are rounded too. The
    # 16-bit types get no more than float32, since theirs would join rows that truly differ.
    coarse = rows.data.dtype.kind not in "biu" and rows.data.itemsize < 8
    return _first_copies(backend, rows, keys, tolerance=length * 2.0 ** (-22 if coarse else -46))


def _first_copies(
    backend: Backend, rows: Rows, keys: Array, tolerance: float
) -> tuple[Array, Array]:
    """Drop each row that lies within the tolerance of an earlier one beside it in a key's order."""
    xp = backend.xp
    kept, first_copy = xp.arange(keys.shape[1]), xp.arange(keys.shape[1])
    for key in keys:
        order = xp.argsort(key[kept])
        ranked = kept[order]
        gaps = abs(keys[:, ranked[1:]] - keys[:, ranked[:-1]])
        suspects = xp.flatnonzero((gaps <= tolerance).all(axis=0))
        if not len(suspects):
            continue
        apart = backend.distances(rows, ranked[suspects], ranked[suspects + 1, None])[:, 0]
        starts_group = xp.ones(len(kept), np.int64)
        starts_group[suspects[apart <= tolerance] + 1] = 0
        groups = xp.empty_like(kept)
        groups[order] = xp.cumsum(starts_group)
        leaders = kept[xp.unique(groups, return_index=True)[1]]
        first_copy[kept] = leaders[groups - 1]
        first_copy, kept = first_copy[first_copy], xp.sort(leaders)
    return kept, first_copy
