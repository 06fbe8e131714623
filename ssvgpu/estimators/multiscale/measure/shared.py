"""How many of a row's neighbours its neighbours have too (Kleindessner and von Luxburg 2015).

The share falls as the dimension rises, and depends only on the order of distances. So it holds up
where a network bends its input at every scale, and all ratios of distances overstate the dimension.
"""

from types import ModuleType

import numpy as np

from ssvgpu.backends import Array

SIZES = (16, 8, 4)


def sizes_for(n_rows: int) -> list[int]:
    """`SIZES`, each cut to under half of the rows."""
    return [min(k, (n_rows - 1) // 2) for k in SIZES]


def shared_neighbors(xp: ModuleType, neighbors: Array, distances: Array, n_sizes: int = 3) -> Array:
    """For each row: the shared part of its neighbours at each size, then the mutual part.

    It takes several graphs at once, as arrays of shape (graphs, rows, candidates) with the nearest
    candidate first, and returns the shape (graphs, rows, n_sizes + 1).
    """
    n_graphs, n, width = neighbors.shape
    sizes = sizes_for(n)[:n_sizes]
    k, rows = sizes[0], xp.arange(n_graphs * n).reshape(n_graphs, n, 1)
    graph_starts = rows[:, :1]

    # In high dimensions a few central rows are everyone's neighbours. Dividing each distance by the
    # root of the neighbour's own typical distance undoes that (Jégou et al. 2007).
    typical = distances[:, :, :k].mean(axis=2).clip(np.finfo(float).tiny)
    scaled = distances / xp.sqrt(typical).take(neighbors + graph_starts)
    nearest = neighbors.take(xp.argsort(scaled, axis=2)[:, :, :k] + rows * width)

    ranks = xp.full(n_graphs * n * n, k, np.uint8)  # of each row among each other's neighbours
    ranks[nearest + (starts := rows * n)] = xp.arange(k, dtype=np.uint8)
    listed = nearest + graph_starts
    theirs = ranks.take(nearest.reshape(-1, k).take(listed, axis=0) + starts[..., None])
    shared = [(theirs[:, :, :s, :s] < s).sum(axis=(2, 3)) for s in sizes]
    mutual = (ranks.take(listed * n + rows[:1]) < k).sum(axis=2)
    return xp.stack([*shared, mutual], axis=2) / xp.asarray(np.append(np.square(sizes), k))
