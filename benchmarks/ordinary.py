"""Ordinary data of known dimension, and the sets of Stanczuk et al. (2024)."""

import itertools
from collections.abc import Iterator

import numpy as np
from sklearn.datasets import make_blobs

from ssvgpu import datasets

Case = tuple[str, np.ndarray, int, float]  # name, points, dimension, noise


def cases(seed: int) -> Iterator[Case]:
    """Blobs, boxes, columns of unlike kinds, square mixtures and one strong direction."""
    rng = np.random.default_rng(seed)
    for m, centres in itertools.product((3, 10, 30), (2, 3, 8)):
        X, _ = make_blobs(2000, m, centers=centres, random_state=int(rng.integers(2**31)))
        yield f"{centres} blobs in {m}", X, m, 0.0
    for sides in ([1, 5], [1, 20], [1, 1, 10], [1, 10, 10], [1, 3, 9, 27], [1] * 5 + [4] * 5):
        yield f"box {sides}", rng.random((3000, len(sides))) * sides, len(sides), 0.0
    for n, repeats in itertools.product((500, 5000), (1, 2, 4)):
        columns = [
            values
            for _ in range(repeats)
            for values in (
                rng.integers(18, 90, n),  # an age
                rng.lognormal(10, 0.8, n).round(),  # an income
                rng.normal(170, 10, n).round(1),  # a height
                rng.beta(2, 5, n),  # a share
                rng.poisson(12, n),  # a count
            )
        ]
        yield (
            f"{n} rows of {len(columns)} mixed columns",
            np.column_stack(columns),
            len(columns),
            0.0,
        )
    for m in (3, 8, 20, 50):
        yield f"square mixture {m}", rng.normal(size=(2000, m)) @ rng.normal(size=(m, m)), m, 0.0
    for (m, ambient), factor in itertools.product([(5, 5), (10, 10), (20, 100)], (2, 4, 10)):
        X = rng.standard_normal((3000, m)) * [factor, *[1] * (m - 1)]
        axes = np.linalg.qr(rng.standard_normal((ambient, m)))[0]
        yield f"{m} in {ambient}, one {factor} times as wide", X @ axes.T, m, 0.0


def stanczuk(seed: int) -> Iterator[Case]:
    """Spheres, a curve of sines, and 32 x 32 images of squares and of spots, 5,000 of each."""
    rng, n = np.random.default_rng(seed), 5000
    for m in (10, 50):
        yield f"sphere {m}", datasets.sphere(n, m, ambient=100, random_state=rng).X, m, 0.0
    yield "sines", np.sin(rng.random((n, 1)) * np.arange(1, 101)), 1, 0.0
    pixels = np.indices((32, 32)).reshape(2, -1).T
    for m in (10, 20, 100):
        centres = pixels[rng.choice(len(pixels), m, replace=False), None]
        squares = abs(pixels - centres).max(axis=2) <= rng.integers(1, 3, (m, 1))
        yield f"squares {m}", rng.random((n, m)) @ squares, m, 0.0
        images = np.zeros((n, len(pixels)), np.float32)
        for squared in ((pixels - centres) ** 2).sum(axis=2, dtype=np.float32):
            images += np.exp(-squared / (2 * rng.uniform(1, 5, (n, 1)).astype(np.float32) ** 2))
        images -= images.min(axis=1, keepdims=True)
        yield f"spots {m}", images / images.max(axis=1, keepdims=True), m, 0.0
