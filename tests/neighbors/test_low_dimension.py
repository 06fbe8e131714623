"""Large data of low dimension, whose neighbours are too close for one search in low precision."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import ssvgpu
from ssvgpu import datasets
from ssvgpu.backends import NumpyBackend
from ssvgpu.neighbors.engines import BuiltinEngine
from tests import naive
from tests.naive import assert_close
from tests.neighbors.test_search import assert_exact


def segment(n, width):
    return datasets.ball(n, 1, ambient=width).X.astype(np.float32)


def curve(n, width):
    return datasets.fourier_features(n, 1, ambient=width).X.astype(np.float32)


def disc(n, width):
    return datasets.ball(n, 2, ambient=width).X.astype(np.float32)


def sorted_segment(n, width):
    return (X := segment(n, width))[np.argsort(X[:, 0])] + 5


def segments_and_outlier(n, width):
    X = segment(n, width) + 30 * np.eye(3, width, dtype=np.float32)[np.arange(n) % 3]
    X[0] = 1e9
    return X


def distinct(X):
    return X[np.sort(np.unique(X, axis=0, return_index=True)[1])]


@pytest.fixture
def small_is_large(monkeypatch):
    for name in ("answers.MANY_ROWS", "search.MANY_ROWS", "answers.ROWS_FOR_CELLS"):
        monkeypatch.setattr(f"ssvgpu.neighbors.{name}", 1000)
    monkeypatch.setattr("ssvgpu.neighbors.answers._MAX_WIDTH", 0)
    monkeypatch.setattr("ssvgpu.neighbors.forecast._MARGIN", 100)
    monkeypatch.setattr("ssvgpu.neighbors.forecast._SAMPLE", 30)
    monkeypatch.setattr("ssvgpu.neighbors.cells._N_CELLS", 8)


@pytest.mark.usefixtures("small_is_large")
@pytest.mark.parametrize("shape", [curve, sorted_segment, segments_and_outlier])
def test_cells_are_exact(backend, shape):
    X = distinct(shape(6000, 64))
    backend.batch_bytes = X.nbytes // 2
    assert_exact(BuiltinEngine(backend), X, range(0, len(X), 300), 5)


@pytest.mark.usefixtures("small_is_large")
def test_cells_take_every_row_from_shards_with_repeats():
    X = distinct(curve(5000, 64))
    found = ssvgpu.find_neighbors([X[:3000], X[1000:]], 5)
    exact = naive.distances(X, range(0, len(X), 50))
    assert_close(found.distances[::50], np.sort(exact)[:, :6], rtol=1e-10)


@pytest.mark.parametrize("shape", [segment, curve, disc])
def test_no_pair_is_multiplied_twice_or_in_float64(monkeypatch, shape):
    X, n_pairs, nearest = shape(100_000, 256), [], NumpyBackend.nearest

    def watched(self, block, first, queries, best):
        assert block.data.dtype == np.float32
        n_pairs.append(len(block) * len(queries))
        nearest(self, block, first, queries, best)

    monkeypatch.setattr(NumpyBackend, "nearest", watched)
    found = ssvgpu.find_neighbors(X, 8, n_queries=512, backend="numpy")
    assert sum(n_pairs) < 1.05 * 512 * len(X)
    exact = cdist(X[found.index[:4, 0]], X[found.points.distinct])
    assert_close(found.distances[:4], np.sort(exact)[:, :9], rtol=1e-10)
