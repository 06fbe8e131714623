"""Estimate some built-in data sets on the best back end present: ``python -m ssvgpu.demo``."""

import time

from ssvgpu import datasets
from ssvgpu.api import estimate
from ssvgpu.backends import cuda_backend
from ssvgpu.optional import UnavailableError

CASES = [
    (datasets.sphere, 2, 50),
    (datasets.cube, 4, 100),
    (datasets.simplex_surface, 10, 100),
    (datasets.ball, 16, 768),
    (datasets.ball, 40, 768),
]
N_POINTS = 20_000
METHODS = ("ssv1", "ssv2")


def main() -> None:
    """Print a row for each data set."""
    try:
        device = "cuda"
        print(f"Running on GPU {cuda_backend().device.id}. First calls compile their kernels.\n")
    except UnavailableError:
        device = "cpu"
        print("Running on the CPU, since no GPU is available to CuPy.\n")

    print(f"{'shape':<16}{'size':>13}{'truth':>7}" + "".join(f"{name:>16}" for name in METHODS))
    for generate, dimension, ambient in CASES:
        X, truth = generate(N_POINTS, dimension, ambient=ambient, device=device)
        row = f"{generate.__name__:<16}{f'{N_POINTS:,} x {ambient}':>13}{truth:>7}"
        for method in METHODS:
            start = time.perf_counter()
            result = estimate(X, method)
            row += f"{int(result):>6} in {time.perf_counter() - start:4.2f} s"
        print(row, flush=True)


if __name__ == "__main__":
    main()
