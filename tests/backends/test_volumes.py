"""Bounding balls and simplex volumes, against references that work from coordinates."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tests import naive
from tests.naive import assert_close


def clouds(count, n, dimension):
    return np.random.default_rng(n).normal(size=(count, n, dimension)) / np.sqrt(2 * dimension)


def squared(backend, sets, dtype):
    return backend.xp.asarray(np.array([cdist(X, X, "sqeuclidean") for X in sets], dtype))


def draws(n, n_vertices, count):
    rng = np.random.default_rng(0)
    return np.array([rng.permutation(n)[:n_vertices] for _ in range(count)], np.int32).T.copy()


@pytest.mark.parametrize(("n", "dimension"), [(5, 1), (13, 2), (31, 10), (45, 40), (70, 200)])
def test_ball_radii(backend, n, dimension):
    sets = clouds(3, n, dimension)
    found = backend.to_host(backend.ball_radii(squared(backend, sets, np.float32), n - 3))
    expected = [[naive.ball_radius(X[:size]) for size in range(n - 3, n + 1)] for X in sets]
    assert_close(np.sqrt(found), expected, rtol=5e-5)


def test_ball_radii_of_degenerate_sets(backend):
    corners = np.eye(8)
    ring = np.exp(2j * np.pi * np.arange(8) / 8)[:, None].view(float)
    sets = [corners, ring, corners[[0, 1, 1, 1, 0, 0, 0, 0]]]
    found = backend.to_host(backend.ball_radii(squared(backend, sets, np.float32), 8))
    assert_close(found[:, 0], [7 / 8, 1, 1 / 2], rtol=1e-4)


@pytest.mark.parametrize(
    ("n", "order", "count"), [(2, 1, 1), (13, 5, 200), (13, 10, 77), (31, 10, 1100), (40, 20, 50)]
)
def test_simplex_volumes(backend, n, order, count):
    sets, vertices = clouds(2, n, 25), draws(n, order + 1, count)
    found = backend.simplex_volumes(squared(backend, sets, np.float32), vertices)
    expected = [
        [np.mean([naive.volume(X[v]) for v in vertices[: s + 1].T]) for s in range(1, order + 1)]
        for X in sets
    ]
    assert_close(backend.to_host(found), expected, rtol=2e-5)


def test_flat_and_coincident_simplices_have_no_volume(backend):
    flat = clouds(1, 13, 3)[0]
    sets = [flat, flat[np.arange(13) % 4], np.arange(13.0)[:, None] / 16, np.zeros((13, 1))]
    found = backend.simplex_volumes(squared(backend, sets, np.float32), draws(13, 11, 300))
    found = backend.to_host(found)
    assert found[0, 2] > 0.05
    assert_close(found[:, 3:], np.zeros((4, 7)), atol=2e-4)


@pytest.mark.parametrize(("n", "n_sizes"), [(6, 1), (6, 2), (20, 7), (45, 3), (75, 2)])
def test_large_simplex_volumes(backend, n, n_sizes):
    sets, sizes = clouds(2, n, 80), range(n - n_sizes + 1, n + 1)
    omitted = np.sort([draws(size, 3, 270) for size in sizes], axis=1)
    found = backend.large_simplex_volumes(squared(backend, sets, np.float64), omitted)
    expected = [
        [
            np.mean([naive.volume(np.delete(X[:size], triple, axis=0)) for triple in table.T])
            for size, table in zip(sizes, omitted, strict=True)
        ]
        for X in sets
    ]
    assert_close(backend.to_host(found), np.log(expected), atol=1e-9)
