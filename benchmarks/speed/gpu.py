"""The GPU's table, with the data already on the device. Each answer is checked before it counts."""

import math
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import peer
import rivals
from clock import timed
from harness import Row, ball, cloud

import ssvgpu
from ssvgpu.backends import Array, Backend, Block, Candidates, cuda_backend
from ssvgpu.estimators.simplices import Simplices

N_COLUMNS, DIMENSION = 768, 16
ORDER, N_POINTS, N_SIMPLICES = 10, 31, 1000
# In one factorisation: the entries' sums, the updates, the scaling, the pivots and the volumes.
FLOPS_PER_SIMPLEX = 2 * 45 + 2 * 120 + 45 + 2 * 45 + 5 * ORDER


def default(backend: Backend, n: int, dtype: type, engines: list[str]) -> Iterator[Row]:
    pool = backend.xp.get_default_memory_pool()
    try:
        X = ball(backend.xp.empty((n, N_COLUMNS), dtype), DIMENSION, backend.xp)
    except MemoryError:
        print(f"Left out: {n:,} rows do not fit on this GPU.", file=sys.stderr)
        return
    for knn in engines:
        pool.free_all_blocks()
        before = pool.total_bytes()
        try:
            result, seconds = timed(partial(ssvgpu.estimate, X, knn=knn), backend.synchronize)
        except ssvgpu.UnavailableError as error:
            print(f"Left out: {error}", file=sys.stderr)
            continue
        assert result.dimension == DIMENSION, result
        work = f"default, {n:,} x {N_COLUMNS} {X.dtype}, {result.knn} search"
        yield {"work": work, "seconds": seconds, "bytes": pool.total_bytes() - before}


def beside_torchid(backend: Backend, n: int, n_columns: int, method: str) -> Iterator[Row]:
    host = cloud(n, n_columns, 20)
    X = backend.adopt(host)
    answer, seconds = timed(partial(rivals.estimate, method, X, "cuda"), backend.synchronize)
    assert math.isclose(answer, rivals.estimate(method, host), rel_tol=0.01)
    row = {"work": f"{method}, all of {n:,} x {n_columns}", "seconds": seconds}
    try:
        row |= torchid_anchor(backend, X, method)
    except Exception:
        yield row  # our own time stands
        raise
    yield row


def torchid_anchor(backend: Backend, X: Array, method: str) -> Row:
    """torchid's time on the same array, if it can run on the GPU here."""
    try:
        import torch

        call = peer.torchid()[method]
    except ImportError as error:
        print(f"Left out: torchid ({error}).", file=sys.stderr)
        return {}
    if not torch.cuda.is_available():
        print("Left out: torchid, since this PyTorch has no CUDA.", file=sys.stderr)
        return {}
    try:
        seconds = timed(partial(call, torch.from_dlpack(X)), backend.synchronize)[1]
    finally:
        torch.cuda.empty_cache()  # later rows need the memory
    return {"anchor": "torchid", "anchor_seconds": seconds}


def float32_peak(backend: Any) -> float:
    """The card's operations a second, from its number of lanes and its clock."""
    attributes, capability = backend.device.attributes, int(backend.device.compute_capability)
    lanes = 64 if capability in (60, 70, 75, 80) else 128
    return 2e3 * lanes * attributes["MultiProcessorCount"] * attributes["ClockRate"]


