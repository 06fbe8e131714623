"""Curved, heavy-tailed and image-like families of known dimension.

The default method is fitted to none of them. Whoever changes it in the light of one should say so
in docs/accuracy.md, and write new ones.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import expm

Rng = np.random.Generator
N_POINTS = 4000
SIDE = 20  # of an image, in pixels


def projectors(rng: Rng, m: int) -> np.ndarray:
    """Curved: the matrices vv' of unit vectors, which form a projective space."""
    v = rng.standard_normal((N_POINTS, m + 1))
    v /= np.linalg.norm(v, axis=1, keepdims=True)
    return (v[:, :, None] * v[:, None]).reshape(N_POINTS, -1)


def matrix_exponentials(rng: Rng, m: int) -> np.ndarray:
    """Curved: exponentials of an m-parameter family of 8 x 8 matrices."""
    basis = rng.standard_normal((m, 8, 8)) / np.sqrt(8 * m)
    exponents = np.tensordot(rng.uniform(-2, 2, (N_POINTS, m)), basis, 1)
    return expm(exponents).reshape(N_POINTS, -1)


def robot_arms(rng: Rng, m: int) -> np.ndarray:
    """Curved: four markers on each link of a plane arm with m joints."""
    links = np.exp(1j * rng.uniform(-1.2, 1.2, (N_POINTS, m)).cumsum(axis=1))
    return np.repeat(links / 4, 4, axis=1).cumsum(axis=1).view(float)


def log_normal_sheets(rng: Rng, m: int) -> np.ndarray:
    """Heavy-tailed: the exponential of each of 80 mixtures of normal latents."""
    return np.exp(rng.standard_normal((N_POINTS, m)) @ rng.normal(0, 0.7 / np.sqrt(m), (m, 80)))


def softened_pareto(rng: Rng, m: int) -> np.ndarray:
    """Heavy-tailed: independent two-sided Pareto latents through a softplus layer."""
    latents = rng.pareto(3, (N_POINTS, m)) * rng.choice([-2, 2], (N_POINTS, m))
    return np.logaddexp(0, latents @ rng.normal(0, m**-0.5, (m, 100)))


def gratings(rng: Rng, m: int) -> np.ndarray:
    """Image-like: a sum of m / 3 windowed gratings, each with an angle, a phase and a contrast."""
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j].reshape(2, 1, -1)
    images = np.zeros((N_POINTS, SIDE**2))
    for i in range(m // 3):
        angle, phase, contrast = rng.random((3, N_POINTS, 1))
        along = x * np.cos(angle + 2 * i) + y * np.sin(angle + 2 * i)
        images += (0.5 + contrast) * np.cos((4 + 2 * i) * along + 2 * np.pi * phase)
    return images * np.exp(-(x**2) - y**2)


def outlines(rng: Rng, m: int) -> np.ndarray:
    """Image-like: a soft-edged shape whose radius is a Fourier series with m terms."""
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j].reshape(2, -1)
    terms = np.arange(1, m + 1)[:, None]
    waves = np.cos(terms // 2 * np.arctan2(y, x) + terms % 2 * np.pi / 2 * (terms > 1))
    radius = 0.55 + rng.uniform(-0.35, 0.35, (N_POINTS, m)) @ waves / np.sqrt(m)
    return np.tanh((radius - np.hypot(x, y)) / 0.1)


def frames(rng: Rng, m: int) -> np.ndarray:
    """Curved: pairs of orthonormal vectors, and the plane that they span."""
    pair = np.linalg.qr(rng.standard_normal((N_POINTS, (m + 3) // 2, 2)))[0]
    return np.concatenate([pair, pair @ pair.mT], axis=2).reshape(N_POINTS, -1)


def beacon_signals(rng: Rng, m: int) -> np.ndarray:
    """Curved: the strengths of 90 beacons, at a position in a cube."""
    apart = rng.random((N_POINTS, 1, m)) - rng.random((90, m))
    return 1 / (0.3 + (apart**2).sum(axis=2) * 6 / m)


def class_probabilities(rng: Rng, m: int) -> np.ndarray:
    """Curved: the square roots of a softmax over 120 classes."""
    scores = np.exp(rng.standard_normal((N_POINTS, m)) @ rng.normal(0, 1.5 / np.sqrt(m), (m, 120)))
    return np.sqrt(scores / scores.sum(axis=1, keepdims=True))


def compressed_student(rng: Rng, m: int) -> np.ndarray:
    """Heavy-tailed: independent Student latents with 2.5 degrees of freedom, through arsinh."""
    return np.arcsinh(rng.standard_t(2.5, (N_POINTS, m)) @ rng.normal(0, m**-0.5, (m, 70)))


def gated_laplace(rng: Rng, m: int) -> np.ndarray:
    """Heavy-tailed: Laplace latents through a gated linear layer."""
    value, gate = rng.laplace(size=(N_POINTS, m)) @ rng.normal(0, m**-0.5, (2, m, 110))
    return value / (1 + np.exp(-gate))


def warped_textures(rng: Rng, m: int) -> np.ndarray:
    """Image-like: one smooth texture, displaced by a mixture of m polynomial fields."""
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j].reshape(2, -1)
    terms = np.array([x**0, x, y, x * y, x**2 - y**2])[: m // 2]
    moved = np.array([x, y])[:, None] + rng.uniform(-0.3, 0.3, (2, N_POINTS, m // 2)) @ terms
    waves = zip(rng.normal(0, 3, (12, 2)), rng.uniform(0, 2 * np.pi, 12), strict=True)
    return np.sum([np.cos(np.tensordot(wave, moved, 1) + phase) for wave, phase in waves], axis=0)


def bar_charts(rng: Rng, m: int) -> np.ndarray:
    """Image-like: m soft-edged bars of random heights."""
    heights = rng.uniform(0.15, 0.85, (N_POINTS, m))[:, np.arange(SIDE) * m // SIDE, None]
    return np.tanh((heights - np.linspace(0, 1, SIDE)) / 0.12).reshape(N_POINTS, -1)


Families = dict[Callable[[Rng, int], np.ndarray], tuple[int, ...]]

CURVED: Families = {
    frames: (3, 7, 13),
    beacon_signals: (3, 8, 15),
    class_probabilities: (2, 6, 14),
    compressed_student: (3, 9, 17),
    gated_laplace: (4, 8, 16),
    warped_textures: (2, 6, 10),
    bar_charts: (2, 5, 10),
}
MORE_CURVED: Families = {
    projectors: (3, 6, 12),
    matrix_exponentials: (3, 8, 16),
    robot_arms: (3, 6, 10),
    log_normal_sheets: (2, 7, 15),
    softened_pareto: (4, 9, 18),
    gratings: (3, 6, 9),
    outlines: (2, 5, 11),
}


def cases(families: Families, seed: int) -> Iterator[tuple[str, np.ndarray, int, float]]:
    """Name, points, dimension and noise: each set clean, then with noise unequal among columns.

    The noise has 5% of the data's deviation, and its level varies fivefold.
    """
    for family, dimensions in families.items():
        for m in dimensions:
            rng = np.random.default_rng([seed, m])
            X = family(rng, m)
            yield f"{family.__name__} {m}", X, m, 0.0
            levels = rng.uniform(1, 5, X.shape[1])
            noise = 0.05 * np.sqrt(X.var(axis=0).mean())
            levels *= noise / np.sqrt(np.mean(levels**2))
            yield (
                f"{family.__name__} {m}, noisy",
                X + levels * rng.standard_normal(X.shape),
                m,
                noise,
            )
