"""Subspace clustering of planted clusters: beside ELKI, at ten times the rows, and refused."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import elki
import numpy as np
from clock import timed
from harness import Row, peak_bytes

from ssvgpu import datasets
from ssvgpu.subspace import CLIQUE, ENCLUS, FIRES, PROCLUS, SUBCLU, DiSH, PreDeCon

FEW, MOST = (3, 4, 5, 4, 4), (14, 15, 16, 15, 15)  # of the 20 attributes, in each cluster


def cases(n: int) -> Iterator[tuple[str, Any, tuple[int, ...], int]]:
    """A name, a model that finds the clusters, their dimensions, and the most rows for ELKI."""
    yield "CLIQUE", CLIQUE(xi=10, tau=0.05), FEW, 100_000
    yield "ENCLUS", ENCLUS(), FEW, 0
    yield "SUBCLU", SUBCLU(eps=0.025, min_samples=7 * n // 100), FEW, 20_000
    yield "FIRES", FIRES(), FEW, 0
    yield "DiSH", DiSH(eps=0.04, min_samples=n // 25), FEW, 20_000
    yield "PROCLUS", PROCLUS(n_clusters=5, l=4), FEW, 100_000
    once = PROCLUS(n_clusters=5, l=4, n_init=1, max_samples=n)
    yield "PROCLUS, one search of all rows", once, FEW, 100_000
    options = {"eps": 0.6, "min_samples": n // 200, "delta": 0.002, "kappa": 20, "lambda_": 18}
    yield "PreDeCon", PreDeCon(**options), MOST, 20_000


def _refusal(model: Any, X: np.ndarray) -> None:
    with suppress(ValueError):
        model.fit(X)
        raise AssertionError(f"{model} was not refused")


def measure() -> Iterator[Row]:
    for n in (10_000, 20_000, 100_000):
        for name, model, dimensions, most in cases(n):
            X, _, planted = datasets.planted_clusters(n, 20, dimensions)
            fit = partial(model.set_params(backend="numpy").fit, X)
            row = {"feature": name, "shape": X.shape, "seconds": timed(fit)[1]}
            found = {cluster.attributes for cluster in model.clusters_}
            assert name == "ENCLUS" or len(found & set(planted)) >= 4, (name, found, planted)
            if n <= most and elki.has(model):
                row |= {"peer": "ELKI", "peer_seconds": elki.run(model, X)[0]}
            yield row | {"bytes": peak_bytes(fit)}

    X = np.random.default_rng(0).random((10_000, 100))
    for model in CLIQUE(tau=0.001), ENCLUS(omega=30, epsilon=9), SUBCLU(eps=0.5):
        call = partial(_refusal, model.set_params(backend="numpy"), X)
        name = f"{type(model).__name__}, refused"
        yield {
            "feature": name,
            "shape": X.shape,
            "seconds": timed(call)[1],
            "bytes": peak_bytes(call),
        }
