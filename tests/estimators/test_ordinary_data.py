"""The default method on what a new user tries first: tables, clusters and embeddings."""

import itertools

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine, make_blobs, make_circles, make_moons
from sklearn.neural_network import MLPClassifier

from ssvgpu import datasets, estimate, local_dimension, stratify
from ssvgpu.manifold import Isomap, embedding_dimension
from tests.naive import assert_close


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def covers(result, truth):
    return result.interval[0] <= truth <= result.interval[1]


def test_a_rectangle(rng):
    X = rng.random((3000, 2)) * [1, 5]
    assert (estimate(X).dimension, estimate(X).verdict) == (2, "resolved")
    assert Isomap().fit_transform(X).shape[1] == embedding_dimension(X) == 2
    assert np.mean(local_dimension(X) == 2) > 0.99


@pytest.mark.parametrize(("m", "centres"), [(10, 2), (3, 2), (10, 5), (40, 3)])
def test_blobs_count_by_the_dimension_within_them(m, centres):
    X = make_blobs(2000, m, centers=centres, random_state=1)[0]
    assert estimate(X).dimension == m
    assert stratify(X).dimensions == (m,)


def test_a_grid_with_unequal_spacings():
    X = np.array(list(itertools.product(np.linspace(0, 1, 100), np.linspace(0, 1, 20))))
    assert estimate(X).dimension == embedding_dimension(X) == 2


STEPS = np.linspace(0, 2 * np.pi, 100, endpoint=False)
EVEN_CURVES = {
    "helix": np.c_[STEPS, np.cos(3 * STEPS), np.sin(3 * STEPS)],
    "spiral": np.c_[STEPS * np.cos(2 * STEPS), STEPS * np.sin(2 * STEPS)],
    "moons": make_moons(200, shuffle=False)[0],
    "circles": make_circles(500, shuffle=False)[0],
}


@pytest.mark.parametrize("name", EVEN_CURVES)
def test_a_curve_at_even_steps(name):
    result = estimate(EVEN_CURVES[name])
    assert (result.dimension, result.verdict, result.noise) == (1, "resolved", None)


@pytest.mark.parametrize(
    ("law", "width"),
    [("normal", 50), ("normal", 64), ("uniform", 40), ("poisson", 50), ("bits", 50)],
)
def test_independent_columns(rng, law, width):
    shape = (3000, width)
    result = estimate(rng.random(shape) < 0.5 if law == "bits" else getattr(rng, law)(size=shape))
    assert result.dimension == width
    assert result.verdict == "resolved" or law in ("poisson", "bits")  # whose distances are tied


@pytest.mark.parametrize(("low", "high"), [(1, 3), (2, 3), (2, 6), (3, 10)])
def test_a_stratum_that_fills_the_columns(rng, low, high):
    flat = np.pad(rng.random((1000, low)), ((0, 0), (0, high - low)))
    assert stratify(np.vstack([flat, rng.random((1000, high)) + 1])).dimensions == (low, high)


def test_a_far_cluster_of_another_dimension_is_not_lost(rng):
    line = np.pad(rng.random((600, 1)), ((0, 0), (0, 4)))
    result = estimate(np.vstack([line, rng.random((400, 5)) + 100]))
    assert (result.verdict, result.interval) == ("ambiguous", (1, 5))


def test_clusters_whose_centres_lie_in_a_plane(rng):
    centres = np.pad(rng.random((10, 2)), ((0, 0), (0, 8)))
    assert estimate(centres.repeat(200, axis=0) + rng.normal(0, 0.01, (2000, 10))).dimension == 10


def test_a_column_in_a_far_larger_unit(rng):
    result = estimate(rng.normal(size=(1000, 5)) * [1e4, 10, 8, 12, 15])
    assert (result.verdict, result.interval) == ("ambiguous", (1, 5))
    assert "standardise" in result.advice


def test_a_lower_bound_holds_under_both_readings(rng):
    result = estimate(rng.normal(size=(1500, 10)) * [8, *[1] * 9], max_dimension=5)
    assert (result.dimension, result.lower_bound) == (1, True)


def test_raw_tables():
    assert estimate(load_iris().data).dimension in (3, 4)
    wine = estimate(load_wine().data)
    assert covers(wine, 13)
    assert "One direction holds 99% of the variance" in wine.advice


@pytest.mark.parametrize("width", [2, 3, 5, 10, 20, 50])
def test_a_square_mixture(rng, width):
    assert covers(estimate(rng.normal(size=(2000, width)) @ rng.normal(size=(width, width))), width)


@pytest.mark.parametrize("factor", [2, 4])
def test_one_wide_column(rng, factor):
    result = estimate(rng.standard_normal((3000, 10)) * [factor, *[1] * 9])
    assert result.dimension == 10
    assert ("One direction holds" in result.advice) == (factor == 4)


def test_a_line_in_noise_has_two_readings(rng):
    result = estimate(rng.standard_normal((3000, 10)) * [12, *[1] * 9])
    assert (result.verdict, result.interval) == ("ambiguous", (1, 10))
    assert {result.dimension, result.alternative} == {1, 10}
    assert "It is 1 if" in result.advice
    assert "and 10 if" in result.advice


