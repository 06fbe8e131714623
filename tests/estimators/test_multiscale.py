"""The default method, from end to end."""

import json
from functools import partial
from importlib.resources import files

import numpy as np
import pytest
from scipy import stats

from ssvgpu import datasets, estimate
from ssvgpu.estimators.multiscale.decide import network
from tests.clouds import AWKWARD, SAME_POINTS
from tests.naive import assert_close


def normal(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def dimensions(result):
    return [scale.dimension for scale in result.scales]


RESOLVED = {
    "line": lambda: datasets.cube(500, 1, ambient=5),
    "simplex": lambda: datasets.simplex(5000, 30, ambient=50),
    "unequal axes": lambda: datasets.rectangle(5000, 20, ambient=40),
    "sphere": lambda: datasets.sphere(5000, 16, ambient=30),
    "paraboloid": lambda: datasets.paraboloid(5000, 20, ambient=40),
    "swiss roll": lambda: datasets.swiss_roll(2500),
    "coil": lambda: datasets.coil(2500),
    "network": lambda: datasets.random_network(4000, 20),
    "Fourier features": lambda: datasets.fourier_features(4000, 10),
    "full": lambda: datasets.gaussian(2500, 20),
    "hundreds": lambda: datasets.gaussian(2500, 250, ambient=400),
    "fewer rows than columns": lambda: datasets.ball(200, 12, ambient=2000),
    "torus": lambda: (np.exp(2j * np.pi * datasets.cube(3000, 15).X).view(float), 15),
    "matrices of rank one": lambda: (
        (normal(3000, 5, 1) * normal(3001, 1, 6)[:0:-1]).reshape(3000, -1),
        10,
    ),
}


@pytest.mark.parametrize("name", RESOLVED)
def test_clean_data_are_resolved(name):
    X, truth = RESOLVED[name]()
    result = estimate(X)
    assert (result.dimension, result.verdict, result.noise) == (truth, "resolved", None)
    assert truth - 1 <= result.interval[0] <= truth == result.interval[1]
    assert f"dimension of {truth} (90%" in result.advice


@pytest.mark.parametrize(
    ("shape", "m", "ambient", "noise"),
    [
        ("ball", 2, 100, 0.01),
        ("simplex", 4, 6, 0.05),
        ("sphere", 3, 50, 0.03),
        ("fourier_features", 2, 256, 0.05),
    ],
)
def test_noise_is_seen_through_and_measured(shape, m, ambient, noise):
    result = estimate(getattr(datasets, shape)(10_000, m, ambient=ambient, noise=noise).X)
    assert result.dimension == m
    # Noise in only two more columns could as well be two short axes.
    assert result.verdict == "resolved" or result.alternative == ambient == m + 2
    assert_close(result.noise, noise, rtol=0.1)


def test_noise_that_differs_among_columns():
    levels = np.linspace(0.004, 0.02, 60)
    result = estimate(datasets.sphere(4000, 3, ambient=60).X + levels * normal(4000, 60))
    assert result.dimension == 3
    assert_close(result.noise, np.sqrt(np.mean(levels**2)), rtol=0.1)


@pytest.mark.parametrize("m", [6, 12])
def test_the_hull_of_a_curled_manifold_is_not_its_dimension(m):
    result = estimate(datasets.linked_discs(2500, m, ambient=6 * m).X)
    assert result.verdict in ("scale-dependent", "ambiguous")
    assert result.interval[0] <= m <= result.interval[1]
    assert abs(result.dimension - m) <= m / 4


def student(seed):
    return stats.multivariate_t(np.zeros(6), df=3, seed=seed).rvs(5000)


def arm(joints):
    angles = np.random.default_rng(0).uniform(-1.2, 1.2, (4000, joints)).cumsum(axis=1)
    return np.exp(1j * angles).cumsum(axis=1).view(float)


@pytest.mark.parametrize(
    "make",
    [
        lambda: normal(4000, 200) / np.arange(1, 201) ** 0.7,
        lambda: arm(14),
    ],
    ids=["power law", "chain of ever shorter levers"],
)
def test_data_without_a_single_dimension(make):
    result = estimate(make())
    assert (result.verdict, result.noise, result.lower_bound) == ("scale-dependent", None, False)
    assert "no single dimension" in result.advice


def test_a_mixture_of_dimensions_is_ambiguous():
    result = estimate(
        np.vstack([datasets.ball(1500, m, ambient=9, random_state=m).X for m in (1, 2, 5)])
    )
    assert (result.verdict, result.interval) == ("ambiguous", (1, 5))
    assert "stratify" in result.advice


def test_heavy_noise():
    result = estimate(datasets.simplex(10_000, 20, ambient=100, noise=0.05).X)
    assert result.dimension == 20
    assert_close(result.noise, 0.05, rtol=0.05)


def clusters(count, size):
    return np.repeat(datasets.ball(count, 8, ambient=30).X, size, 0) + 1e-3 * normal(
        count * size, 30
    )


@pytest.mark.parametrize(
    ("make", "truth"),
    [
        (lambda: normal(5000, 50) + 10 * normal(5, 50)[np.arange(5000) % 5], 50),
        (lambda: clusters(50, 100), 30),
        (lambda: datasets.cube(5000, 10).X * [3, *[1] * 9], 10),
        (lambda: arm(6), 6),
        (lambda: normal(500, 500).cumsum(axis=0), 2),
        (lambda: np.exp(2j * np.pi * datasets.cube(1000, 12).X).view(float), 12),
        (lambda: datasets.sphere(1000, 1, ambient=400, noise=0.05).X, 1),
        *[(partial(student, seed), 6) for seed in range(6)],
    ],
)
def test_traps_give_no_wrong_answer_that_is_resolved(make, truth):
    result = estimate(make())
    assert result.interval[0] <= truth <= result.interval[1]
    assert result.verdict != "resolved" or result.dimension == truth


def test_few_rows_widen_the_interval():
    few, many = (estimate(datasets.random_network(n, 12).X) for n in (60, 4000))
    assert few.interval[0] < many.interval[0] <= 12 <= many.interval[1] < few.interval[1]


def test_few_rows_of_a_flat_body():
    assert estimate(datasets.ball(100, 30, ambient=50).X).dimension == 30


@pytest.mark.parametrize(
    "X", [normal(100, 1000), normal(500, 768), normal(10, 50), np.eye(200)], ids=np.shape
)
def test_undersampled_data_give_a_lower_bound(X):
    result = estimate(X)
    assert (result.verdict, result.lower_bound) == ("undersampled", True)
    assert len(X) / 2 <= result.dimension == result.interval[0] < len(X)
    assert result.interval[1] == X.shape[1]
    assert "at least" in result.advice


def test_max_dimension():
    X = datasets.ball(1000, 8, ambient=12).X
    assert [estimate(X, max_dimension=n).lower_bound for n in (7, 8)] == [True, False]
    assert estimate(X, max_dimension=3).dimension == 3


@pytest.mark.parametrize(("copies", "jitter"), [(2, 1e-9), (5, 3e-3), (20, 1e-3)])
@pytest.mark.parametrize(("shape", "m"), [("ball", 8), ("random_network", 10), ("sphere", 2)])
def test_near_copies_fake_nothing(shape, m, copies, jitter):
    X = np.repeat(getattr(datasets, shape)(1000, m, ambient=200).X, copies, axis=0)
    result = estimate(X + jitter * X.std() * normal(*X.shape))
    assert result.dimension == m
    assert result.near_copies > 0.5


@pytest.mark.parametrize("n_copied", [1, 20, 300])
def test_near_copies_of_some_rows(n_copied):
    X = normal(1500, 100) / np.arange(1, 101) ** 0.7
    result = estimate(np.vstack([X, *[X[:n_copied] * (1 + i * 1e-9) for i in (1, 2, 3)]]))
    assert_close(result.dimension, estimate(X).dimension, rtol=0.1)


def test_rounded_copies_under_cosine():
    X = datasets.ball(3000, 5, ambient=20).X + 1
    assert estimate(np.vstack([X, 3 * X]).astype(np.float16), metric="cosine").dimension == 5


def test_scales_of_a_ball():
    result = estimate(datasets.ball(10_000, 5, ambient=9).X * 7)
    assert_close(dimensions(result), [5] * len(result.scales), rtol=0.05)
    radii = [scale.radius for scale in result.scales]
    assert radii == sorted(radii)
    assert_close(radii[0], 7 * (8 / 10_000) ** 0.2, rtol=0.1)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()


@pytest.mark.parametrize("name", SAME_POINTS)
def test_awkward_arrays_give_the_same_scales(name):
    X = datasets.sphere(1000, 4, ambient=8).X
    result = estimate(AWKWARD[name](X))
    assert (result.dimension, result.verdict) == (4, "resolved")
    assert_close(dimensions(result), dimensions(estimate(X)), rtol=1e-3)
    assert json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("seed", range(3))
def test_rotation_scale_and_row_order(seed):
    rng = np.random.default_rng(seed)
    X = datasets.sphere(250, 2 + 2 * seed, ambient=20, noise=0.01, random_state=seed).X
    scale = rng.lognormal(0, 20)
    first = estimate(X)
    turned = estimate(X @ stats.ortho_group.rvs(20, random_state=seed) * scale)
    shuffled = estimate(rng.permutation(X))
    for other in (turned, shuffled):
        assert (first.dimension, first.verdict) == (other.dimension, other.verdict)
    assert_close([first.value, *dimensions(first)], [turned.value, *dimensions(turned)], rtol=1e-6)
    assert_close([first.noise] * 2, [turned.noise / scale, shuffled.noise], rtol=1e-9)
    # Up to 32 neighbours every row is a test point. The wider scales take a sample of them.
    assert_close(dimensions(first)[:3], dimensions(shuffled)[:3], rtol=1e-9)


@pytest.mark.parametrize("case", ["curved", "noisy", "uneven noise", "copies", "equations"])
def test_kernels_and_numpy_agree(cuda, case):
    X = (datasets.sphere if case == "curved" else datasets.cube)(200, 3, ambient=12).X
    if case == "equations":
        X = np.exp(2j * np.pi * datasets.cube(200, 3).X).view(float)
    elif case == "copies":
        X = np.vstack([X[:100], X[:100] + 1e-6])
    elif case != "curved":
        X += normal(200, 12) * (0.01 if case == "noisy" else np.geomspace(0.001, 0.01, 12))
    device, host = (estimate(X, backend=name, n_queries=32) for name in ("cuda", "numpy"))
    assert (device.dimension, device.interval) == (host.dimension, host.interval)
    assert_close(dimensions(device), dimensions(host), rtol=1e-9)
    assert_close(device.value, host.value, rtol=1e-3)
    assert_close(device.noise or 0, host.noise or 0, rtol=1e-6)


TOO_HIGH = pytest.mark.xfail(reason="12, with the known 9 inside its interval", strict=True)


@pytest.mark.parametrize("length", [20, pytest.param(35, marks=TOO_HIGH), 50])
def test_santa_fe(reference_data, length):
    series = np.load(reference_data / "santa_fe_d.npz")["x"]
    assert 8 <= estimate(datasets.delay_embed(series, length)).dimension <= 11


def test_no_turning_object_is_resolved_above_two(reference_data):
    results = map(estimate, np.load(reference_data / "coil20.npz")["X"].reshape(20, 72, -1))
    assert [r for r in results if r.verdict == "resolved" and r.dimension > 2] == []


def test_image_embeddings(reference_data):
    X = np.load(reference_data / "cifar10_dinov2.npz")["X"]
    whole, first, second = estimate(X), estimate(X[:2500]), estimate(X[2500:])
    assert {whole.verdict, first.verdict, second.verdict} == {"scale-dependent"}
    assert_close(first.dimension, second.dimension, rtol=0.12)


def test_the_result_follows_from_the_probabilities():
    result = estimate(normal(1000, 200) / np.arange(1, 201) ** 0.8)
    p, chances = np.array(list(result.probabilities.items())).T
    assert_close(chances.sum(), 1, atol=1e-12)
    assert 0.89 < chances[(result.interval[0] <= p) & (p <= result.interval[1])].sum() < 0.97
    grid = np.geomspace(*result.interval, 500)
    smoothed = stats.norm.pdf(np.log(grid)[:, None], np.log(p), 0.3) @ chances
    assert_close(float(result), grid[smoothed.argmax()], rtol=0.005)
    assert result.dimension == p[np.searchsorted(chances.cumsum(), 0.5)]


def test_the_standard_error_matches_the_scatter_between_samples():
    rng = np.random.default_rng(0)
    results = [estimate(rng.normal(size=(600, 150)) / np.arange(1, 151) ** 0.8) for _ in range(20)]
    stated = np.mean([result.standard_error for result in results])
    assert 0.5 < stated / np.std([result.value for result in results], ddof=1) < 2


def test_q_is_the_volume_ratio_of_ssv2():
    X = datasets.ball(3000, 4, ambient=9).X
    assert_close(estimate(X).q, estimate(X, "ssv2").q, rtol=0.05, atol=0.01)


@pytest.mark.parametrize(
    ("make", "truth"),
    [
        *[(partial(datasets.ball, 10, m, ambient=50), m) for m in (1, 2, 5)],
        (partial(datasets.sphere, 10, 2, ambient=50), 2),
        (partial(datasets.gaussian, 10, 30), 30),
        (partial(datasets.sphere, 1_000_000, 5), 5),
        (partial(datasets.gaussian, 2500, 500, ambient=600), 500),
    ],
)
def test_the_ends_of_the_fitted_sizes_and_beyond(make, truth):
    result = estimate(make().X)
    assert result.interval[0] <= truth <= result.interval[1]
    assert result.verdict != "resolved" or result.dimension == truth


def test_the_weights_are_small():
    assert len((files(network.__package__) / network.WEIGHTS).read_bytes()) < 200_000
