"""The classical estimators beside scikit-dimension and DADApy: answers, and times in one run.

    python benchmarks/rivals.py [--dadapy-python PYTHON]

DADApy needs an older NumPy, so it runs under the interpreter of an environment of its own.
"""

import argparse
import json
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from skdim import id as skdim

import ssvgpu
from ssvgpu import datasets
from ssvgpu.estimators.classical import danco

PEERS: dict[str, Callable[[np.ndarray], float]] = {
    "mle": lambda X: skdim.MLE().fit(X).dimension_,
    "twonn": lambda X: skdim.TwoNN().fit(X).dimension_,
    "gride": lambda X: skdim.GRIDE(multiscale=True).fit(X).dimension_,
    "tle": lambda X: skdim.TLE().fit(X).dimension_,
    "mom": lambda X: skdim.MOM().fit(X).dimension_,
    "mada": lambda X: skdim.MADA().fit(X).dimension_,
    "mind_ml": lambda X: skdim.MiND_ML(D=X.shape[1]).fit(X).dimension_,
    "lpca": lambda X: skdim.lPCA().fit_pw(X).dimension_pw_.mean(),
    "ess": lambda X: skdim.ESS().fit(X, n_neighbors=50).dimension_,
    "danco": lambda X: skdim.DANCo(random_state=0).fit(X).dimension_,
}
# Rows, columns and dimension, and the methods whose peers can run there in a minute or so.
CASES = {
    (1000, 64, 10): list(PEERS),
    (5000, 256, 20): ["tle", "mom", "mada", "mind_ml", "gride", "lpca"],
    (20_000, 768, 20): ["mle", "twonn", "gride", "tle", "mom", "mind_ml"],
}
DADAPY = """
import json, sys, numpy, dadapy
data = dadapy.Data(numpy.load(sys.argv[1]).astype(float))
print(json.dumps(data.return_id_scaling_gride(range_max=64)[0].tolist()))
"""


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    """A call's result and its best time, over as many of five runs as start within two seconds."""
    times = [0.0]
    while len(times) <= 5 and sum(times) < 2:
        danco._calibration.cache_clear()
        danco._ball.cache_clear()
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return result, min(times[1:])


def cloud(n: int, ambient: int, dimension: int) -> np.ndarray:
    """Data like embeddings."""
    return datasets.random_network(n, dimension, ambient=ambient).X.astype(np.float32)


def beside_scikit_dimension() -> None:
    """Print answers and times over all points."""
    print("| data | method | ssvgpu | peer | difference | time | peer's time | times as fast |")
    print("|---" * 8 + "|")
    for size, methods in CASES.items():
        X = cloud(*size)
        for method in methods:
            ours, fast = timed(
                partial(ssvgpu.estimate, X, method, n_queries="all", backend="numpy")
            )
            theirs, slow = timed(partial(PEERS[method], X))
            print(
                f"| {size[0]:,} x {size[1]} | {method} | {ours.dimension:.2f} | {theirs:.2f} | "
                f"{abs(ours.dimension / theirs - 1):.2%} | {fast:.3f} s | {slow:.3f} s | "
                f"{slow / fast:.1f} |",
                flush=True,
            )


def cost_of_compare() -> None:
    """Print the time of all the neighbour methods together, over that of the slowest."""
    for size in list(CASES)[:2]:
        X, methods = cloud(*size), [*PEERS, "dd"]
        alone = {m: timed(partial(ssvgpu.estimate, X, m, n_queries="all"))[1] for m in methods}
        together = timed(partial(ssvgpu.compare, X, methods, n_queries="all"))[1]
        slowest = max(alone, key=alone.__getitem__)
        print(f"compare, {size[0]:,} x {size[1]}: {together / alone[slowest]:.2f} times {slowest}")


def beside_dadapy(python: str) -> None:
    """Print the largest difference in GRIDE's curve."""
    X = cloud(5000, 256, 20)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "X.npy"), X)
        theirs = json.loads(subprocess.check_output([python, "-c", DADAPY, path]).splitlines()[-1])
    ours = [scale.dimension for scale in ssvgpu.estimate(X, "gride", n_queries="all").scales]
    print(f"GRIDE's scales are within {abs(np.divide(ours, theirs) - 1).max():.2%} of DADApy")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dadapy-python")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    beside_scikit_dimension()
    cost_of_compare()
    if options.dadapy_python:
        beside_dadapy(options.dadapy_python)
