"""Blocked search and selection."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ssvgpu.backends import NumpyBackend
from ssvgpu.backends.selection import smallest
from tests.naive import assert_close


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("n", "k"), [(1, 1), (30, 30), (700, 13), (5000, 50), (40_000, 3), (4000, 1024), (4000, 1025)]
)
def test_nearest(backend, dtype, n, k):
    rng = np.random.default_rng(0)
    block, queries = rng.normal(size=(n, 5)).astype(dtype), rng.normal(size=(3, 5)).astype(dtype)
    block = block[np.argsort(-cdist(queries[:1], block)[0])]  # every row beats the ones before it
    backend.batch_bytes = 3 * 2500 * block.itemsize
    found = backend.nearest(backend.xp.asarray(block), backend.xp.asarray(queries), k)
    squared, rows = map(backend.to_host, found)

    exact, atol = cdist(queries, block, "sqeuclidean"), 100 * np.finfo(dtype).eps
    assert_close(np.sort(squared), np.sort(exact)[:, :k], atol=atol)
    assert_close(squared, np.take_along_axis(exact, rows, axis=1), atol=atol)
    assert all(len(set(line)) == k for line in rows.tolist())


@pytest.mark.parametrize("n", [50, 4000, 5000, 6100])
@pytest.mark.parametrize("order", ["random", "sorted", "interleaved"])
def test_nearest_within(n, order):
    block = np.random.default_rng(0).normal(size=(n, 3))
    if order == "sorted":
        block = block[np.argsort(block[:, 0])]
    elif order == "interleaved":  # the first tile is far from itself, and near all the others
        block[1000:] *= 1e-3
    squared, rows = NumpyBackend().nearest_within(block, 20)
    exact = cdist(block, block, "sqeuclidean")
    assert_close(np.sort(squared), np.sort(np.partition(exact, 19)[:, :20]), atol=1e-12)
    assert_close(squared, np.take_along_axis(exact, rows, axis=1), atol=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_smallest_with_ties_and_remainders(seed):
    rng = np.random.default_rng(seed)
    n, k = rng.integers(1, 3000), rng.integers(1, 40)
    scores = rng.integers(200, size=(4, n)).astype(float)
    values, columns = smallest(np, scores, k)
    assert_close(np.sort(values), np.sort(scores)[:, :k])
    assert_close(np.take_along_axis(scores, columns, axis=1), values)
    assert all(len(set(line)) == min(k, n) for line in columns.tolist())
