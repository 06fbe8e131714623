"""Estimate some built-in data sets on the best back end present: ``ssvgpu demo``."""

import time

from ssvgpu import datasets
from ssvgpu.api import estimate
from ssvgpu.backends import cuda_backend
from ssvgpu.optional import UnavailableError

# A generator, its dimension, its columns and its noise.
CASES = [
    (datasets.sphere, 2, 50, 0.0),
    (datasets.ball, 40, 768, 0.0),
    (datasets.ball, 2, 100, 0.01),
    (datasets.swiss_roll, 2, 30, 0.1),
    (datasets.random_network, 12, 384, 0.0),
]
N_POINTS = 20_000


def main() -> None:
    """Print a row for each data set."""
    try:
        device = "cuda"
        print(f"Running on GPU {cuda_backend().device.id}. First calls compile their kernels.\n")
    except UnavailableError:
        device = "cpu"
        print("Running on the CPU, since no GPU is available to CuPy.\n")

    print(f"{'shape':<16}{'columns':>8}{'noise':>7}{'truth':>7}{'estimate':>10}  verdict")
    for generate, dimension, ambient, noise in CASES:
        X, truth = generate(N_POINTS, dimension, ambient=ambient, noise=noise, device=device)
        start = time.perf_counter()
        result = estimate(X)
        print(
            f"{generate.__name__:<16}{ambient:>8}{noise:>7}{truth:>7}{result.dimension:>10}  "
            f"{result.verdict}, from {N_POINTS:,} rows in {time.perf_counter() - start:.2f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
