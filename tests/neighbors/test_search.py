"""One suite for every engine: the neighbours are exact, whatever the data."""

import itertools
import re
import sys

import numpy as np
import pytest

import ssvgpu
from ssvgpu import UnavailableError, datasets, estimate
from ssvgpu.backends import Block, NumpyBackend
from ssvgpu.neighbors import Request, Search, choose_engine
from ssvgpu.neighbors.engines import BuiltinEngine
from ssvgpu.points import Points
from tests import emulation, naive
from tests.clouds import AWKWARD
from tests.emulation import fake_cupy
from tests.naive import assert_close

BALL = datasets.ball(600, 4, ambient=9).X
HARD = [
    name for name in AWKWARD if re.search("outlier|clusters|tiny|32 huge|32 offset|^offset", name)
]


def search(engine, X, queries, k, metric="euclidean"):
    backend = engine.backend
    found = Search(Points.check(X, backend, metric), engine).neighborhoods(
        backend.xp.asarray(np.array(queries)), k
    )
    return backend.to_host(found.index), backend.to_host(found.distances)


def assert_exact(engine, X, queries, k):
    index, _ = search(engine, X, queries, k)
    exact = naive.distances(X, queries)
    assert index[:, 0].tolist() == list(queries)
    assert all(len(set(line)) == k + 1 for line in index.tolist())
    assert_close(np.take_along_axis(exact, index, axis=1), np.sort(exact)[:, : k + 1], rtol=1e-10)
    return index


@pytest.mark.parametrize("k", [1, 12, 100, 599])
def test_any_k(engine, k):
    assert_exact(engine, BALL.astype(np.float32), range(0, 600, 25), k)


@pytest.mark.parametrize("name", HARD)
def test_data_that_defeat_the_fast_formula(engine, name):
    X = AWKWARD[name](BALL)
    assert_exact(engine, X, [*range(0, 600, 25), len(X) - 1], 12)


@pytest.mark.parametrize("name", ["float32", "float16", "uint8", *HARD])
def test_tensor_cores_are_exact(cuda, name):
    X = AWKWARD[name](datasets.ball(400, 3, ambient=64).X)
    assert choose_engine("auto", cuda, 64).dtype(64) == np.float16
    assert_exact(BuiltinEngine(cuda), X, [*range(0, 400, 50), len(X) - 1], 12)


def test_neighbours_closer_than_float16_can_tell(cuda):
    X = datasets.ball(20_000, 1, ambient=64).X.astype(np.float32)
    X[::2] *= 1e-2
    assert_exact(BuiltinEngine(cuda), X[np.unique(X, axis=0, return_index=True)[1]], [9000, 9], 5)


