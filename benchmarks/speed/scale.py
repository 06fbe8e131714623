"""The default on a million embeddings on disk, beside the bare product with 512 queries."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa
from clock import timed
from harness import Row, ball, bare_product, peak_bytes
from joblib import cpu_count
from pyarrow import parquet

import ssvgpu

N_ROWS, N_COLUMNS, DIMENSION, N_SHARDS = 10**6, 768, 16, 20
FIRST_CALL = """
import sys, timeit, numpy
from ssvgpu import estimate
print(timeit.timeit(lambda: estimate(numpy.load(sys.argv[1], "r"), backend="numpy"), number=1))
"""
COMMAND = Path(sysconfig.get_path("scripts"), "ssvgpu")
# A child's peak memory starts from its parent's, so a small process stands between.
PEAK = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def row(name: str, X: Any, whole: np.ndarray, dimension: int = DIMENSION) -> Row:
    call = partial(ssvgpu.estimate, X, backend="numpy")
    result, seconds = timed(call)
    assert result.dimension == dimension, result
    peak = peak_bytes(call)
    bare = bare_product(whole, np.array(whole[:512]))
    return {"data": name, "shape": whole.shape, "seconds": seconds, "bare": bare, "bytes": peak}


def on_cluster(path: Path, whole: np.ndarray) -> Row:
    import dask.array as da
    from distributed import Client

    def load(block_info: Any) -> np.ndarray:
        return np.load(path, mmap_mode="r")[slice(*block_info[None]["array-location"][0])]

    chunks = ((N_ROWS // N_SHARDS,) * N_SHARDS, (N_COLUMNS,))
    options = {"threads_per_worker": 1, "memory_limit": None, "dashboard_address": None}
    # Dask leaves OMP_NUM_THREADS=1 in the environment, where later processes would find it.
    with patch.dict(os.environ), Client(n_workers=cpu_count(), host="127.0.0.1", **options):
        X = da.map_blocks(load, chunks=chunks, meta=np.empty((0, 0), np.float32))
        return row("Dask, a worker for each core", X, whole)


def command(name: str, path: Path, whole: np.ndarray) -> Row:
    def run() -> int:
        arguments = [sys.executable, "-c", PEAK, COMMAND, "estimate", path, "--json"]
        *printed, peak = subprocess.check_output(arguments, text=True).splitlines()
        assert json.loads("".join(printed))["dimension"] == DIMENSION
        return int(peak) * (1 if sys.platform == "darwin" else 1024)

    (peak, seconds), bare = timed(run), bare_product(whole, np.array(whole[:512]))
    return {"data": name, "shape": whole.shape, "seconds": seconds, "bare": bare, "bytes": peak}


def first_call(path: Path, whole: np.ndarray) -> Row:
    """The library in a new process, as the command has it, but without the time to import it."""
    command = [sys.executable, "-c", FIRST_CALL, path]
    seconds = min(float(subprocess.check_output(command)) for _ in range(2))
    bare = bare_product(whole, np.array(whole[:512]))
    return {
        "data": "a process's first call",
        "shape": whole.shape,
        "seconds": seconds,
        "bare": bare,
    }


def as_parquet(X: np.ndarray, folder: Path) -> Path:
    """Shards with a list column, and Arrow's default settings."""
    folder.mkdir()
    for i, part in enumerate(np.array_split(X, N_SHARDS)):
        offsets = np.arange(0, part.size + 1, N_COLUMNS, np.int32)
        table = pa.table({"embedding": pa.ListArray.from_arrays(offsets, np.ravel(part))})
        parquet.write_table(table, folder / f"{i}.parquet")
    return folder


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "X.npy")
        writer = np.lib.format.open_memmap(path, "w+", np.float32, (N_ROWS, N_COLUMNS))
        ball(writer, DIMENSION).flush()
        X = np.load(path, mmap_mode="r")
        yield row("memory map", X[: N_ROWS // 10], X[: N_ROWS // 10])
        yield row("memory map", X, X)
        yield row(f"{N_SHARDS} shards", np.array_split(X, N_SHARDS), X)
        with suppress(ImportError):
            yield on_cluster(path, X)
        yield first_call(path, X)
        yield command("the command, on `.npy`", path, X)
        yield command(
            f"the command, on {N_SHARDS} Parquet files", as_parquet(X, path.with_name("shards")), X
        )
        ball(writer, 2).flush()
        yield row("memory map of a disc", X, X, dimension=2)
