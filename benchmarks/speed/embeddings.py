"""Rings, Isomap and MDS, beside scikit-learn and ripser."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from clock import timed
from harness import Row, cloud, peak_bytes
from scipy.spatial import procrustes
from sklearn import decomposition, manifold

from ssvgpu import datasets
from ssvgpu.manifold import ClassicalMDS, Isomap, find_rings

CPU = {"backend": "numpy"}


def row(name: str, X: np.ndarray, call: Callable[..., Any], peer: tuple[Any, ...] = ()) -> Row:
    """The peer is its name, its result and its time."""
    result, seconds = timed(partial(call, X))
    found = {"work": name, "shape": X.shape, "seconds": seconds}
    if peer:
        found |= {"peer": peer[0], "peer_seconds": peer[2]}
    if peer and isinstance(result, np.ndarray):
        found["disparity"] = procrustes(peer[1], result)[2]
    return found | {"bytes": peak_bytes(partial(call, X))}


def measure() -> Iterator[Row]:
    isomap, rings = Isomap(**CPU).fit_transform, partial(find_rings, **CPU)
    exact = Isomap(n_components=2, n_neighbors=10, n_landmarks="all", **CPU).fit_transform
    theirs = manifold.Isomap(n_components=2, n_neighbors=10, n_jobs=-1).fit_transform
    for n in (1000, 6000):
        X = datasets.swiss_roll(n, ambient=20).X
        peer = "scikit-learn", *timed(partial(theirs, X))
        yield row("`Isomap()`, Swiss roll", X, isomap, peer)
        yield row("exact `Isomap`, Swiss roll", X, exact, peer)

    X, peer = datasets.cylinder(1000, ambient=20).X, ()
    with suppress(ImportError):
        from ripser import ripser

        peer = "ripser", *timed(partial(ripser, X))
    yield row("`find_rings`, cylinder", X, rings, peer)
    for n in (10_000, 100_000):
        X = datasets.torus(n, ambient=20).X
        yield row("`find_rings`, torus", X, rings)
        yield row("`Isomap()`, torus", X, isomap)

    X = cloud(20_000, 768, 12)
    yield row("`find_rings`, embeddings", X, rings)
    yield row("`Isomap()`, embeddings", X, isomap)
    peer = "scikit-learn's PCA", *timed(partial(decomposition.PCA(12).fit_transform, X))
    yield row(
        "`ClassicalMDS`, 12 coordinates",
        X,
        ClassicalMDS(n_components=12, **CPU).fit_transform,
        peer,
    )
