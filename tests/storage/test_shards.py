"""Shards, and host data that stream to a GPU, give the answer of one array in memory."""

import tracemalloc
from collections import Counter

import ml_dtypes
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import ssvgpu
from ssvgpu import Shards, datasets, estimate
from ssvgpu.backends import NumpyBackend
from ssvgpu.estimators import METHODS
from tests.clouds import AWKWARD
from tests.emulation import arrays
from tests.naive import assert_close
from tests.storage.cases import REPEATED, assert_same, cut

pd = pytest.importorskip("pandas")


class Lazy:
    """A shard that is read a slice at a time, and counts how often each row is."""

    def __init__(self, X):
        self._X, self.shape, self.dtype, self.reads = X, X.shape, X.dtype, np.zeros(len(X), int)

    def __getitem__(self, rows):
        self.reads[rows] += 1
        return self._X[rows].copy()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method(method, metric, monkeypatch):
    expected = estimate(REPEATED, method, metric=metric)
    monkeypatch.setattr("ssvgpu.storage.shards.rows_per_block", lambda data, backend: 800)
    found = estimate(cut(REPEATED), method, metric=metric)
    assert found.n_duplicates == 900
    assert_same(found, expected)


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_data_in_small_blocks(name, monkeypatch):
    X = AWKWARD[name](datasets.ball(700, 4, ambient=8).X)
    expected = estimate(X)
    monkeypatch.setattr(NumpyBackend, "batch_bytes", 2**15)
    assert_same(estimate(np.array_split(X, 3)), expected)


def test_the_other_calls(tmp_path):
    np.save(tmp_path / "X.npy", REPEATED)
    labels = np.arange(len(REPEATED)) % 2
    for X in (cut(REPEATED), np.load(tmp_path / "X.npy", mmap_mode="r")):
        assert_close(ssvgpu.local_dimension(X), ssvgpu.local_dimension(REPEATED), rtol=1e-4)
        assert np.array_equal(ssvgpu.stratify(X).labels, ssvgpu.stratify(REPEATED).labels)
        assert ssvgpu.estimate_groups(X, labels) == ssvgpu.estimate_groups(REPEATED, labels)
        found = ssvgpu.find_neighbors(X, 50)
        assert np.array_equal(found.index, ssvgpu.find_neighbors(REPEATED, 50).index)
        assert estimate(found, "ess").dimension == estimate(REPEATED, "ess").dimension


def test_a_distance_matrix_in_shards():
    apart = cdist(REPEATED[:200], REPEATED[:200])
    options = {"method": "mle", "metric": "precomputed"}
    assert estimate([apart[:50], apart[50:]], **options) == estimate(apart, **options)
    with pytest.raises(ValueError, match="looks like distances"):
        estimate([apart[:50], apart[50:]])


def test_shards_of_different_kinds():
    X = REPEATED.astype(ml_dtypes.bfloat16).astype(np.float32)
    a, b, c, d = np.array_split(X, 4)
    parts = (a.astype(ml_dtypes.bfloat16), pd.DataFrame(b), np.asfortranarray(c, ">f4"), Lazy(d))
    assert_same(estimate(parts), estimate(X))


