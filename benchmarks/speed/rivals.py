"""Each feature that a peer has too, over all points on both sides, on the CPU."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import peer
from clock import timed
from harness import Row, bare_product, cloud

import ssvgpu
from ssvgpu.estimators.classical import danco

# Rows, columns and dimension.
SIZES = [(1000, 64, 10), (5000, 256, 20), (20_000, 768, 20), (50_000, 8, 4)]
METHODS = ["mle", "twonn", "gride", "tle", "mom", "mada", "mind_ml", "lpca", "ess", "danco", "cd"]
COMPARED = ["mle", "twonn", "tle", "ess"]
# Beyond so many rows these would take minutes, or more than 24 GiB.
MOST_ROWS = {
    "scikit-dimension": {"ess": 1000, "danco": 1000, "mada": 5000, "lpca": 5000, "cd": 20_000},
    "torchid": {"danco": 1000, "lpca": 5000, "cd": 20_000},
}


def estimate(method: str, X: np.ndarray, backend: str = "numpy") -> float:
    """Over all points, and with DANCo's calibration, as the peers do it."""
    danco._calibration.cache_clear()
    danco._ball.cache_clear()
    return ssvgpu.estimate(X, method, n_queries="all", backend=backend).dimension


OURS: dict[str, Callable[[np.ndarray], float]] = {
    **{method: partial(estimate, method) for method in METHODS},
    "local_dimension": lambda X: ssvgpu.local_dimension(X, "mle", backend="numpy").mean(),
    "find_neighbors": lambda X: ssvgpu.find_neighbors(X, backend="numpy").distances[:, -1].mean(),
}


def peers(X: np.ndarray) -> dict[str, dict[str, Row]]:
    """For each feature, each peer's answer and time."""
    found: dict[str, dict[str, Row]] = {}
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "X.npy"), X)
        for library in peer.LIBRARIES:
            limits = MOST_ROWS.get(library, {})
            features = [feature for feature in OURS if len(X) <= limits.get(feature, len(X))]
            python = os.environ["DADAPY_PYTHON"] if library == "DADApy" else sys.executable
            command = [python, peer.__file__, library, path, *features]
            lines = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.splitlines()
            for feature, answer, seconds in (json.loads(x) for x in lines if x.startswith('["')):
                found.setdefault(feature, {})[library] = {"answer": answer, "seconds": seconds}
    return found


def measure() -> Iterator[Row]:
    for size in SIZES:
        X = cloud(*size)
        shared, theirs = {"shape": X.shape, "bare_product": bare_product(X, X)}, peers(X)
        for feature in filter(theirs.__contains__, OURS):
            answer, seconds = timed(partial(OURS[feature], X))
            ours = {"feature": feature, "answer": float(answer), "seconds": seconds}
            yield ours | shared | {"peers": theirs[feature]}
        if set(COMPARED) <= set(theirs):
            seconds = timed(partial(ssvgpu.compare, X, COMPARED, n_queries="all", backend="numpy"))[
                1
            ]
            best = sum(min(p["seconds"] for p in theirs[method].values()) for method in COMPARED)
            in_turn = {"the fastest for each": {"seconds": best}}
            yield {"feature": "compare", "seconds": seconds, **shared, "peers": in_turn}
        seconds = timed(partial(ssvgpu.estimate, X, backend="numpy"))[1]
        yield {"feature": "default, sampled", "seconds": seconds, **shared, "peers": {}}
