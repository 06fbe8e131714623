import math

import numpy as np
import pytest

from ssvgpu import datasets
from ssvgpu.backends import NumpyBackend
from ssvgpu.estimators.simplices import Simplices, log_expected_volume, log_largest_volume
from ssvgpu.neighbors import Search, choose_engine
from ssvgpu.points import Points
from tests import naive
from tests.naive import assert_close


def ratio(s, m, d):
    return np.exp(log_expected_volume(m, s) - log_expected_volume(d, s))


def test_expected_volumes_match_tables_3_3_to_3_5():
    n = np.array([1, 2, 3, 7, 20, 30])
    ball = np.array([math.pi ** (i / 2) / math.gamma(i / 2 + 1) * math.factorial(i) for i in n])
    nu = [0.333, 0.0739, 0.0126, 2.46e-6, 2.23e-21, 1.97e-34]
    assert_close(np.exp(log_expected_volume(n, n)) / ball, nu, rtol=3e-3)
    m = np.array([3, 10, 30])
    assert_close(ratio(m - 1, m, m - 1), [1.58, 2.57, 4.27], rtol=3e-3)
    assert_close(ratio(m - 2, m, m - 2), [1.54, 4.22, 11.6], rtol=3e-3)
    assert_close(ratio([1, 3, 10], [2, 8, 17], [1, 7, 16]), [1.358, 1.094, 1.206], rtol=5e-4)


def test_expected_volume_matches_simulation():
    simplices = datasets.ball(4 * 5000, 6).X.reshape(-1, 4, 6)
    mean = np.mean([naive.volume(vertices) for vertices in simplices])
    assert_close(np.exp(log_expected_volume(6, 3)), mean, rtol=0.02)


@pytest.mark.parametrize("order", [1, 2, 9])
def test_largest_volume_is_the_regular_simplex(order):
    corners = np.eye(order + 1)
    expected = naive.volume(corners / naive.ball_radius(corners))
    assert_close(np.exp(log_largest_volume(order)), expected, rtol=1e-5)


def test_vertices_are_distinct_balanced_and_varied():
    table = Simplices(13 * 77, seed=0).vertices(13, 11)
    assert all(len(set(simplex)) == 11 for simplex in table.T.tolist())
    assert all(np.bincount(row).tolist() == [77] * 13 for row in table)
    assert len({frozenset(pair) for pair in table[:2].T.tolist()}) == 78


@pytest.mark.parametrize("dimension", [20, 21, 22, 23, 60])
def test_the_minor_shortcut_on_flat_data_matches_direct_volumes(backend, dimension):
    X, simplices = datasets.ellipsoid(60, dimension).X, Simplices(100, seed=0)
    queries = backend.xp.arange(3)
    search = Search(Points.check(X, backend, "euclidean"), choose_engine("builtin", backend))
    found = search.neighborhoods(queries, 23)
    volumes = np.exp(backend.to_host(simplices.log_large_volumes(found, 20, core=12)))
    expected = [
        np.mean([naive.volume(np.delete(local, out, 0)) for out in simplices.vertices(24, 3).T])
        / naive.ball_radius(local) ** 20
        for local in X[backend.to_host(found.index)]
    ]
    assert_close(volumes[:, 0], expected, rtol=2e-3)


def test_batches_do_not_change_volumes():
    backend = NumpyBackend()
    points = Points.check(datasets.cube(200, 8).X, backend, "euclidean")
    found = Search(points, choose_engine("auto", backend)).neighborhoods(np.arange(50), 12)
    whole = Simplices(100, seed=0).volumes(found, 5)
    backend.batch_bytes = 7 * 8 * 13**2
    assert_close(Simplices(100, seed=0).volumes(found, 5), whole, rtol=1e-5)