@pytest.mark.parametrize(("metric", "most"), [("euclidean", 5), ("cosine", 7)])
@pytest.mark.parametrize("n", [30_000, 120_000])
def test_the_passes_do_not_grow_with_the_rows(metric, most, n):
    X = datasets.ball(n // 2, 12, ambient=16).X.astype(np.float32)
    shards = [Lazy(part) for part in np.array_split(np.vstack([X, X]), 7)]
    assert estimate(Shards(shards), metric=metric).n_duplicates == n // 2
    assert max(shard.reads.max() for shard in shards) <= most


@pytest.mark.parametrize("n", [3000, 12_000])
def test_all_neighbourhoods_of_rows_that_fit_are_fetched_at_once(n, monkeypatch):
    monkeypatch.setattr(NumpyBackend, "batch_bytes", 2**22)
    shard = Lazy(datasets.ball(n, 3, ambient=32).X.astype(np.float32))
    found = ssvgpu.find_neighbors([shard], 50)
    shard.reads[:] = 0
    assert (int(estimate(found, "mom", n_neighbors=50)), shard.reads.max()) == (3, 0)
    assert (int(estimate(found, "ess", n_queries="all")), shard.reads.max()) == (3, 1)


def test_shards_take_whatever_a_list_does():
    torch, parts = pytest.importorskip("torch"), np.array_split(REPEATED, 3)
    for convert in (torch.tensor, pd.DataFrame):
        assert_same(estimate(Shards(map(convert, parts)), "mle"), estimate(REPEATED, "mle"))


def test_shards_on_two_gpus_are_refused(emulated):
    with emulated.xp.cuda.Device(1):
        other = emulated.adopt(REPEATED)
    with pytest.raises(ValueError, match="several GPUs"):
        estimate([emulated.adopt(REPEATED), other])


def test_memory_is_far_below_the_data(monkeypatch):
    monkeypatch.setattr(NumpyBackend, "batch_bytes", 2**22)
    X = datasets.ball(100_000, 8).X.astype(np.float32) @ np.eye(8, 1024, dtype=np.float32)
    shards = Shards(map(Lazy, np.array_split(X, 5)))
    estimate(shards.select(np.arange(500)), "ssv2")
    tracemalloc.start()
    assert estimate(shards, "ssv2", n_queries=200, tolerance=0.2).dimension == 8
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 8


def test_shards_on_a_device(cuda):
    X = REPEATED[:600, :8]
    parts = [cuda.adopt(part) for part in np.array_split(X, 3)]
    found = estimate(parts, "ess", n_queries=20)
    assert found.backend == "cuda"
    assert_same(found, estimate(X, "ess", n_queries=20))


def test_host_data_stream_through_a_small_gpu(emulated, monkeypatch):
    X = np.tile(datasets.ball(2500, 5, ambient=1024).X, (2, 1))
    monkeypatch.setattr(arrays.state, "limit", arrays.state.used_bytes + X.nbytes // 3)
    options = {"method": "tle", "n_queries": 12}
    assert_same(estimate(X, backend="cuda", **options), estimate(X, backend="numpy", **options))


def test_more_blocks_take_no_more_waits_for_the_device(emulated, monkeypatch):
    X, counts = emulated.adopt(datasets.ball(4000, 9, ambient=64).X.astype(np.float32)), []
    for size in (2**20, 2**17):
        monkeypatch.setattr(type(emulated), "_size_batches", lambda self: None)
        monkeypatch.setattr(type(emulated), "batch_bytes", size, raising=False)
        before = Counter(vars(arrays.state))
        estimate(X, "mle", n_queries=10)
        counts.append(Counter(vars(arrays.state)) - before)
    assert counts[1]["launches"] > counts[0]["launches"] + 20
    assert counts[1]["waits"] == counts[0]["waits"]


def test_bad_rows_are_counted_over_all_shards():
    X = REPEATED.copy()
    X[[705, 3000], 3] = np.nan
    with pytest.raises(
        ValueError, match=r"NaN or infinity in 2 row.*row 705 \(row 4 of shard 3\)\."
    ):
        estimate(cut(X))


@pytest.mark.parametrize(
    ("parts", "error", "message"),
    [
        (
            [np.ones((20, 3)), np.ones((20, 4))],
            ValueError,
            r"shard 1 has shape \(20, 4\).*\(20, 3\)",
        ),
        ([np.ones((0, 3))] * 2, ValueError, "too few distinct rows: 0"),
        ([np.ones((20, 3)), np.ones((20, 3), complex)], ValueError, "Complex"),
        (list(np.ones((50, 28, 28))), ValueError, r"images.*ssvgpu\.Shards\(X\)"),
        (list(np.ones((50, 30, 40))), ValueError, "images"),
        (list(np.ones((200, 20, 300))), ValueError, "images"),
        (
            [pd.DataFrame(REPEATED), pd.DataFrame(REPEATED).iloc[:, ::-1]],
            ValueError,
            "name or order",
        ),
        ([sparse.csr_array(REPEATED)] * 2, TypeError, "sparse"),
    ],
)
def test_refusals(parts, error, message):
    with pytest.raises(error, match=message):
        estimate(parts)
