"""All seven on OpenSubspace's set of 20 attributes, if ``OPENSUBSPACE`` names its ``.npz`` file.

That holds the points ``X``, and ``members`` with a row of flags for each true cluster.
"""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import elki
import numpy as np
from clock import timed
from harness import Row

from ssvgpu.subspace import CLIQUE, ENCLUS, FIRES, PROCLUS, SUBCLU, DiSH, PreDeCon

MODELS = [
    CLIQUE(xi=10, tau=0.1),
    ENCLUS(),
    SUBCLU(eps=15, min_samples=60),
    FIRES(),
    DiSH(eps=35, min_samples=30),
    PROCLUS(n_clusters=10, l=13),
    PreDeCon(eps=900, min_samples=20, delta=1000, kappa=20, lambda_=18),
]


def f1(clusters: list[Any], members: np.ndarray) -> float:
    """The mean, over the true clusters, of the best F1 that any found cluster has for its rows."""
    scores = [
        2 * members[:, rows].sum(axis=1) / (members.sum(axis=1) + len(rows)) for rows in clusters
    ]
    return float(np.max(scores, axis=0).mean())


def measure() -> Iterator[Row]:
    if not (path := os.environ.get("OPENSUBSPACE")):
        return
    X, members = (np.load(path)[key] for key in ("X", "members"))
    for model in MODELS:
        row = {"model": " ".join(repr(model).split())}
        seconds = timed(partial(model.set_params(backend="numpy").fit, X))[1]
        ours = [cluster.rows for cluster in model.clusters_]
        row |= {"seconds": seconds, "f1": f1(ours, members), "clusters": len(ours)}
        if elki.has(model):
            seconds, theirs = elki.run(model, X, keep=True)
            row["elki"] = {"seconds": seconds, "f1": f1(theirs, members), "clusters": len(theirs)}
        yield row