def test_clusters_within_clusters(engine):
    rng = np.random.default_rng(0)
    X = sum(
        rng.normal(size=(n, 3)).repeat(720 // n, 0) * 1e-6**i for i, n in enumerate([3, 9, 720])
    )
    assert_exact(engine, X, range(0, 720, 24), 12)


def test_more_neighbours_than_an_engine_can_select(engine):
    assert_exact(engine, datasets.cube(3000, 2).X, [5, 6], 2100)


def test_many_small_blocks(engine):
    engine.backend.batch_bytes = 20 * 9 * 4
    assert_exact(engine, BALL, [0, 599], 12)


@pytest.mark.parametrize(
    "X",
    [np.array(list(itertools.product(range(3), repeat=6))), np.eye(90, dtype=np.uint8)],
    ids=["grid", "one-hot"],
)
def test_ties_fall_the_same_way_on_every_engine_and_at_every_scale(engine, X):
    queries = range(0, len(X), 31)
    index = assert_exact(engine, X, queries, 15)
    assert np.array_equal(index, search(BuiltinEngine(NumpyBackend()), X * 0.1, queries, 15)[0])


@pytest.mark.parametrize("name", ["float32", "float64 clusters"])
def test_requests_on_subsamples_share_a_pass(engine, name):
    X, backend = AWKWARD[name](BALL), engine.backend
    backend.batch_bytes = 100 * 9 * 4
    pools = [np.arange(600), np.arange(0, 600, 3), np.arange(500, 560), np.arange(8)]
    requests = [Request(backend.xp.arange(3), 7, backend.xp.asarray(pool)) for pool in pools]
    found = Search(Points.check(X, backend, "euclidean"), engine).serve(requests)
    exact = naive.distances(X, range(3)) + np.diag([np.inf] * 600)[:3]
    for pool, neighborhoods in zip(pools, found, strict=True):
        index = backend.to_host(neighborhoods.index)[:, 1:]
        assert np.isin(index, pool).all()
        assert_close(
            np.take_along_axis(exact, index, 1), np.sort(exact[:, pool])[:, :7], rtol=1e-10
        )


def test_cosine(engine):
    X = (BALL * np.random.default_rng(0).lognormal(0, 5, (600, 1))).astype(np.float32)
    units = X / np.linalg.norm(X.astype(float), axis=1, keepdims=True)
    index, distances = search(engine, X, range(30), 12, "cosine")
    exact = naive.distances(units, range(30))
    assert np.array_equal(index, np.argsort(exact)[:, :13])
    assert_close(distances, np.sort(exact)[:, :13], rtol=1e-10)


def test_an_engine_that_rounds_too_much_is_caught():
    class Coarse(BuiltinEngine):
        def nearest(self, block, first, queries, best):
            noise = np.random.default_rng(0).normal(0, 0.1, block.data.shape)
            noisy = Block(self.backend, (block.data + noise).astype(block.data.dtype))
            super().nearest(noisy, first, queries, best)

    assert_exact(Coarse(NumpyBackend()), BALL, range(100), 12)


def test_ordinary_data_take_one_pass_in_float32():
    calls = []

    class Watched(BuiltinEngine):
        def nearest(self, block, first, queries, best):
            calls.append(block)
            super().nearest(block, first, queries, best)

    X = datasets.gaussian(3000, 30, ambient=200).X.astype(np.float32)
    finder = Search(Points.check(X, NumpyBackend(), "euclidean"), Watched(NumpyBackend()))
    finder.neighborhoods(np.arange(500), 30)
    [block] = calls
    assert np.shares_memory(block.data, X)


def test_faiss_searches_a_device_array_in_place(monkeypatch):
    addresses = emulation.install(monkeypatch, backwards=False)
    if addresses is None:
        pytest.skip("faiss-gpu is not installed")
    X = fake_cupy.asarray(BALL.astype(np.float32))
    assert estimate(X, "ssv2", n_queries=20).knn == "faiss"
    assert addresses == [X.data.ptr]


@pytest.mark.parametrize(
    ("target", "value", "reason"),
    [
        ("faiss.get_num_gpus", lambda: 0, "cannot see the GPU.*pip uninstall"),
        ("tests.emulation.fake_cupy.Device.compute_capability", "61", "compute capability"),
        ("tests.emulation.fake_cupy.Device.mem_info", (2**28, 2**34), "free device memory"),
    ],
)
def test_faiss_is_kept_from_aborting(emulated, monkeypatch, target, value, reason):
    if not hasattr(pytest.importorskip("faiss"), "bfKnn"):
        pytest.skip("faiss-gpu is not installed")
    monkeypatch.setattr(target, value)
    ssvgpu.neighbors.engines.faiss.release()
    assert choose_engine("auto", emulated).name == "builtin"
    with pytest.raises(UnavailableError, match=reason):
        choose_engine("faiss", emulated)


def test_missing_engines(monkeypatch):
    monkeypatch.setitem(sys.modules, "faiss", None)
    with pytest.raises(UnavailableError, match="pip install faiss-cpu"):
        choose_engine("faiss", NumpyBackend())
    with pytest.raises(UnavailableError, match=r"only on a GPU.*pip install"):
        choose_engine("cuml", NumpyBackend())
