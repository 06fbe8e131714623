"""The parts below the public calls, each against an independent reference."""

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist, squareform

from ssvgpu import datasets
from ssvgpu.manifold import paths
from ssvgpu.manifold.atlas import with_atlas
from ssvgpu.manifold.graph import Graph
from ssvgpu.manifold.holes import holes
from ssvgpu.manifold.joining import connected
from ssvgpu.manifold.walks import CHOICES, closed_walks
from tests.naive import assert_close


def on_atlas(X, work=lambda atlas: atlas.graph):
    return with_atlas(X, work, "euclidean", "numpy", "auto", False)


def lattice(*sides):
    return np.indices(sides).reshape(len(sides), -1).T.astype(float)


CLOUDS = {
    "torus": datasets.torus(300).X,
    "eight": datasets.figure_of_eight(150, noise=0.02).X,
    "gaussian": datasets.gaussian(120, 12).X,
    "lattice": np.delete(lattice(9, 9), [30, 31, 39, 40, 60], axis=0),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_geodesics_equal_scipys(name):
    edges = on_atlas(CLOUDS[name]).edges
    assert_close(paths.geodesics(edges, np.arange(0, 70, 3)), dijkstra(edges)[:70:3], rtol=1e-14)


def test_each_landmark_is_the_farthest_node_and_owns_the_nearest():
    edges = on_atlas(CLOUDS["torus"]).edges
    cells, apart = paths.cells(edges, 25), dijkstra(edges)
    for i in range(1, 25):
        assert cells.landmarks[i] == apart[cells.landmarks[:i]].min(axis=0).argmax()
    assert (cells.owners == apart[cells.landmarks].argmin(axis=0)).all()


def test_a_tour_takes_the_shortest_ways():
    edges, stops = on_atlas(CLOUDS["lattice"]).edges, np.array([0, 8, 70, 45])
    nodes = paths.tour(edges, stops)
    steps = edges[nodes, np.roll(nodes, -1)]
    assert steps.all()
    assert_close(steps.sum(), dijkstra(edges)[stops, np.roll(stops, -1)].sum(), rtol=1e-12)


@pytest.mark.parametrize("name", CLOUDS)
@pytest.mark.parametrize("along_graph", [False, True])
def test_holes_equal_ripsers_diagram(name, along_graph):
    ripser = pytest.importorskip("ripser").ripser
    edges = on_atlas(CLOUDS[name]).edges
    apart = dijkstra(edges) if along_graph else squareform(pdist(CLOUDS[name]))
    apart = np.minimum(apart, apart.T).astype(np.float32)  # as ripser rounds them
    found = holes(apart, edges.max() * 1.001 if along_graph else np.inf)
    ours = sorted((hole.birth, hole.death) for hole in found if hole.death > hole.birth)
    assert_close(ours, sorted(map(tuple, ripser(apart, distance_matrix=True)["dgms"][1])))


def literal_walks(X):
    """Every walk on its own, a step at a time."""
    near, loops = cdist(X, X).argsort(axis=1)[:, 1 : CHOICES + 1], set()

    def onwards(p, u):
        a, scores = X[u] - X[p], {}
        for w in near[u]:
            b, lengths = X[w] - X[u], np.linalg.norm([a, X[w] - X[u]], axis=1)
            if u in near[w] and np.linalg.norm(a + b) > lengths.min():
                scores[w] = (1 + a @ b / lengths.prod()) / np.sqrt(lengths[1])
        return max(scores, key=scores.get, default=None)

    for start in ((p, u) for p in range(len(X)) for u in near[p] if p in near[u]):
        walk = list(start)
        while len(set(walk[:-1])) == len(walk) - 1 and (w := onwards(*walk[-2:])) is not None:
            walk.append(w)
        if len(walk) > 4 and tuple(walk[-2:]) == start:
            loops.add(frozenset(walk))
    return loops


@pytest.mark.parametrize("seed", range(4))
def test_batched_walks_equal_literal_ones(seed):
    X = np.vstack([datasets.sphere(40, 1, random_state=seed).X + 4, datasets.ball(200, 2).X])
    found = on_atlas(X, lambda atlas: list(closed_walks(atlas.neighborhoods, 3)))
    assert {frozenset(loop.nodes) for loop in found} == literal_walks(X) != set()


def test_components_are_joined_by_their_minimum_spanning_tree():
    rng = np.random.default_rng(0)
    parts = [100 * rng.random(3) + rng.random((n, 3)) for n in rng.integers(6, 30, 13)]

    def join(atlas):
        graph = Graph.plain(atlas.nearest(4))
        return graph, connected(graph, atlas.source, may_join=True)

    before, after = on_atlas(np.vstack(parts), join)
    tree = minimum_spanning_tree([[cdist(a, b).min() for a in parts] for b in parts])
    assert after.edges.nnz - before.edges.nnz == 2 * 12
    assert_close(
        after.edges.sum() * after.unit - before.edges.sum() * before.unit,
        2 * tree.sum(),
        rtol=1e-12,
    )


def test_the_default_graph_bridges_the_gaps_of_a_long_curve():
    X = datasets.arc(60_000, random_state=1).X
    plain, careful = on_atlas(X, lambda atlas: (Graph.plain(atlas.nearest(10)), atlas.graph))
    assert plain.labels.any()
    assert not careful.labels.any()
