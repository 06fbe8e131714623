"""How many coordinates an embedding needs."""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.spatial import cKDTree

from ssvgpu.backends import Array
from ssvgpu.manifold.atlas import Atlas, with_atlas
from ssvgpu.manifold.circuits import circuits
from ssvgpu.manifold.graph import NEAREST
from ssvgpu.manifold.intrinsic import estimator_on
from ssvgpu.manifold.unfolding import Unfolding
from ssvgpu.parameters import Seed, draw_seed, fixed_sample

# The share of an embedding's neighbours that must be within three edges in the graph. A noisy flat
# sheet with a hole has 0.999, and a Möbius band that is pressed flat, with one fold, 0.97.
_FAITHFUL = 0.99
_LARGE, _LARGE_SHARE = 100, 0.05  # of the rows, from which a component has its own dimension
_SAMPLE, _LANDMARKS_PER_AXIS = 1000, 24


def embedding_dimension(
    X: Any,
    *,
    metric: str = "euclidean",
    backend: str = "auto",
    knn: str = "auto",
    random_state: Seed = 0,
    progress: bool | str = "auto",
) -> int:
    """The number of coordinates that an embedding needs if it is not to overlap itself.

    It starts from the intrinsic dimension m. Each ring may add one, up to 2m and to the number of
    columns, but only while Isomap still lays distant parts of the data on one another. A closed
    surface without rings, such as a sphere, needs one more than this says.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        As in `ssvgpu.estimate`. Every row is searched.
    metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.

    Returns
    -------
    int

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> [embedding_dimension(shape(2000).X) for shape in (datasets.swiss_roll, datasets.cylinder)]
    [2, 3]
    """
    seed = draw_seed(random_state)
    return with_atlas(
        X, lambda atlas: coordinates_needed(atlas, seed), metric, backend, knn, progress
    )


def coordinates_needed(atlas: Atlas, seed: int) -> int:
    """See `embedding_dimension`. It is the most that any component needs."""
    graph, points, rings = atlas.graph, atlas.source.points, defaultdict(list)
    for ring in circuits(atlas):
        rings[graph.labels[ring.loop.nodes[0]]].append(ring.loop.nodes)
    intrinsic = estimator_on(atlas, seed)
    overall = cache(lambda: intrinsic(np.arange(len(graph))))
    is_neighbor = np.zeros(len(graph), bool)
    is_neighbor[points.backend.to_host(points.positions(atlas.pool))] = True
    needed, n_measured = 1, 0
    for nodes, edges in graph.components(2):
        own = rings[graph.labels[nodes[0]]]
        is_large = len(nodes) >= max(_LARGE_SHARE * len(graph), _LARGE)
        # Rings that visit most rows show a curve, even one that is too sparse for an estimate.
        if 2 * sum(map(len, own)) > is_neighbor[nodes].sum():
            m, n_measured = 1, n_measured + len(nodes)
        elif own or is_large:
            m, n_measured = intrinsic(nodes) if is_large else overall(), n_measured + len(nodes)
        else:
            continue
        needed = max(needed, m, 2 if own else 1)
        if needed < (most := points.varying_columns(m + min(len(own), m))):
            unfolding = Unfolding.of(points.backend, edges, _LANDMARKS_PER_AXIS * most, most - 1)
            Y = points.backend.to_host(unfolding.coordinates(points.backend))
            needed = next((d for d in range(needed, most) if _is_faithful(edges, Y[:, :d])), most)
    return needed if 2 * n_measured > len(graph) else max(needed, overall())


def _is_faithful(edges: csr_array, Y: Array) -> bool:
    """Whether nodes that are neighbours in an embedding are near in the graph too."""
    sample = fixed_sample(len(Y), _SAMPLE)
    neighbors = cKDTree(Y).query(Y[sample], min(NEAREST + 1, len(Y)))[1]
    links = edges.astype(bool) + eye_array(len(Y), dtype=bool, format="csr")
    is_near = (links[sample] @ links @ links)[np.arange(len(sample))[:, None], neighbors]
    return bool(is_near.sum() >= _FAITHFUL * neighbors.size)