def test_a_power_law_with_one_strong_direction(rng):
    X = rng.standard_normal((3000, 256)) / np.sqrt(np.arange(1, 257))
    plain, strong = estimate(X), estimate(X * [3, *[1] * 255])
    assert 30 < strong.value < 100
    assert_close(strong.value, plain.value, rtol=0.25)
    assert (strong.verdict, strong.noise) == ("scale-dependent", None)


def test_heavy_tails(rng):
    assert covers(estimate(rng.lognormal(0, 2, (3000, 10))), 10)


@pytest.mark.parametrize("n", [30, 50, 100])
@pytest.mark.parametrize("shape", ["swiss_roll", "torus", "s_curve", "cylinder"])
def test_few_rows_of_a_surface(shape, n):
    assert covers(estimate(getattr(datasets, shape)(n, ambient=50).X), 2)


def test_a_circle_in_wide_noise():
    result = estimate(datasets.sphere(1000, 1, ambient=50, noise=0.15).X)
    assert result.dimension == 1
    assert_close(result.noise, 0.15, rtol=0.05)
    assert "because noise fills further directions" in result.advice


def like_embeddings(rng, n, width=384):
    """Clusters whose axes shrink steadily."""
    X = rng.standard_normal((n, width)) + rng.standard_normal((40, width))[rng.integers(40, size=n)]
    return X / np.arange(1, width + 1) ** 0.75


def test_an_outsized_direction_as_in_gpt2(rng):
    X = like_embeddings(rng, 600)
    X[:, 0] *= 8
    result = estimate(X)
    assert result.verdict == "scale-dependent"
    assert_close(result.value, result.scales[0].dimension, rtol=0.3)


def layers(rng, count):
    """The digits after each block of a random residual network."""
    X = load_digits().data / 4 @ rng.normal(0, 1 / 8, (64, 256))
    for _ in range(count):
        X = X + np.tanh((X - X.mean(axis=0)) @ rng.normal(0, 1 / 16, (256, 256))) / 2
        yield X


def test_neighbouring_layers_agree(rng):
    values = np.array([float(estimate(X)) for X in layers(rng, 5)])
    assert ((values > 7) & (values < 18)).all()
    assert abs(np.diff(np.log(values))).max() < 0.15


def test_the_seed_hardly_matters(rng):
    *_, X = layers(rng, 5)
    values = [float(estimate(X, random_state=seed)) for seed in range(5)]
    assert 0 < np.std(values) < 0.03 * np.mean(values)


def test_training_shows_no_collapse_that_did_not_happen():
    X, y = load_digits(return_X_y=True)
    model, values = MLPClassifier((64, 32), random_state=0), []
    for n_epochs in (20, 80):
        for _ in range(n_epochs):
            model.partial_fit(X / 16, y, classes=range(10))
        hidden = X / 16
        for weights, bias in zip(model.coefs_[:2], model.intercepts_, strict=False):
            hidden = (hidden @ weights + bias).clip(0)
        values.append(float(estimate(hidden)))
    assert 5 < min(values) <= max(values) < 1.35 * min(values)


def test_a_short_text_gets_a_wide_interval_and_no_bound(rng):
    words = like_embeddings(rng, 35)[rng.integers(35, size=66)]
    result = estimate(words + like_embeddings(rng, 66))
    assert (result.verdict, result.lower_bound) == ("scale-dependent", False)
    assert 5 < result.dimension < 25
    assert result.interval[1] > 1.5 * result.interval[0]


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("gpt2_pooled", 17, 30),
        ("dino_layer2", 9, 14),
        ("dino_layer5", 16, 25),
        ("mlp_step200", 6, 8),
        ("mlp_step1000", 6, 8),
        ("short_text", 7, 15),
    ],
)
def test_real_embeddings(reference_data, name, low, high):
    X = np.load(reference_data / "hard_embeddings.npz")[name]
    results = [estimate(X, random_state=seed) for seed in range(4)]
    assert all(low <= result.dimension <= high and not result.lower_bound for result in results)
    values = list(map(float, results))
    assert np.std(values) < 0.03 * np.mean(values)


SWEEPS = {
    "a column's width": lambda Z, step: Z[:, :6] * [step, *[1] * 5],
    "a strong direction": lambda Z, step: Z / np.sqrt(np.arange(1, 129)) * [step, *[1] * 127],
    "noise": lambda Z, step: datasets.sphere(len(Z), 3, ambient=20).X + 0.02 * step * Z[:, :20],
    "clusters": lambda Z, step: Z[:, :8] + step * (np.arange(len(Z)) % 2)[:, None],
}


@pytest.mark.parametrize("name", SWEEPS)
def test_small_changes_move_the_value_little(rng, name):
    Z = rng.standard_normal((500, 128))
    results = [estimate(SWEEPS[name](Z, 1.1**i)) for i in range(32)]
    for before, after in itertools.pairwise(results):
        is_contested = "ambiguous" in (before.verdict, after.verdict)
        assert is_contested or abs(after.value / before.value - 1) <= 0.2
