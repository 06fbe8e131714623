"""Dimensions of rows, strata, classes and layers."""

import numpy as np
import pytest

from ssvgpu import datasets, estimate, estimate_groups, local_dimension, profile, stratify
from tests.naive import assert_close


def touching(n, overlap, noise=0.0):
    """A line, a square and a 5-ball, which meet at their edges or else pass through each other."""
    X = np.zeros((3, n, 10))
    X[0, :, :1] = datasets.cube(n, 1).X * 2 + (-1 if overlap else 1)
    X[1, :, :2] = datasets.cube(n, 2).X * 2 - [1 if overlap else 3, 1]
    X[2, :, :5] = datasets.ball(n, 5).X
    if overlap:
        X[0] = np.roll(X[0], 2, axis=1)
    X = X.reshape(-1, 10)
    return X + noise * np.random.default_rng(0).normal(size=X.shape), np.repeat([0, 1, 2], n)


def test_local_dimension_of_a_mixture():
    X, parts = touching(1000, overlap=False)
    assert np.mean(local_dimension(X) == np.array([1, 2, 5])[parts]) > 0.95


def test_local_dimension_sees_past_noise_and_near_copies():
    assert np.median(local_dimension(datasets.cube(1000, 1, ambient=10, noise=0.005).X)) == 1
    copies = np.repeat(datasets.ball(400, 8, ambient=30).X, 10, axis=0)
    assert np.median(local_dimension(copies + 1e-4 * datasets.gaussian(4000, 30).X)) == 8


def test_local_dimension_without_a_collapse():
    values = local_dimension(datasets.ball(3000, 40, ambient=60).X)
    assert_close(np.median(values), 40, rtol=0.1)


def test_local_dimension_stays_on_the_device_and_maps_repeats_back(backend):
    X = np.vstack([datasets.ball(60, 30).X, datasets.ball(60, 2, ambient=30).X + 9])
    rows = np.append(np.arange(120), np.random.default_rng(0).integers(120, size=50))
    values = local_dimension(backend.adopt(X[rows]))
    assert isinstance(values, backend.xp.ndarray)
    assert_close(backend.to_host(values), local_dimension(X)[rows], rtol=1e-6)
    assert isinstance(local_dimension(X, backend=backend.name), np.ndarray)


@pytest.mark.parametrize(
    "X", [np.eye(50), np.arange(10)[:, None], np.indices((9, 9)).reshape(2, -1).T]
)
def test_local_dimension_is_finite_on_ties(X):
    values = local_dimension(X)
    assert ((values > 0.5) & (values <= X.shape[1])).all()


@pytest.mark.parametrize(
    ("overlap", "noise"), [(False, 0), (True, 0), (False, 0.003), (True, 0.003)]
)
def test_stratify_shapes_that_touch(overlap, noise):
    X, parts = touching(1500, overlap, noise)
    strata = stratify(X)
    assert strata.dimensions == (1, 2, 5)
    assert np.mean(strata.labels == parts) > 0.9


@pytest.mark.parametrize(("shape", "m"), [("ball", 5), ("gaussian", 30), ("random_network", 8)])
def test_one_dimension_is_one_stratum(shape, m):
    strata = stratify(getattr(datasets, shape)(2000, m, ambient=64).X)
    assert strata.dimensions == (m,)
    assert not strata.labels.any()


def test_stratify_on_a_device(cuda):
    X = np.vstack([datasets.cube(80, m, ambient=6).X + m for m in (3, 1)])
    strata = stratify(cuda.adopt(np.vstack([X, X[:2]])), n_neighbors=16)
    assert cuda.to_host(strata.labels).tolist() == [1] * 80 + [0] * 80 + [1, 1]


def test_groups(backend):
    clouds = {"b": datasets.ball(60, 2, ambient=6).X, "a": datasets.ball(60, 4, ambient=6).X}
    X = np.stack(list(clouds.values()), axis=1).reshape(120, 6)
    pd = pytest.importorskip("pandas")
    results = estimate_groups(backend.adopt(X), pd.Series(["b", "a"] * 60), n_queries=16)
    assert {name: (r.dimension, r.backend) for name, r in results.items()} == {
        "a": (4, backend.name),
        "b": (2, backend.name),
    }
    assert results.to_frame()["n_points"].to_dict() == {"a": 60, "b": 60}


def test_profile():
    layers = {"late": datasets.ball(300, 2, ambient=9).X, 0: datasets.ball(200, 5).X}
    assert profile(layers, method="ssv1") == {k: estimate(X, "ssv1") for k, X in layers.items()}
    frame = profile(layers).to_frame()
    assert frame.index.tolist() == ["late", 0]
    assert frame[["dimension", "verdict"]].to_numpy().tolist() == [[2, "resolved"], [5, "resolved"]]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda X: estimate_groups(X, [0] * 49), ValueError, "each of 50 rows"),
        (lambda X: estimate_groups(X, np.zeros((50, 2))), ValueError, r"shape \(50, 2\)"),
        (lambda X: estimate_groups(X, [0] * 48 + [np.nan, None]), ValueError, "2 row.*row 48"),
        (lambda X: estimate_groups(X, [0] * 47 + ["rare"] * 3), ValueError, "In 'rare'.*too few"),
        (lambda X: profile([X]), TypeError, "map names"),
        (lambda X: profile({"conv": X[..., None]}), ValueError, "In 'conv'.*flatten"),
        (lambda X: local_dimension(X, n_neighbors=2), ValueError, "n_neighbors"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(datasets.ball(50, 2).X)
