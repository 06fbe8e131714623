"""The simulated data sets that the default method is fitted to.

Each family takes a generator and a number of rows. It returns points and their dimension: one
number, one for each row, or 0 for data that have no true dimension.
"""

from collections.abc import Callable

import composed
import numpy as np
from composed import Rng, column, count, log_uniform, one_of, rotated, stored
from scipy.signal import lfilter
from sklearn.datasets import load_digits, make_classification
from sklearn.neural_network import MLPClassifier

from ssvgpu import datasets

Labelled = tuple[np.ndarray, int | np.ndarray]

_BODIES = (
    *("ball", "sphere", "cube", "cube_surface", "simplex", "simplex_surface", "gaussian"),
    *("ellipsoid", "rectangle", "paraboloid", "anisotropic_gaussian"),
)
_CURVED = ("linked_discs", "beta_curves", "warped_cube", "lifted_paraboloid")
_LOW = (
    *("coil", "spring", "harmonic_curve", "helicoid", "swiss_roll", "s_curve", "moebius"),
    *("parallelepiped", "pinched", "stretched_paraboloid", "torus", "cylinder", "figure_of_eight"),
)


def _widest(n: int) -> int:
    return int(np.clip(2_000_000 // n, 24, 400))


def shapes(rng: Rng, n: int) -> Labelled:
    m = count(rng, 1, min(80, _widest(n) // 3, max(n // 3, 8)))
    return composed.shape(rng, n, m, composed.FITTED_MAPS, _widest(n)), m


def wide(rng: Rng, n: int) -> Labelled:
    """Shapes in 500 to 4,000 columns, which often outnumber the rows."""
    width = count(rng, 500, 4000)
    n = min(n, count(rng, 60, 1_200_000 // width))
    m = count(rng, 1, min(40, max(n // 6, 3)))
    Z = composed.latents(rng, n, m)
    Z *= composed.axis_lengths(rng, Z.shape[1])
    chosen = one_of(rng, [rotated, composed.fourier_features, composed.network], [2, 1, 1])
    X = chosen(rng, Z, width)
    return stored(rng, composed.with_noise(rng, X, m) if rng.random() < 0.6 else X), m


def high_dimensions(rng: Rng, n: int) -> Labelled:
    """Up to 320 dimensions, or up to 1,000 where those are more than the rows."""
    n = min(n, 3000) if rng.random() < 0.5 else count(rng, 10, 900)
    m = count(
        rng,
        max(n // 2, 12) if n <= 900 and rng.random() < 0.5 else min(n, 80),
        320 if n > 900 else 1000,
    )
    Z = getattr(datasets, one_of(rng, ["gaussian", "cube", "ball", "sphere"]))(
        n, m, random_state=rng
    ).X
    Z *= np.linspace(1, one_of(rng, [1, rng.uniform(0.3, 1)]), Z.shape[1])
    maps = [rotated, composed.sheared, composed.sum_of_curves]
    chosen = one_of(rng, maps, [6, 1, 1]) if m < 160 else rotated
    width = (
        count(rng, 3 * m, 4 * m) if chosen is maps[2] else one_of(rng, [m, count(rng, m, 3 * m)])
    )
    return stored(rng, chosen(rng, (Z - Z.mean(axis=0)) / Z.std(), max(width, Z.shape[1]))), m


def bodies(rng: Rng, n: int) -> Labelled:
    """The shapes of Wissel (2017), and the curved manifolds that come in any dimension."""
    # A polytope's surface passes for the polytope in high dimensions, and is far rarer in use.
    weights = [0.25 if "surface" in name else 1 for name in _BODIES]
    name = one_of(rng, _BODIES, weights) if rng.random() < 0.7 else one_of(rng, _CURVED)
    m = count(rng, 2, min(75 if name in _BODIES else 26, _widest(n) // 2))
    X = getattr(datasets, name)(n, m, random_state=rng).X
    X = rotated(rng, X, one_of(rng, [0, count(rng, X.shape[1], 3 * X.shape[1] + 10)], [1, 2]))
    return composed.with_noise(rng, X, m) if X.shape[1] > m and rng.random() < 0.15 else X, m


def small_bodies(rng: Rng, n: int) -> Labelled:
    return bodies(rng, count(rng, 60, 600))


def noisy_bodies(rng: Rng, n: int) -> Labelled:
    """Round bodies in white noise, which may be nearly as wide as they are."""
    name = one_of(rng, ["ball", "simplex", "gaussian", "cube", "sphere"])
    m = count(rng, 1, 3 if name == "sphere" and rng.random() < 0.7 else 30)
    X = getattr(datasets, name)(n, m, random_state=rng).X
    spread = np.sqrt(X.var(axis=0).mean())
    X = rotated(rng, X, X.shape[1] + count(rng, 1, min(150, _widest(n))))
    most = 0.4 if name == "sphere" else min(0.15 * m**0.85, 1.4)
    return X + spread * most * one_of(rng, [log_uniform(rng, 0.02, 1), rng.uniform(0.3, 1)]) * (
        rng.standard_normal(X.shape)
    ), m


def curves_and_surfaces(rng: Rng, n: int) -> Labelled:
    n = n if rng.random() < 0.6 else count(rng, 25, 300)
    X, m = getattr(datasets, one_of(rng, _LOW))(n, random_state=rng)
    if rng.random() < 0.3:
        X = X * np.exp(rng.uniform(-2, 0, X.shape[1]) * (rng.random(X.shape[1]) < 0.5))
    X = rotated(rng, X, one_of(rng, [0, count(rng, 4, min(100, _widest(n)))]))
    return composed.with_noise(rng, X, m) if rng.random() < 0.3 else X, m


def blobs(rng: Rng, n: int) -> Labelled:
    """Clusters, which count by the dimension within them."""
    m, n_blobs = count(rng, 2, min(100, _widest(n))), count(rng, 2, int(np.clip(n // 25, 2, 30)))
    apart = log_uniform(rng, 2, 30) if rng.random() < 0.85 else log_uniform(rng, 30, 1e12)
    labels = rng.choice(n_blobs, n, p=rng.dirichlet(np.full(n_blobs, one_of(rng, [3, 1000]))))
    Z = composed.latents(rng, n, m)[:, :m] if rng.random() < 0.3 else rng.standard_normal((n, m))
    Z *= rng.lognormal(0, one_of(rng, [0, 0, 0.4]), (n_blobs, 1))[labels]
    if rng.random() < 0.25:
        Z = Z @ rng.normal(0, m**-0.5, (m, m))
    Z = rotated(rng, Z, one_of(rng, [0, count(rng, m, min(5 * m, _widest(n)))], [2, 1]))
    spanned = one_of(rng, [Z.shape[1], count(rng, 1, Z.shape[1])], [2, 1])
    centres = rotated(rng, rng.uniform(-1, 1, (n_blobs, spanned)), Z.shape[1])
    return Z + apart * centres[labels], m


def tables(rng: Rng, n: int) -> Labelled:
    """Columns of unlike laws and units, perhaps correlated and rounded."""
    n = n if rng.random() < 0.6 else count(rng, 80, 800)
    m = count(rng, 2, min(40, _widest(n), n // 3))
    X = np.column_stack([column(rng, n) for _ in range(m)])
    if rng.random() < 0.4:
        X += rng.normal(0, 2.5, (3, m))[rng.integers(3, size=n)]
    if rng.random() < 0.5:
        n_factors = count(rng, 1, m)
        X += (
            rng.uniform(0.3, 2.5)
            * X[:, :n_factors]
            @ rng.normal(0, n_factors**-0.5, (n_factors, m))
        )
    if rng.random() < 0.3:
        X = np.round(X * rng.uniform(4, 30, m))
    units = rng.lognormal(0, one_of(rng, [0.3, 0.6, 1.2, 2.2]), m)
    if rng.random() < 0.5:  # several columns in each of a few units, such as years and dollars
        kinds = 10 ** rng.uniform(0, rng.uniform(1, 3.5), count(rng, 3, 7))
        kinds[0] = kinds.max() * one_of(rng, [1, log_uniform(rng, 10, 3000)])
        units = kinds[np.arange(m) % len(kinds)] * rng.lognormal(0, one_of(rng, [0, 0.3]), m)
    return X * units, m


def full_rank(rng: Rng, n: int) -> Labelled:
    """Boxes, square mixtures, heavy tails and one strong direction, in all their columns."""
    m = count(rng, 2, min(60, _widest(n), n // 3))
    normal, uniform = rng.standard_normal((n, m)), rng.random((n, m))
    strong = np.where(np.arange(m) == 0, log_uniform(rng, 1.5, 25), 1)
    kinds = [
        uniform * rng.lognormal(0, rng.uniform(0.3, 1.5), m),
        uniform * np.where(rng.random(m) < 0.5, log_uniform(rng, 2, 30), 1),
        uniform * strong,
        normal * strong,
        normal @ rng.standard_normal((m, m)),
        np.exp(rng.uniform(0.5, 2.5) * normal),
        normal * composed.axis_lengths(rng, m),
    ]
    return one_of(rng, kinds, [2, 1, 1, 3, 3, 1.5, 1]), m


def independent(rng: Rng, n: int) -> Labelled:
    """Columns of one law, whole numbers among them. One may be far wider than the others."""
    n = min(max(n, 100), 8000)
    m = count(rng, *one_of(rng, [(3, 20), (20, min(200, n // 2))]))
    laws = [
        lambda: rng.standard_normal((n, m)),
        lambda: rng.random((n, m)),
        lambda: rng.exponential(size=(n, m)),
        lambda: rng.poisson(log_uniform(rng, 1, 20), (n, m)),
        lambda: rng.integers(count(rng, 3, 10), size=(n, m)),
        lambda: rng.random((n, m)) < log_uniform(rng, min(3 / m, 0.5), 0.5),
    ]
    X = one_of(rng, laws, [5, 3, 1, 1, 1, 1.5 * (m > 7)])().astype(float)
    if m <= 30 and rng.random() < 0.1:
        X *= rng.lognormal(0, one_of(rng, [0, 0.3]), m)
        X[:, 0] = one_of(rng, [X[:, 0], rng.random(n)]) * log_uniform(rng, 10, 1e4)
    return X, m


def even_steps(rng: Rng, n: int) -> Labelled:
    """Curves and surfaces in few columns, at even steps of their parameters."""
    m, parts = one_of(rng, [1, 2], [2, 1]), []
    width, n_parts = count(rng, m + 1, m + 3), one_of(rng, [1, 2, 3], [4, 2, 1])
    for _ in range(n_parts):
        sides = [count(rng, 40, 2000)] if m == 1 else [count(rng, 12, 70), count(rng, 12, 70)]
        t = np.indices(sides).reshape(m, -1).T / sides
        most = np.minimum(np.array(sides) / 20, 4 if m == 1 else 1)
        turned = np.where(
            rng.random(m) < 0.4, np.ceil(most), rng.uniform(0.3, 1, m) * most.clip(0.5)
        )
        radii = 1 - one_of(rng, [0, rng.uniform(0, 1)], [2, 1]) * t
        circles = np.ascontiguousarray(radii * np.exp(2j * np.pi * turned * t)).view(float)
        if m == 2 and rng.random() < 0.6:  # a torus, or a sphere
            ring = one_of(rng, [0, rng.uniform(1.5, 4)]) + circles[:, 2:3]
            circles = np.hstack([ring * circles[:, :2], circles[:, 3:]])
        X = np.hstack(
            [circles[:, : 2 + (circles.shape[1] == 3)], t[:, ::-1] * log_uniform(rng, 1, 10)]
        )
        X = rotated(rng, X[:, :width], width) * rng.uniform(0.5, 1)
        parts.append(X + one_of(rng, [0, 0.7], [len(parts) == 1, 1]) * rng.standard_normal(width))
    X = rotated(rng, np.vstack(parts), one_of(rng, [0, 20], [3, 1]))
    return composed.with_noise(rng, X, m) if rng.random() < 0.25 else X, m


def grids(rng: Rng, n: int) -> Labelled:
    m = min(count(rng, 1, 4), max(int(np.log(n) / np.log(6)), 1))
    shares = rng.lognormal(0, 0.6, m)
    sides = np.maximum(
        min(n, 8000) ** (1 / m) * shares / np.exp(np.log(shares).mean()), 5 + 5 * (m == 1)
    )
    X = np.indices(sides.astype(int)).reshape(m, -1).T / one_of(
        rng, [1, sides, rng.uniform(1, 3, m)]
    )
    if rng.random() < 0.4:
        bend = one_of(rng, [composed.fourier_features, composed.network, composed.rough_waves])
        X = bend(rng, (X - X.mean(axis=0)) / X.std(), 40)
    return rotated(rng, X, one_of(rng, [0, 20])), m


def turns(rng: Rng, n: int) -> Labelled:
    """A closed curve at even steps, like the views of an object on a turntable."""
    angles = np.linspace(0, 2 * np.pi, count(rng, 30, 400), endpoint=False)
    circle = np.exp(1j * angles)[:, None].view(float) * [1, rng.uniform(0.3, 1)]
    bend = one_of(rng, [composed.network, composed.rough_waves], [1, 3])
    return composed.with_noise(rng, bend(rng, 1.5 * circle, count(rng, 30, 400)), 1), 1


def rough_turns(rng: Rng, n: int) -> Labelled:
    """The same for an object with sharp edges, whose two sides may look alike."""
    steps, harmonics = np.linspace(0, 2 * np.pi, count(rng, 36, 200), False), np.arange(1, 61)
    angles = steps + rng.uniform(0, 0.4) * np.sin(2 * steps)
    sizes = harmonics ** -rng.uniform(0.6, 1.4) * rng.lognormal(0, 0.3, len(harmonics))
    sizes[::2] *= log_uniform(rng, 0.2, 1)
    waves = (sizes * np.exp(1j * angles[:, None] * harmonics)).view(float)
    return composed.sheared(rng, waves, count(rng, 120, 1000)), 1


def bands(rng: Rng, n: int) -> Labelled:
    """A sphere or another curved shape, drawn out along a few short axes."""
    m, extra = count(rng, 1, 4), count(rng, 1, 3)
    X = datasets.sphere(n, m, random_state=rng).X
    if rng.random() < 0.3:
        X, m = getattr(datasets, one_of(rng, _LOW))(n, random_state=rng)
    X = np.hstack([X, rng.random((n, extra)) * X.std() * log_uniform(rng, 0.2, 3)])
    return rotated(rng, X, one_of(rng, [0, count(rng, 5, min(60, _widest(n)))])), m + extra


def tori(rng: Rng, n: int) -> Labelled:
    """Angles as their cosines and sines."""
    n, m = min(max(n, 500), 6000), count(rng, 3, 25)
    X = np.exp(2j * np.pi * rng.random((n, m))).view(float)
    return rotated(rng, X, one_of(rng, [0, count(rng, 2 * m, 150)])), m


def outer_products(rng: Rng, n: int) -> Labelled:
    """Matrices of low rank."""
    n, rows, columns = min(max(n, 500), 6000), count(rng, 2, 9), count(rng, 3, 9)
    rank = count(rng, 1, min(rows, columns) - 1)
    X = rng.standard_normal((n, rows, rank)) @ rng.standard_normal((n, rank, columns))
    return X.reshape(n, -1), rank * (rows + columns - rank)


def mixtures(rng: Rng, n: int) -> Labelled:
    """Parts of different dimension, which touch or lie apart."""
    n, dimensions = min(max(n, 120), 6000), {count(rng, 1, 24) for _ in range(count(rng, 2, 4))}
    if is_narrow := rng.random() < 0.4:  # the highest part fills all the columns
        dimensions = {count(rng, 1, 12) for _ in range(count(rng, 2, 4))}
    width, parts = max(dimensions) if is_narrow else count(rng, 2 * max(dimensions) + 4, 120), []
    for m in dimensions:
        name = one_of(rng, ["ball", "cube", "gaussian", "sphere"], [2, 2, 2, m < width])
        Z = getattr(datasets, name)(n // 3, m, random_state=rng).X
        chosen = one_of(rng, [rotated, composed.fourier_features], [3, not is_narrow])
        X = chosen(rng, (Z - Z.mean(axis=0)) / Z.std(), width)
        X = (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).sum())
        parts.append(
            X + one_of(rng, [0, 1, 4, 100], [3, 3, 3, 1]) * rng.normal(0, width**-0.5, width)
        )
    X = np.vstack(parts)
    X += one_of(
        rng, [0, log_uniform(rng, 3e-4, 0.02)], [1 + 2 * is_narrow, 1]
    ) * rng.standard_normal(X.shape)
    return X, np.repeat(list(dimensions), n // 3)


def continua(rng: Rng, n: int) -> Labelled:
    """Ever shorter axes in many columns, like the embeddings of natural data."""
    n = min(n, 60_000)
    width = count(rng, 110, 500 if n < 6000 else 160)
    X = rng.standard_normal((n, width))
    if rng.random() < 0.08:
        return X.cumsum(axis=0), 2  # a random walk
    if rng.random() < 0.5:
        centres = rng.standard_normal((count(rng, 3, 100), width)) * rng.uniform(0.5, 2)
        X += centres[rng.integers(len(centres), size=n)]
    X /= np.arange(1, width + 1) ** rng.uniform(0.35, 1.4)
    X *= rng.lognormal(0, one_of(rng, [0, 0.25]), (n, 1))
    if rng.random() < 0.3:
        X = composed.network(rng, X / X.std(), width)
    X[:, 0] *= one_of(rng, [1, log_uniform(rng, 1, 20)])
    return X, 0


def classifiers(rng: Rng, n: int) -> Labelled:
    """The last hidden layer of a small network, some way into its training."""
    X, y = load_digits(return_X_y=True)
    seed = int(rng.integers(2**31))
    if rng.random() < 0.5:
        options = {"n_informative": 30, "n_classes": count(rng, 3, 12), "class_sep": 2.5}
        X, y = make_classification(2000, 60, **options, random_state=seed)
    X, widths = (X - X.mean(axis=0)) / X.std(), (count(rng, 32, 128), count(rng, 24, 128))
    model = MLPClassifier(widths, learning_rate_init=0.005, random_state=seed)
    for _ in range(count(rng, 2, 40)):
        model.partial_fit(X, y, classes=np.unique(y))
    for weights, bias in zip(model.coefs_[:2], model.intercepts_, strict=False):
        X = (X @ weights + bias).clip(0)
    return rng.permutation(X)[: max(n, 200)], 0


def series(rng: Rng, n: int) -> Labelled:
    """Delays of a signal from a few oscillators that noise keeps going."""
    n, signal = max(n, 500), 0
    for _ in range(count(rng, 1, 5)):
        pole = rng.uniform(0.9, 0.995) * np.exp(1j * log_uniform(rng, 0.05, 1.5))
        wave = lfilter([1], np.poly([pole, pole.conjugate()]).real, rng.standard_normal(n + 100))
        signal += wave / wave.std() * rng.lognormal(0, 0.5)
    signal = one_of(rng, [signal, np.tanh(signal / signal.std()), np.abs(signal)])
    return np.array(datasets.delay_embed(signal, count(rng, 15, min(80, _widest(n))))), 0


def oscillations(rng: Rng, n: int) -> Labelled:
    """Delays of a noisy signal with m unrelated frequencies, which trace a torus."""
    m, n = count(rng, 1, 10), max(n, 1000) * one_of(rng, [1, 8 if n < 10_000 else 1])
    phases = np.arange(n + 100)[:, None] * np.exp(rng.uniform(-2.5, 0.9, m)) + rng.uniform(0, 7, m)
    signal = np.sin(phases) @ rng.lognormal(0, 0.4, m)
    signal = one_of(rng, [signal, np.tanh(signal / signal.std())])
    signal += signal.std() * log_uniform(rng, 0.003, 0.1) * rng.standard_normal(len(signal))
    return np.array(datasets.delay_embed(signal, count(rng, 2 * m + 8, 60))), m


FAMILIES: dict[Callable[[Rng, int], Labelled], int] = {
    shapes: 6500,
    wide: 300,
    high_dimensions: 500,
    bodies: 1000,
    small_bodies: 600,
    noisy_bodies: 900,
    curves_and_surfaces: 750,
    blobs: 800,
    tables: 2000,
    full_rank: 1000,
    independent: 900,
    even_steps: 500,
    grids: 250,
    turns: 150,
    rough_turns: 150,
    bands: 300,
    tori: 100,
    outer_products: 100,
    mixtures: 600,
    continua: 600,
    classifiers: 150,
    series: 100,
    oscillations: 150,
}
"""The number of data sets from each."""


def draw(family: Callable[[Rng, int], Labelled], rng: Rng) -> Labelled:
    """One data set, of 10 to 150,000 rows."""
    sizes = [(10, 300), (300, 5000), (5000, 15_000), (15_000, 150_000)]
    weights = [2, 5, 4, 0.3] if family in (bodies, noisy_bodies) else [2.2, 6.5, 1.1, 0.2]
    return family(rng, count(rng, *one_of(rng, sizes, weights)))
