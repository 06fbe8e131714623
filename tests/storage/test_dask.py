"""Dask arrays, on the default scheduler and on a cluster of worker processes."""

import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest

import ssvgpu
from ssvgpu import datasets, estimate
from ssvgpu.backends import NumpyBackend
from ssvgpu.storage import Store, open_store
from tests.naive import assert_close
from tests.storage.cases import REPEATED, SIZES, assert_same

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

UNEVEN = da.from_array(REPEATED, chunks=(SIZES, (5, 19)))


@pytest.fixture(scope="module")
def cluster():
    options = {"threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, processes=True, silence_logs=50, **options) as own:
        yield own


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as own:
        yield own


@pytest.mark.parametrize("chunks", [-1, (SIZES, (5, 19)), (7, -1)])
def test_any_chunking_without_a_cluster(chunks):
    assert_same(estimate(da.from_array(REPEATED, chunks=chunks)), estimate(REPEATED))


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("method", ["multiscale", "ssv1", "mle", "ess", "cd"])
def test_on_a_cluster(client, method, metric):
    found = estimate(UNEVEN, method, metric=metric)
    assert found.n_duplicates == 900
    assert_same(found, estimate(REPEATED, method, metric=metric))


def test_other_calls_and_engines_on_a_cluster(client):
    labels = np.arange(len(REPEATED)) % 2
    assert ssvgpu.estimate_groups(UNEVEN, labels) == ssvgpu.estimate_groups(REPEATED, labels)
    assert_close(ssvgpu.local_dimension(UNEVEN, "tle"), ssvgpu.local_dimension(REPEATED, "tle"))
    pytest.importorskip("faiss")
    assert_same(estimate(UNEVEN, "mle", knn="faiss"), estimate(REPEATED, "mle"))


def test_a_killed_worker_changes_nothing(client, tmp_path, monkeypatch):
    """The worker that first reads a chunk for the search dies on the spot."""
    armed, fired = tmp_path / "armed", tmp_path / "fired"

    def read(chunk):
        try:
            armed.rename(fired)
        except FileNotFoundError:
            return chunk
        return os.kill(os.getpid(), signal.SIGKILL)

    propose = ssvgpu.neighbors.search.propose

    def arm_and_propose(*arguments):
        if not fired.exists():
            armed.touch()
        return propose(*arguments)

    expected, workers = estimate(REPEATED), set(client.nthreads())
    monkeypatch.setattr(ssvgpu.neighbors.search, "propose", arm_and_propose)
    assert_same(estimate(UNEVEN.map_blocks(read, meta=REPEATED[:0])), expected)
    assert fired.exists()
    assert workers - set(client.nthreads())


def test_the_points_stay_on_the_workers(client, monkeypatch):
    gather, counts = Store._gather, []
    monkeypatch.setattr(Store, "_gather", lambda s, i: counts.append(len(i)) or gather(s, i))
    X = datasets.ball(100_000, 6).X
    assert estimate(da.from_array(X, chunks=30_000).repeat(2, axis=0), "mle").n_points == len(X)
    assert sum(counts) < len(X) / 50


def test_chunks_of_columns_are_not_joined_into_one(monkeypatch):
    monkeypatch.setattr(NumpyBackend, "batch_bytes", 2**15)
    X = da.from_array(REPEATED, chunks=(-1, 2))
    assert len(open_store(X, NumpyBackend())._chunks) > 5
    assert_same(estimate(X, "mle"), estimate(REPEATED, "mle"))


def test_a_list_with_dask_shards():
    assert_same(estimate([REPEATED[:99], UNEVEN[99:]], "mle"), estimate(REPEATED, "mle"))


def test_chunks_of_unknown_length():
    kept = REPEATED[:, 0] > np.median(REPEATED[:, 0])
    X = UNEVEN[da.from_array(kept, chunks=(SIZES,))]
    assert_same(estimate(X), estimate(REPEATED[kept]))
    assert np.isnan(X.shape[0])


def test_work_goes_to_each_workers_gpu_and_the_scheduler_needs_none(emulated):
    import dask

    graphs = []

    def scheduler(graph, keys, **options):  # as between processes, which cannot emulate a GPU
        graphs.append(pytest.importorskip("cloudpickle").dumps(dict(graph.__dask_graph__())))
        return dask.get(pickle.loads(graphs[-1]), keys)

    X, options = REPEATED[:500, :8], {"method": "ess", "n_queries": 16, "metric": "cosine"}
    with dask.config.set(scheduler=scheduler):
        found = estimate(da.from_array(X, chunks=200), backend="cuda", **options)
    assert found.backend == "cuda"
    assert_same(found, estimate(X, **options))

    without_a_gpu = (
        "import pickle, sys; sys.modules['cupy'] = sys.modules['tests'] = None; "
        "print(len([pickle.loads(graph) for graph in pickle.load(sys.stdin.buffer)]))"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-c", without_a_gpu], input=pickle.dumps(graphs)
    )
    assert int(loaded) == len(graphs) > 1


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (UNEVEN[:, 0], ValueError, "2-D"),
        (UNEVEN[:0], ValueError, "too few"),
        (UNEVEN.astype(str), TypeError, "dtype"),
        (da.ma.masked_equal(UNEVEN, REPEATED[77, 3]), ValueError, "NaN"),
    ],
)
def test_refusals(X, error, message):
    with pytest.raises(error, match=message):
        estimate(X)
