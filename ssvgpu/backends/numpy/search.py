"""Blocked nearest-neighbour search on BLAS."""

import numpy as np

from ssvgpu.backends.base import Array, batches
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.selection import best_rows, merge

# A tile of scores: tall enough for BLAS to run at speed, and wide enough for cheap selection.
_TILE_QUERIES = 320
_TILE_ROWS = 2**14


def nearest(block: Array, queries: Array, k: int) -> tuple[Array, Array]:
    """See `Backend.nearest`."""
    n_rows = len(block)
    norms = threads.fill(
        np.empty(n_rows, block.dtype),
        lambda rows: np.einsum("ij,ij->i", block[rows], block[rows]),
        2**21 // block.shape[1],
    )

    # Threads share the queries where there are enough to go round, and otherwise the rows too.
    groups = list(batches(len(queries), _TILE_QUERIES))
    n_spans = -(-threads.n_threads() // len(groups))
    spans = list(batches(n_rows, max(-(-n_rows // n_spans), 1024)))

    def search(task: tuple[slice, slice]) -> tuple[Array, Array]:
        group, span = task
        scores, rows = best_rows(np, block[span], norms[span], queries[group], k, _TILE_ROWS)
        return scores, rows + span.start

    found = threads.run(search, ((group, span) for group in groups for span in spans))
    merged = [merge(np, found[i : i + len(spans)], k) for i in range(0, len(found), len(spans))]
    scores, rows = map(np.concatenate, zip(*merged, strict=True))
    return scores + np.einsum("ij,ij->i", queries, queries)[:, None], rows
