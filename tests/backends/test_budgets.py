"""Limits on the launches and waits of a call, which on a fast card take longer than its work.

Each case is a large one scaled down, with the sizes of blocks and tiles scaled to match. Products
and sorts count as launches.
"""

from collections import Counter
from importlib import import_module

import numpy as np
import pytest

import ssvgpu
from ssvgpu import datasets
from ssvgpu.backends import home_of
from ssvgpu.estimators.simplices import Simplices
from tests.emulation import arrays


def counted(call):
    before = Counter(vars(arrays.state))
    call()
    return Counter(vars(arrays.state)) - before


def scale_down(monkeypatch, backend, batch_bytes):
    monkeypatch.setattr(type(backend), "_size_batches", lambda self: None)
    monkeypatch.setattr(type(backend), "batch_bytes", batch_bytes, raising=False)


def embeddings(backend, n):
    return backend.adopt(datasets.random_network(n, 16, ambient=64).X.astype(np.float32))


@pytest.fixture
def million(emulated, monkeypatch):
    """Like 1M x 768: six blocks, in each of which 86 queries take two tiles, as 1,024 do there."""
    scale_down(monkeypatch, emulated, 2000 * 64 * 4)
    for module in ("answers", "search"):
        monkeypatch.setattr(f"ssvgpu.neighbors.{module}.MANY_ROWS", 5000)
    return embeddings(emulated, 11_450)


def test_a_search_of_a_million_rows(million):
    spent = counted(lambda: ssvgpu.find_neighbors(million, 20, n_queries=86))
    assert 40 < spent["launches"] <= 150
    assert 0 < spent["waits"] <= 5


def test_the_default_on_a_million_rows(million, monkeypatch):
    measure = import_module("ssvgpu.estimators.multiscale.measure")
    monkeypatch.setattr(measure, "_SUBSAMPLE", 300)
    monkeypatch.setattr(measure.whitened, "_ROWS", 100)
    monkeypatch.setattr(measure.local, "_N_SIMPLICES", 32)
    backend, sizes = type(home_of(million)), []
    spectra = backend.local_spectra

    def watched(self, rows, index, scales):
        sizes.append(index.shape[1])
        return spectra(self, rows, index, scales)

    monkeypatch.setattr(backend, "local_spectra", watched)
    # Only the passes over the rows were scaled down. All other work fits one piece at full size.
    monkeypatch.setattr(backend, "in_pieces", lambda self, task, n, size: task(slice(0, n)))
    spent = counted(lambda: ssvgpu.estimate(million, n_queries=86))
    assert 200 < spent["launches"] <= 500
    assert 0 < spent["waits"] <= 20
    assert sorted(sizes) == [8, 16, 32, 64, 128]


def test_mle_on_all_of_20_000_rows(emulated, monkeypatch):
    X = embeddings(emulated, 600)
    scale_down(monkeypatch, emulated, 2**29 * 600 // 20_000)
    tiles = import_module("ssvgpu.backends.cuda.backend")
    monkeypatch.setattr(tiles, "_tile_shape", lambda *sizes: (200, 600))  # three, as at full size
    spent = counted(lambda: ssvgpu.estimate(X, "mle", n_queries="all"))
    assert 40 < spent["launches"] <= 80
    assert 0 < spent["waits"] <= 6


def test_the_tiles_at_full_size(emulated):
    shape = import_module("ssvgpu.backends.cuda.backend")._tile_shape
    assert shape(20_000, 20_000, 2**27) == (6710, 20_002)
    assert shape(1024, 166_667, 2**27) == (1024, 131_072)


def test_faiss_adds_no_waits_for_its_blocks_and_keeps_its_resources(emulated, monkeypatch):
    faiss = pytest.importorskip("faiss")
    if not hasattr(faiss, "bfKnn"):
        pytest.skip("faiss-gpu is not installed")
    X, spent = embeddings(emulated, 4000), []
    ssvgpu.free_gpu_memory()
    for n_blocks in (2, 12):
        scale_down(monkeypatch, emulated, X.nbytes // n_blocks + 256)
        spent.append(counted(lambda: ssvgpu.find_neighbors(X, 20, n_queries=10, knn="faiss")))
    assert spent[1]["waits"] == spent[0]["waits"]
    assert 0 < spent[1]["launches"] - spent[0]["launches"] <= 2 * 10
    assert faiss.StandardGpuResources.call_count == 1
    ssvgpu.free_gpu_memory()
    ssvgpu.find_neighbors(X, 20, n_queries=10, knn="faiss")
    assert faiss.StandardGpuResources.call_count == 2


def test_requests_share_the_norms_of_a_block(emulated, monkeypatch):
    sizes, norms = [], type(emulated).squared_norms

    def watched(self, data):
        sizes.append(len(data))
        return norms(self, data)

    monkeypatch.setattr(type(emulated), "squared_norms", watched)
    points = ssvgpu.points.Points.check(embeddings(emulated, 500), emulated, "euclidean")
    search = ssvgpu.neighbors.Search(points, ssvgpu.neighbors.choose_engine("builtin", emulated))
    search.serve(
        [ssvgpu.neighbors.Request(points.distinct[:n], 9, points.distinct) for n in (3, 4)]
    )
    assert sorted(sizes) == [3, 4, 500]


def test_a_warp_of_simplices_seldom_reads_one_bank_twice(emulated):
    stride = import_module("ssvgpu.backends.cuda.backend").row_stride(31)
    vertices = Simplices(1024, seed=0).vertices(31, 11)
    warps = (vertices[7] * stride + vertices[3]).reshape(-1, 32)
    assert np.mean([np.bincount(np.unique(warp) % 32).max() for warp in warps]) <= 2
