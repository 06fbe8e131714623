"""Every public call, and every form of input, with default settings on the CPU."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from clock import timed
from harness import Row, cloud
from sklearn.metrics import pairwise_distances

import ssvgpu
from ssvgpu.estimators import METHODS

SIZES = [(2000, 32, 6), (20_000, 384, 12), (200_000, 128, 12)]
MOST_FOR_ALL_PAIRS = 20_000

estimate = partial(ssvgpu.estimate, backend="numpy")


def calls(X: np.ndarray) -> Iterator[tuple[str, Callable[[], Any]]]:
    yield "`estimate(X)`", partial(estimate, X)
    yield "`MultiscaleSSV().fit(X)`", partial(ssvgpu.MultiscaleSSV(backend="numpy").fit, X)
    yield '`metric="cosine"`', partial(estimate, X, metric="cosine")
    yield '`knn="faiss"`', partial(estimate, X, knn="faiss")
    for name, form in forms(X):
        yield name, partial(estimate, form)
    for method in sorted(set(METHODS) - {"auto", "multiscale"}):
        yield f'`method="{method}"`', partial(estimate, X, method)

    on_cpu, labels = {"backend": "numpy"}, np.arange(len(X)) % 4
    layers = {width: X[:, :width].copy() for width in (8, 16, 32)}
    yield "`compare(X)`", partial(ssvgpu.compare, X, **on_cpu)
    yield "`estimate_groups`, 4 classes", partial(ssvgpu.estimate_groups, X, labels, **on_cpu)
    yield "`profile`, 3 narrow layers", partial(ssvgpu.profile, layers, **on_cpu)
    if len(X) <= MOST_FOR_ALL_PAIRS:
        yield "`local_dimension(X)`", partial(ssvgpu.local_dimension, X, **on_cpu)
        yield "`stratify(X)`", partial(ssvgpu.stratify, X, **on_cpu)
        yield "`find_neighbors(X)`", partial(ssvgpu.find_neighbors, X, **on_cpu)
        yield (
            "MLE from `Neighborhoods`",
            partial(estimate, ssvgpu.find_neighbors(X, **on_cpu), "mle"),
        )
        apart = pairwise_distances(X)
        yield "MLE from a distance matrix", partial(estimate, apart, "mle", metric="precomputed")


def forms(X: np.ndarray) -> Iterator[tuple[str, Any]]:
    yield "float16", X.astype(np.float16)
    yield "float64", X.astype(np.float64)
    yield "every row twice", np.repeat(X[: len(X) // 2], 2, axis=0)
    yield "10 shards", np.array_split(X, 10)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "X.npy"), X)
        yield "memory map", np.load(path, mmap_mode="r")
    others = {
        "pandas": lambda pandas: pandas.DataFrame(X.copy(order="F")),
        "torch": lambda torch: torch.from_numpy(X),
        "jax.numpy": lambda jnp: jnp.asarray(X),
        "dask.array": lambda da: da.from_array(X, chunks=(len(X) // 10, -1)),
    }
    for module, convert in others.items():
        with suppress(ImportError):
            yield module.split(".")[0], convert(import_module(module))


def measure() -> Iterator[Row]:
    for size in SIZES:
        X = cloud(*size)
        for name, call in calls(X):
            with suppress(ssvgpu.UnavailableError):
                yield {"feature": name, "shape": X.shape, "seconds": timed(call)[1]}
