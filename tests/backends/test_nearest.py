"""Blocked search and selection."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ssvgpu.backends import Block, Candidates, NumpyBackend
from ssvgpu.backends.selection import smallest
from tests.naive import assert_close


def nearest(backend, block, queries, k):
    """Search a block in two halves."""
    block, queries, half = backend.xp.asarray(block), backend.xp.asarray(queries), len(block) // 2
    best = Candidates.none_yet(backend.xp, queries, k)
    for part in (slice(0, half), slice(half, None))[half == 0 :]:
        backend.nearest(Block(backend, block[part]), part.start, Block(backend, queries), best)
    return map(backend.to_host, best)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("n", "k"), [(1, 1), (30, 30), (700, 13), (5000, 50), (40_000, 3), (4000, 1024), (4000, 1025)]
)
def test_nearest(backend, dtype, n, k):
    rng = np.random.default_rng(0)
    block, queries = rng.normal(size=(n, 5)).astype(dtype), rng.normal(size=(3, 5)).astype(dtype)
    block = block[np.argsort(-cdist(queries[:1], block)[0])]  # every row beats the ones before it
    backend.batch_bytes = 3 * 2500 * block.itemsize
    squared, rows = nearest(backend, block, queries, k)

    exact, atol = cdist(queries, block, "sqeuclidean"), 100 * np.finfo(dtype).eps
    assert_close(np.sort(squared), np.sort(exact)[:, :k], atol=atol)
    assert_close(squared, np.take_along_axis(exact, rows, axis=1), atol=atol)
    assert all(len(set(line)) == k for line in rows.tolist())


@pytest.mark.parametrize("k", [9, 1030])
def test_float16_is_summed_in_float32(cuda, k):
    block = np.random.default_rng(0).normal(size=(2203, 70)).astype(np.float16)
    squared, rows = nearest(cuda, block, block[:5], k)
    exact = cdist(block[:5], block, "sqeuclidean")
    assert_close(np.sort(squared), np.sort(exact)[:, :k], atol=2e-4)
    assert_close(squared, np.take_along_axis(exact, rows, axis=1), atol=2e-4)


@pytest.mark.parametrize("many", [10**9, 1], ids=["tiles", "tree"])
@pytest.mark.parametrize("levels", [2, 12, 1000])
def test_many_queries_with_ties(monkeypatch, many, levels):
    monkeypatch.setattr("ssvgpu.backends.numpy.tree._MIN_ROWS", many)
    monkeypatch.setattr("ssvgpu.backends.numpy.tree._PRICE", 0)
    block = np.random.default_rng(0).integers(levels, size=(4000, 3)).astype(np.float32)
    squared, rows = nearest(NumpyBackend(), block, block, 20)
    exact = cdist(block, block, "sqeuclidean")
    assert_close(np.sort(squared), np.sort(exact)[:, :20])
    assert_close(squared, np.take_along_axis(exact, rows, axis=1))
    assert all(len(set(line)) == 20 for line in rows.tolist())


@pytest.mark.parametrize("n", [50, 2048, 3100])
@pytest.mark.parametrize("order", ["random", "sorted", "interleaved"])
def test_nearest_within(n, order):
    block = np.random.default_rng(0).normal(size=(n, 3))
    if order == "sorted":
        block = block[np.argsort(block[:, 0])]
    elif order == "interleaved":  # the first tile is far from itself, and near all the others
        block[1000:] *= 1e-3
    exact, block = cdist(block, block, "sqeuclidean"), np.pad(block, ((0, 0), (0, 100)))
    squared, rows = best = Candidates.none_yet(np, block, 20)
    NumpyBackend().nearest_within(Block(NumpyBackend(), block), best)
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


@pytest.mark.parametrize(("k", "n"), [(1, 1), (40, 7), (300, 2048), (1030, 50)])
def test_merge(backend, k, n):
    scores = np.random.default_rng(0).permuted(np.tile(np.arange(k + n), (3, 1)), axis=1)
    xp, positions = backend.xp, np.tile(np.arange(k + n), (3, 1))
    best = Candidates(
        xp.asarray(scores[:, :k], np.float32, "C"), xp.asarray(positions[:, :k].copy())
    )
    more = Candidates(xp.asarray(scores[:, k:], np.float32), xp.asarray(positions[:, :n]))
    backend.merge(best, more, k)
    squared, rows = map(backend.to_host, best)
    assert np.array_equal(np.sort(squared), positions[:, :k])
    assert np.array_equal(np.take_along_axis(scores, rows, axis=1), squared)


@pytest.mark.parametrize("width", [21, 70, 1030])
@pytest.mark.parametrize("levels", [3, 10**9], ids=["ties", "no ties"])
def test_ranking_is_the_same_everywhere(backend, width, levels):
    rng, queries, k = np.random.default_rng(0), np.array([4, 2**31 + 7, 0]), 15
    candidates = np.array([rng.choice(np.arange(5, 5000), width, False) for _ in queries])
    candidates[:2, :3] = queries[:2, None]
    exact = rng.integers(1, levels + 1, candidates.shape) * 0.1
    rounded = exact * (1 + 1e-15 * rng.standard_normal(exact.shape))
    index, distances = backend.rank(*map(backend.xp.asarray, (queries, candidates, rounded)), k)

    others = np.where(candidates == queries[:, None], np.inf, exact)
    nearest_first = np.pad(np.sort(others)[:, :k], ((0, 0), (1, 0)))
    assert_close(backend.to_host(distances), nearest_first, rtol=1e-14)
    expected = NumpyBackend().rank(queries, candidates[:, ::-1].copy(), exact[:, ::-1].copy(), k)
    assert np.array_equal(backend.to_host(index), expected[0])
