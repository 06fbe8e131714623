"""The classical estimators against their formulas, written out from coordinates."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist, pdist

from ssvgpu import datasets, estimate
from ssvgpu.estimators.classical import danco
from ssvgpu.neighbors import with_source
from tests.naive import assert_close

X = datasets.ellipsoid(200, 5, ambient=7).X
ORDER = np.argsort(cdist(X, X))
R = np.take_along_axis(cdist(X, X), ORDER, axis=1)


def likeliest(log_density):
    return minimize_scalar(lambda d: -log_density(d).sum(), bounds=(1, 30), method="bounded").x


def mle(k, offset=1):
    return (k - offset) / np.log(R[:, k, None] / R[:, 1:k]).sum(axis=1)


def twonn():
    logs = np.sort(np.log(R[:, 2] / R[:, 1]))[:180, None]
    return np.linalg.lstsq(logs, -np.log(1 - np.arange(1, 181) / 200))[0][0]


def ratio(inner, outer):
    rho = R[:, inner] / R[:, outer]
    return likeliest(
        lambda d: stats.beta(inner, outer - inner).logpdf(rho**d) + np.log(d * rho ** (d - 1))
    )


def tle(q, neighbors):
    """Each distance is that of the ball through w, among those that slide from x out to q's."""
    r = np.linalg.norm(neighbors[-1] - q)
    logs = [2 * math.log(np.linalg.norm(x - q) / r) for x in neighbors]
    for x, v in itertools.permutations(neighbors, 2):
        for w in (v, 2 * q - v):
            # |x + t (q - x) - w| = t r
            a, b, c = r**2 - (q - x) @ (q - x), 2 * (q - x) @ (w - x), (w - x) @ (w - x)
            logs.append(math.log(2 * c / (b + math.sqrt(b * b + 4 * a * c))))
    return -2 * len(neighbors) ** 2 / sum(logs)


def ess(local):
    pairs = list(itertools.combinations(local - local.mean(axis=0), 2))
    areas = sum(math.sqrt(a @ a * (b @ b) - (a @ b) ** 2) for a, b in pairs)
    skewness = areas / sum(math.sqrt(a @ a * (b @ b)) for a, b in pairs)
    return np.interp(
        skewness, [0, 2 / np.pi, np.pi / 4, 0.84883, 0.88357, 0.90541, 0.92039], range(1, 8)
    )


def lpca(local):
    values = np.linalg.svdvals(local - local.mean(axis=0)) ** 2
    return (values > 0.05 * values[0]).sum()


def cd():
    distances = pdist(X)
    radii = np.geomspace(distances.min(), distances.max(), 21)
    slopes = np.diff(np.log([(distances <= r * (1 + 1e-12)).sum() for r in radii])) / np.diff(
        np.log(radii)
    )
    windows = [slopes[i - 2 : i + 3] for i in range(2, 18) if slopes[i]]
    return min(windows, key=lambda w: abs(w - w[2]).sum() / w[2]).mean()


def gcd():
    sizes, weights = np.ceil(200 / np.arange(1, 6)), 1 / np.arange(1, 6)

    def slope(m):
        widths = R[:, 1].mean() * (200 * np.log(sizes) / sizes / np.log(200)) ** (1 / m)
        sums = [(1 - (pdist(X) / h) ** 2).clip(0).mean() / h**m for h in widths]
        return abs(np.polyfit(np.log(widths), np.log(sums), 1, w=np.sqrt(weights))[0])

    return min(range(1, 8), key=slope)


THESIS_MLE = {"min_k": 10, "unbiased": True, "average": "arithmetic"}
REFERENCES = [
    ("mle", {}, lambda: stats.hmean(mle(20))),
    ("mle", THESIS_MLE, lambda: np.mean([mle(k, 2) for k in range(10, 21)])),
    ("twonn", {}, twonn),
    ("gride", {}, lambda: ratio(1, 2)),
    ("gride", {"rank": 6}, lambda: ratio(6, 12)),
    ("mind_ml", {}, lambda: ratio(1, 21)),
    ("mom", {}, lambda: np.mean(R[:, 1:101].mean(1) / (R[:, 100] - R[:, 1:101].mean(1)))),
    ("mada", {}, lambda: np.mean(1 / np.log2(R[:, 20] / R[:, 10]))),
    ("tle", {"n_neighbors": 8}, lambda: np.mean([tle(X[i[0]], X[i[1:9]]) for i in ORDER])),
    ("dd", {}, lambda: np.mean([(d := pdist(X[i[:30]])).mean() ** 2 / d.var() / 2 for i in ORDER])),
    ("ess", {"n_neighbors": 12}, lambda: np.mean([ess(X[i[1:13]]) for i in ORDER])),
    ("lpca", {}, lambda: np.mean([lpca(X[i[1:101]]) for i in ORDER])),
    ("lpca", {"n_neighbors": 5}, lambda: np.mean([lpca(X[i[1:6]]) for i in ORDER])),
    ("cd", {}, cd),
    ("gcd", {}, gcd),
]


@pytest.mark.parametrize(("method", "options", "reference"), REFERENCES)
def test_formulas(method, options, reference):
    found = estimate(X, method, n_queries="all", **options).dimension
    assert_close(found, reference(), rtol=5e-3 if method == "cd" else 1e-4)


@pytest.mark.parametrize("m", [1, 2, 7, 40])
def test_danco_calibration_matches_a_real_ball(m):
    def summary(search):
        found = search.neighborhoods(search.points.distinct, 11)
        return danco._summary(danco.DANCo()._measure(found), 11)

    measured = with_source(datasets.ball(4000, m).X, summary, "euclidean", "numpy", "auto", False)
    assert_close(danco._ball(4000, 11, m), measured, rtol=0.03 if m > 1 else 0.15)


@pytest.mark.parametrize("m", [1, 3, 16, 150])
def test_danco_is_unbiased_on_balls(m):
    assert_close(estimate(datasets.ball(2000, m, ambient=200).X, "danco").dimension, m, rtol=0.04)


@pytest.mark.parametrize("method", ["mle", "twonn", "mada", "ess"])
def test_sampling_error_and_intervals(method):
    cloud = datasets.gaussian(30_000, 6).X.astype(np.float32)
    results = [estimate(cloud, method, random_state=seed) for seed in range(10)]
    found = np.array([result.dimension for result in results])
    assert found.std() < 0.015 * found.mean()
    assert sum(low < found.mean() < high for low, high in (r.interval for r in results)) >= 7
    assert min(result.n_queries for result in results) < 30_000


@pytest.mark.parametrize("method", ["gride", "cd"])
def test_scale_curves_see_past_noise(method):
    scales = estimate(datasets.cube(4000, 2, ambient=10, noise=0.004).X, method).scales
    radii, dimensions = np.array([(scale.radius, scale.dimension) for scale in scales]).T
    assert (np.diff(radii) > 0).all()
    assert dimensions[radii < 0.02].max() > 3
    assert_close(np.interp(0.08, radii, dimensions), 2, rtol=0.1)
