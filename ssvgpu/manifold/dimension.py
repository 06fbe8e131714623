"""How many coordinates an embedding needs."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import cKDTree

from ssvgpu.backends import Array
from ssvgpu.estimators import SSV2, MultiscaleSSV
from ssvgpu.manifold.atlas import Atlas, with_atlas
from ssvgpu.manifold.circuits import circuits
from ssvgpu.manifold.graph import NEAREST
from ssvgpu.manifold.unfolding import Unfolding
from ssvgpu.neighbors import Search, Survey
from ssvgpu.parameters import Seed, draw_seed

# The share of an embedding's neighbours that must be within two edges in the graph. A ring with
# a hole in a flat sheet has over 0.97, and a cylinder that is pressed flat under 0.8.
_FAITHFUL = 0.9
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
    """See `embedding_dimension`."""
    graph, points, rings = atlas.graph, atlas.source.points, circuits(atlas)
    # Rings that visit most rows show a curve, even one that is too sparse for an estimate.
    is_curve = 2 * sum(len(ring.loop.nodes) for ring in rings) > len(atlas.pool)
    m = 1 if is_curve else _intrinsic(atlas, seed)
    needed = max(m, 2) if rings else m
    counts = np.bincount([graph.labels[ring.loop.nodes[0]] for ring in rings], minlength=len(graph))
    for nodes, edges in graph.components(2) if rings else ():
        most = points.varying_columns(m + min(int(counts[graph.labels[nodes[0]]]), m))
        if needed < most:
            unfolding = Unfolding.of(points.backend, edges, _LANDMARKS_PER_AXIS * most, most - 1)
            Y = points.backend.to_host(unfolding.coordinates(points.backend))
            needed = next((d for d in range(needed, most) if _is_faithful(edges, Y[:, :d])), most)
    return needed


def _intrinsic(atlas: Atlas, seed: int) -> int:
    estimator = MultiscaleSSV() if isinstance(atlas.source, Search) else SSV2()
    return int(estimator.prepare(seed)(Survey(atlas.source, seed)))


def _is_faithful(edges: csr_array, Y: Array) -> bool:
    """Whether nodes that are neighbours in an embedding are near in the graph too."""
    sample = np.random.default_rng(0).permutation(len(Y))[:_SAMPLE]
    neighbors = cKDTree(Y).query(Y[sample], min(NEAREST + 1, len(Y)))[1]
    links = edges.astype(bool)
    near = links[sample] + links[sample] @ links
    return bool(
        near[np.arange(len(sample)).repeat(neighbors.shape[1]), neighbors.ravel()].mean()
        >= _FAITHFUL
    )
