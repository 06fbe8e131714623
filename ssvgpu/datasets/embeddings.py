"""Data like a model's embeddings: a few latents, spread over many columns by a smooth map."""

import numpy as np
from numpy.random import Generator as Rng

from ssvgpu.datasets.base import Cloud, of_any_width

_HIDDEN_LAYERS = 2
_HIDDEN_WIDTH = 256


@of_any_width
def random_network(rng: Rng, n: int, m: int, width: int) -> Cloud:
    """Normal latents through a random network with two tanh layers (256 columns by default)."""

    def layer(X: Cloud, outputs: int) -> Cloud:
        return X @ rng.normal(0, X.shape[1] ** -0.5, (X.shape[1], outputs))

    X, hidden = rng.standard_normal((n, m)), max(_HIDDEN_WIDTH, 2 * m)
    for _ in range(_HIDDEN_LAYERS):
        X = np.tanh(1.5 * layer(X, hidden) + rng.normal(0, 0.5, hidden))
    return layer(X, width)


@of_any_width
def fourier_features(rng: Rng, n: int, m: int, width: int) -> Cloud:
    """Cosines of random projections of normal latents (256 columns by default)."""
    phases = rng.standard_normal((n, m)) @ rng.normal(0, m**-0.5, (m, width))
    return np.asarray(np.cos(phases + rng.uniform(0, 2 * np.pi, width)))