def volumes(backend: Backend, n_sets: int) -> Row:
    """The kernel on many sets, and Cholesky on the ready-made matrices of a fiftieth of them."""
    xp, few = backend.xp, max(n_sets // 50, 1)
    points = np.random.default_rng(0).normal(0, 0.1, (few, N_POINTS, 40))
    squared = ((points[:, :, None] - points[:, None]) ** 2).sum(axis=3).astype(np.float32)
    vertices = Simplices(N_SIMPLICES, seed=0).vertices(N_POINTS, ORDER + 1)
    among = squared[:, vertices.T[:, :, None], vertices.T[:, None]]
    grams = xp.asarray(
        (among[..., :1, 1:] + among[..., 1:, :1] - among[..., 1:, 1:]) / 2, order="C"
    )

    many = xp.tile(xp.asarray(squared), (n_sets // few, 1, 1))
    ours, seconds = timed(partial(backend.simplex_volumes, many, vertices), backend.synchronize)
    factors, theirs = timed(partial(xp.linalg.cholesky, grams), backend.synchronize)
    expected = np.diagonal(backend.to_host(factors), axis1=2, axis2=3).prod(axis=2).mean(axis=1)
    np.testing.assert_allclose(backend.to_host(ours)[:few, -1], expected, 1e-3, equal_nan=False)
    rate = len(many) * N_SIMPLICES / seconds
    return {
        "work": f"{ORDER}-simplex volumes, {rate / 1e9:.3g} billion a second",
        "seconds": seconds,
        "anchor": "cupy.linalg.cholesky",
        "anchor_seconds": theirs * len(many) / few,
        "share": rate * FLOPS_PER_SIMPLEX / float32_peak(backend),
    }


def search(backend: Backend, n: int, side: int) -> Row:
    """Products and selection, against the card's rate on a large square float16 product."""
    from ssvgpu.backends.cuda.products import products

    xp, n_queries = backend.xp, side // 8
    block = ball(xp.empty((n, N_COLUMNS), np.float16), DIMENSION, xp)
    queries, square = block[:n_queries], ball(xp.empty((side, side), np.float16), DIMENSION, xp)

    def find() -> Array:
        best = Candidates.none_yet(xp, queries, 80)
        backend.nearest(Block(backend, block), 0, Block(backend, queries), best)
        return best.positions

    found, seconds = timed(find, backend.synchronize)
    assert bool((found == xp.arange(n_queries)[:, None]).any(axis=1).all())
    peak = side**3 / timed(partial(products, square, square), backend.synchronize)[1]
    share = n * n_queries * N_COLUMNS / seconds / peak
    return {
        "work": f"search, {n_queries:,} in {n:,} x {N_COLUMNS}",
        "seconds": seconds,
        "share": share,
    }


def streamed(backend: Backend, n: int) -> Row:
    shards = np.array_split(ball(np.empty((n, N_COLUMNS), np.float32), DIMENSION), 4)
    result, seconds = timed(partial(ssvgpu.estimate, shards, backend="cuda"), backend.synchronize)
    assert result.dimension == DIMENSION, result
    return {"work": f"default, {n:,} x {N_COLUMNS} float32 from host shards", "seconds": seconds}


def parts(backend: Backend, small: bool) -> list[Callable[[], Iterable[Row]]]:
    """The table's parts. The slow ones come late, and so do libraries that can end the process."""
    n, more, n_sets, side = (400, 500, 2, 32) if small else (10**6, 10**7, 50_000, 8192)
    compared = partial(beside_torchid, backend, *((100, 32) if small else (20_000, N_COLUMNS)))
    return [
        partial(default, backend, n, np.float32, ["auto"]),
        lambda: [search(backend, n, side)],
        lambda: [volumes(backend, n_sets)],
        partial(compared, "mle"),
        partial(default, backend, more, np.float16, ["auto"]),
        lambda: [streamed(backend, n)],
        partial(compared, "ess"),
        partial(compared, "danco"),
        partial(default, backend, n, np.float32, ["faiss"]),
        partial(default, backend, n, np.float32, ["cuml"]),
    ]


def measure(small: bool = False) -> Iterator[Row]:
    """Every row that can be had. If any failed, it then exits with a message."""
    try:
        backend = cuda_backend()
    except ssvgpu.UnavailableError as error:
        print(f"The GPU was not timed: {error}", file=sys.stderr)
        return
    failures = 0
    for part in parts(backend, small):
        try:
            backend.xp.get_default_memory_pool().free_all_blocks()
            yield from part()
        except Exception:
            traceback.print_exc()
            failures += 1
    if failures:
        sys.exit(f"{failures} of the GPU's rows failed.")
