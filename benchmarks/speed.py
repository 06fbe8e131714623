"""Times of `ssvgpu.estimate` on every back end and search engine that can run here.

    python benchmarks/speed.py [--max-rows 1000000]

Each time is the best of three, after a first call that must give the same dimension as NumPy.
Data for the GPU are already on it.
"""

import argparse
import itertools
import timeit
from functools import partial

import numpy as np

import ssvgpu
from ssvgpu.backends import cuda_backend

# Rows, columns and intrinsic dimension.
SIZES = [(1000, 20, 4), (10_000, 60, 40), (20_000, 768, 16), (10**6, 32, 8), (10**6, 768, 16)]
PLACES = ["numpy/builtin", "numpy/faiss", "cuda/builtin", "cuda/faiss", "cuda/cuml"]


def cloud(n: int, ambient: int, dimension: int) -> np.ndarray:
    """A rotated ball, without passing through float64 at full size."""
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((ambient, dimension)))[0]
    return ssvgpu.datasets.ball(n, dimension).X.astype(np.float32) @ axes.T.astype(np.float32)


def cell(X: np.ndarray, method: str, place: str, expected: int) -> str:
    """One time, or a dash for what cannot run."""
    backend, knn = place.split("/")
    try:
        data = cuda_backend().adopt(X) if backend == "cuda" else X
        call = partial(ssvgpu.estimate, data, method, backend=backend, knn=knn)
        found = call().dimension
    except ssvgpu.UnavailableError:
        return "-"
    if found != expected:
        raise AssertionError(f"{place} gives {found}, and NumPy {expected}")
    # A call ends by reading its result back, so the device has finished when it returns.
    return f"{min(timeit.repeat(call, number=1, repeat=3)):.3f} s"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--max-rows", type=int, default=10**6)
    max_rows = parser.parse_args().max_rows

    print("| data | method | answer |", " | ".join(PLACES), "|")
    print("|---" * (3 + len(PLACES)) + "|")
    for n, ambient, dimension in itertools.takewhile(lambda size: size[0] <= max_rows, SIZES):
        X = cloud(n, ambient, dimension)
        for method in ("multiscale", "ssv1", "ssv2"):
            answer = ssvgpu.estimate(X, method, backend="numpy").dimension
            cells = " | ".join(cell(X, method, place, answer) for place in PLACES)
            print(f"| {dimension}-ball, {n:,} x {ambient} | {method} | {answer} | {cells} |")
