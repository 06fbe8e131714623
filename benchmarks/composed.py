"""Shapes of known dimension, composed at random.

A shape is a law for its latent factors, their lengths, a map into the columns, noise, and a way of
storing the numbers. The default method is fitted to the maps in `FITTED_MAPS`, and has met none of
those in `SET_ASIDE_MAPS`.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, softmax

from ssvgpu import datasets

Rng = np.random.Generator
Map = Callable[[Rng, np.ndarray, int], np.ndarray]
"""Takes latents of about unit variance, and the number of columns that are wanted."""


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def count(rng: Rng, low: int, high: int) -> int:
    """A whole number from ``low`` to ``high``, about uniform in its logarithm."""
    return round(log_uniform(rng, low - 0.45, high + 0.45))


def one_of(rng: Rng, options: Sequence, weights: Sequence[float] | None = None):  # noqa: ANN201
    shares = None if weights is None else np.divide(weights, sum(weights))
    return options[rng.choice(len(options), p=shares)]


def column(rng: Rng, n: int) -> np.ndarray:
    """One variable of a random law, with unit variance."""
    laws = [
        lambda: rng.standard_normal(n),
        lambda: rng.random(n),
        lambda: rng.laplace(size=n),
        lambda: rng.gamma(log_uniform(rng, 0.7, 5), size=n),
        lambda: rng.lognormal(0, rng.uniform(0.3, 1.2), n),
        lambda: rng.beta(*rng.uniform(0.5, 5, 2), n),
        lambda: (
            rng.standard_normal(n) + rng.uniform(2, 6) * (rng.random(n) < rng.uniform(0.2, 0.8))
        ),
    ]
    values = one_of(rng, laws)()
    return (values - values.mean()) / values.std()


def latents(rng: Rng, n: int, m: int) -> np.ndarray:
    """Points of dimension m with about unit variance. A surface takes one more column."""

    def shape(name: str) -> np.ndarray:
        return getattr(datasets, name)(n, m, random_state=rng).X

    def clusters() -> np.ndarray:
        centres = rng.standard_normal((count(rng, 2, 12), m)) * log_uniform(rng, 1, 10)
        labels = rng.integers(len(centres), size=n)
        return (
            centres[labels] + shape("gaussian") * rng.uniform(0.6, 1.4, (len(centres), 1))[labels]
        )

    laws = {
        lambda: shape("cube"): 5,
        lambda: shape("gaussian"): 5,
        lambda: shape("ball"): 2,
        lambda: shape("simplex")[:, 1:]: 1,
        lambda: shape("sphere"): 1.5,
        lambda: shape("cube_surface"): 0.5,
        lambda: rng.laplace(size=(n, m)): 1,
        lambda: rng.standard_t(rng.uniform(2.5, 6), (n, m)): 1,
        lambda: shape("gaussian") / np.sqrt(rng.gamma(rng.uniform(1.5, 4), size=(n, 1))): 1,
        lambda: rng.lognormal(0, rng.uniform(0.3, 1), (n, m)): 1,
        lambda: np.column_stack([column(rng, n) for _ in range(m)]): 1.5,
        clusters: 2.5,
    }
    Z = one_of(rng, list(laws), list(laws.values()))()
    return (Z - Z.mean(axis=0)) / np.sqrt(Z.var(axis=0).mean())


def axis_lengths(rng: Rng, m: int) -> np.ndarray:
    """Equal, or unequal in one of five ways, with a mean square of 1."""
    ranks = np.arange(1.0, m + 1)
    kinds = [
        np.ones(m),
        np.linspace(1, log_uniform(rng, 0.05, 0.7), m),
        np.geomspace(1, log_uniform(rng, 0.03, 0.7), m),
        ranks ** -rng.uniform(0.2, 1),
        np.where(ranks == 1, log_uniform(rng, 2, 20), 1),
        rng.lognormal(0, rng.uniform(0.2, 0.8), m),
    ]
    lengths = one_of(rng, kinds, [4, 1, 1, 1, 1, 1])
    return lengths / np.sqrt(np.mean(lengths**2))


def _mixed(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """Random combinations of the columns, as large as those are."""
    return Z @ rng.normal(0, Z.shape[1] ** -0.5, (Z.shape[1], width))


def rotated(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """The same distances, in at least as many columns."""
    if width <= Z.shape[1]:
        return Z
    return Z @ np.linalg.qr(rng.standard_normal((width, Z.shape[1])))[0].T


def sheared(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    return _mixed(rng, Z, Z.shape[1] if rng.random() < 0.3 else width)


def fourier_features(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    return np.cos(log_uniform(rng, 0.3, 2.5) * _mixed(rng, Z, width) + rng.uniform(0, 7, width))


def rough_waves(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """Waves of many frequencies, the faster the weaker, which bend the data at every scale."""
    frequencies = np.geomspace(0.3, log_uniform(rng, 3, 30), 2 * width)
    waves = np.cos(frequencies * _mixed(rng, Z, 2 * width) + rng.uniform(0, 7, 2 * width))
    return _mixed(rng, waves / frequencies ** rng.uniform(0.5, 1.2), width)


def network(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """A random network of one to six layers."""
    activations = [np.tanh, lambda x: x.clip(0), lambda x: x * expit(1.7 * x), np.abs]
    activation, gain = one_of(rng, activations, [3, 3, 2, 1]), log_uniform(rng, 0.7, 2.5)
    hidden = max(min(width, 192), 4 * Z.shape[1], 32)
    for _ in range(count(rng, 1, 6)):
        Z = activation(gain * _mixed(rng, Z, hidden) + rng.normal(0, 0.5, hidden))
        Z = (Z - Z.mean(axis=0)) / np.sqrt(Z.var(axis=0).mean())
    return Z if rng.random() < 0.3 else _mixed(rng, Z, width)


def graph(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """The latents beside some smooth functions of them."""
    extra = count(rng, 1, max(min(width - Z.shape[1], 3 * Z.shape[1]), 1))
    first, second = _mixed(rng, Z, extra), _mixed(rng, Z, extra)
    squares = _mixed(rng, Z**2, extra) + (Z**2).mean(axis=1, keepdims=True)
    heights = one_of(rng, [first * second, np.sin(1.5 * first), first**2, squares])
    return rotated(rng, np.hstack([Z, log_uniform(rng, 0.2, 1.5) * heights]), width)


def curls(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """Some or all latents, each wound on a circle or a spiral."""
    curled = Z[:, : Z.shape[1] if rng.random() < 0.5 else count(rng, 1, Z.shape[1])]
    angles = log_uniform(rng, 0.5, 3) * curled
    if rng.random() < 0.4:  # whole circles, evenly covered
        angles = 2 * np.pi * (rng.random(curled.shape) - 0.5)
    radii = 1 if rng.random() < 0.6 else np.exp(0.15 * angles.clip(-12, 12))
    wound = np.ascontiguousarray(radii * np.exp(1j * angles)).view(float)
    return rotated(rng, np.hstack([1.5 * wound, Z[:, curled.shape[1] :]]), width)


def sum_of_curves(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """Each latent moves along a curve of its own, and the curves are added."""
    rates = log_uniform(rng, 0.3, 2) * np.arange(1, count(rng, 2, 5) + 1)
    waves = np.sin(Z[..., None] * rates / 2 + rng.uniform(0, 7, (Z.shape[1], len(rates))))
    terms = np.dstack([Z / 2, waves / np.sqrt(rates / rates[0])]).reshape(len(Z), -1)
    return _mixed(rng, terms, width)


def products(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """Quadratic functions of the latents."""
    return (_mixed(rng, Z, width) + rng.normal(0, 1, width)) * (_mixed(rng, Z, width) + 1)


def radial_bumps(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """Gaussian kernels around some of the points."""
    centres = Z[rng.integers(len(Z), size=width)] + 0.3 * rng.standard_normal((width, Z.shape[1]))
    squared = (Z**2).sum(axis=1)[:, None] + (centres**2).sum(axis=1) - 2 * Z @ centres.T
    return np.exp(-squared / (Z.shape[1] * log_uniform(rng, 1, 6)))


def attention(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """Eight heads, each a softmax over random keys."""
    scores = log_uniform(rng, 0.5, 2) * _mixed(rng, Z, 8 * max(Z.shape[1], 8))
    return _mixed(rng, softmax(scores.reshape(len(Z), 8, -1), axis=2).reshape(len(Z), -1), width)


def maxout(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """The largest of three affine functions, in each column."""
    return np.max([_mixed(rng, Z, width) + rng.normal(0, 0.5, width) for _ in range(3)], axis=0)


def coupling_flow(rng: Rng, Z: np.ndarray, width: int) -> np.ndarray:
    """An invertible map, which scales and shifts each half of the columns by the other half."""
    halves = np.array_split(_mixed(rng, Z, max(width, 2)), 2, axis=1)
    for _ in range(count(rng, 2, 4)):
        scale, shift = (np.tanh(_mixed(rng, halves[0], halves[1].shape[1])) for _ in range(2))
        halves = [halves[1] * np.exp(0.5 * scale) + shift, halves[0]]
    return np.hstack(halves)


FITTED_MAPS: dict[Map, float] = {
    rotated: 4,
    sheared: 2,
    fourier_features: 2,
    rough_waves: 1.5,
    network: 4,
    graph: 2,
    curls: 2,
    sum_of_curves: 1,
    products: 1,
}
SET_ASIDE_MAPS: dict[Map, float] = dict.fromkeys(
    [radial_bumps, attention, maxout, coupling_flow], 1
)
_OF_ANY_WIDTH = (rotated, sheared, graph, curls)


def with_noise(rng: Rng, X: np.ndarray, m: int) -> np.ndarray:
    """Add white, unequal or correlated noise, which is narrower than the m-th principal axis."""
    sample = X[:500] - X[:500].mean(axis=0)
    products = sample.T @ sample if X.shape[1] < 500 else sample @ sample.T
    axes = np.sqrt(np.linalg.eigvalsh(products / len(sample)).clip(0))[::-1]
    noise, kind = (
        rng.standard_normal(X.shape),
        one_of(rng, ["white", "unequal", "smooth"], [3, 2, 1]),
    )
    if kind == "unequal":
        noise *= rng.uniform(1, 5, X.shape[1]) / 3
    elif kind == "smooth":
        noise = gaussian_filter1d(noise, rng.uniform(0.4, 1), axis=1, mode="wrap")
    level = log_uniform(rng, 0.002, 0.15 if m == 1 else 0.35)
    return X + level * axes[min(m, len(sample) - 2, len(axes)) - 1] * noise


def squeezed(rng: Rng, X: np.ndarray) -> np.ndarray:
    """The same shape after a linear map that shrinks each direction more than the one before."""
    width = X.shape[1]
    gains = np.arange(1, width + 1) ** -rng.uniform(0.3, 1.1)
    return X.cumsum(axis=1) if rng.random() < 0.3 else rotated(rng, X, width + 1)[:, :width] * gains


def stored(rng: Rng, X: np.ndarray) -> np.ndarray:
    """The numbers as a file might hold them."""
    spread = np.sqrt(X.var(axis=0).mean())
    forms = [
        lambda: X,
        lambda: X.astype(np.float32),
        lambda: (X / spread).clip(-6e4, 6e4).astype(np.float16),
        lambda: np.round(X / spread * log_uniform(rng, 30, 3000)),
        lambda: (X + spread * log_uniform(rng, 1, 3000)).astype(np.float32),
    ]
    return one_of(rng, forms, [3, 4, 1.5, 1, 0.5])()


def shape(rng: Rng, n: int, m: int, maps: dict[Map, float], widest: int = 400) -> np.ndarray:
    """n points of dimension m, through one of the maps."""
    Z = latents(rng, n, m)
    Z *= axis_lengths(rng, Z.shape[1])
    chosen = one_of(rng, list(maps), list(maps.values()))
    least = Z.shape[1] if chosen in _OF_ANY_WIDTH else 2 * Z.shape[1] + 4
    X = chosen(rng, Z, count(rng, least, max(min(20 * least + 60, widest), 2 * least)))
    if chosen not in (rotated, sheared) and rng.random() < 0.15:
        X = squeezed(rng, X)
    return stored(rng, with_noise(rng, X, m) if X.shape[1] > m and rng.random() < 0.45 else X)
