"""SSV1 and SSV2, from end to end."""

import dataclasses
import json
from functools import partial

import numpy as np
import pytest
from scipy.stats import ortho_group
from sklearn.utils.estimator_checks import check_estimator

from ssvgpu import SSV1, SSV2, MultiscaleSSV, datasets, estimate
from tests import naive
from tests.naive import assert_close

both = pytest.mark.parametrize("method", ["ssv1", "ssv2"])


@both
@pytest.mark.parametrize("dimension", [1, 2, 3, 4, 5, 6, 9, 10, 11, 16])
def test_balls(method, dimension):
    result = estimate(datasets.ball(5000, dimension, ambient=25).X, method)
    assert (result.dimension, result.lower_bound) == (dimension, False)
    assert len(result.q) == dimension + 1
    assert min(result.q[:-1]) >= 0.95 > result.q[-1]


@pytest.mark.parametrize(
    ("shape", "m", "ssv1", "ssv2"),
    [("sphere", 20, 21, 23), ("cube", 20, 19, 19), ("rectangle", 30, 24, 21), ("ball", 40, 40, 45)],
)
def test_cases_of_the_thesis(shape, m, ssv1, ssv2):
    X, _ = getattr(datasets, shape)(10_000, m, ambient=m + 20)
    assert [estimate(X, method).dimension for method in ("ssv1", "ssv2")] == [ssv1, ssv2]


def test_real_data(reference_data):
    wine = np.load(reference_data / "wine_white.npz")["X"]
    for method in ("ssv1", "ssv2"):
        result = estimate(wine, method)
        assert (result.dimension, result.n_points, result.n_duplicates) == (4, 3961, 937)
    series = np.load(reference_data / "santa_fe_d.npz")["x"]
    found = [
        int(estimate(datasets.delay_embed(series, n), m))
        for m in ("ssv1", "ssv2")
        for n in (20, 50)
    ]
    assert_close(found, [9, 12, 8, 9], atol=1)


def test_ssv1_has_no_cap_at_63():
    assert estimate(datasets.ball(400, 90, ambient=120).X, "ssv1").dimension == 90


def test_ssv1_curve_against_all_simplices():
    X = datasets.cube(40, 12).X
    found = estimate(X, "ssv1", n_simplices=20_000).q
    for d in (1, 4, 9, 10, 12):
        expected = naive.relative_volume(X, max(d + 3, 12), d) / naive.expected_volume(d, d)
        assert_close(found[d - 1], expected, rtol=5e-3)


def test_ssv2_curves_against_all_simplices():
    X = datasets.ball(40, 12).X
    options = {"n_neighbors": (7, 10), "simplex_dimensions": (3, 5), "n_simplices": 20_000}
    result = estimate(X, "ssv2", **options)
    volumes = {(k, s): naive.relative_volume(X, k, s) for k in (7, 10) for s in range(1, 6)}

    def q(k, d):
        orders = range(1, d + 1) if d <= 2 else range(2, d + 1) if d <= 5 else (4, 5)
        return min(volumes[k if d > 5 else 7, s] / naive.expected_volume(d, s) for s in orders)

    assert min(len(result.q), len(result.q_wide)) > 7
    assert_close(result.q, [q(7, d + 1) for d in range(len(result.q))], rtol=3e-3)
    assert_close(result.q_wide, [q(10, d + 1) for d in range(len(result.q_wide))], rtol=3e-3)


@both
@pytest.mark.parametrize(("shape", "m"), [("ball", 3), ("sphere", 7), ("gaussian", 18)])
def test_kernels_and_numpy_agree(cuda, method, shape, m):
    X = getattr(datasets, shape)(400, m, ambient=24).X.astype(np.float32)
    options = {"method": method, "n_queries": 40, "knn": "builtin"}
    device, host = estimate(cuda.adopt(X), **options), estimate(X, **options)
    assert (device.backend, device.dimension) == ("cuda", host.dimension)
    assert_close(device.q + device.q_wide, host.q + host.q_wide, rtol=1e-4, atol=5e-4)


@both
def test_kernels_and_numpy_stop_sampling_alike(cuda, method):
    X = datasets.cube(230, 10, ambient=14).X
    device, host = (estimate(X, method, backend=b, n_simplices=130) for b in ("cuda", "numpy"))
    assert (device.dimension, device.n_queries) == (host.dimension, host.n_queries)
    assert_close(device.q, host.q, rtol=1e-4, atol=5e-4)


@both
@pytest.mark.parametrize("seed", range(3))
def test_rotation_scale_and_row_order(method, seed):
    rng = np.random.default_rng(seed)
    X = datasets.ellipsoid(600, 5 + 4 * seed, ambient=20, noise=0.01, random_state=seed).X
    moved = rng.permutation(X) @ ortho_group.rvs(20, random_state=seed) * rng.lognormal(0, 20)
    first, second = estimate(X, method, n_queries="all"), estimate(moved, method, n_queries="all")
    assert first.dimension == second.dimension
    assert_close(first.q, second.q, rtol=1e-4, atol=1e-4)


@both
def test_sampling_grows_only_when_in_doubt(method):
    assert estimate(datasets.ball(5000, 2, ambient=9).X, method).n_queries == 100
    X = datasets.gaussian(5000, 15, ambient=30).X
    assert [estimate(X, method, n_queries=n).n_queries for n in ("auto", 7, 10**9)] == [
        1250,
        7,
        5000,
    ]


@both
@pytest.mark.parametrize(("low", "high", "share"), [(1, 10, 0.2), (3, 20, 0.05), (10, 40, 0.01)])
def test_sampling_matches_all_rows_on_mixed_data(method, low, high, share):
    rare = datasets.ball(int(5000 * share), high, ambient=50).X + 5
    X = np.vstack([datasets.ball(5000 - len(rare), low, ambient=50).X, rare])
    everything = estimate(X, method, n_queries="all").dimension
    sampled = [estimate(X, method, random_state=seed).dimension for seed in range(4)]
    assert_close(sampled, [everything] * 4, atol=1)


@both
@pytest.mark.parametrize("limit", [1, 4, 5, 10, 13, 14, 15, 100])
def test_max_dimension(method, limit):
    result = estimate(datasets.ball(2000, 14, ambient=20).X, method, max_dimension=limit)
    assert (result.dimension, result.lower_bound) == (min(limit, 14), limit < 14)
    assert ("lower bound" in repr(result)) == (limit < 14)


@both
def test_too_few_rows_for_the_dimension_give_a_lower_bound(method):
    result = estimate(datasets.gaussian(20, 500).X, method)
    assert result.lower_bound
    assert 15 <= result.dimension < 20


@both
@pytest.mark.parametrize("dimension", [1, 2, 5, 10, 12])
def test_full_dimension_is_no_lower_bound(method, dimension):
    result = estimate(datasets.ball(3000, dimension).X, method)
    assert (result.dimension, result.lower_bound) == (dimension, False)


@pytest.mark.parametrize("estimator", [MultiscaleSSV, SSV1, SSV2])
def test_seeds(estimator):
    run = partial(estimate, datasets.ball(2000, 3, ambient=5).X, estimator.method)
    assert run() == run() == estimator().fit(run.args[0]).estimate_
    assert run() == run(random_state=np.random.default_rng(0))
    for seed in (1, None, np.random.RandomState(0)):
        assert run(random_state=seed) != run()


def test_the_result_is_frozen_and_plain():
    X = datasets.ball(100, 3, ambient=5).X
    result = estimate(np.vstack([X, X[:5]]), "ssv1", max_dimension=np.int64(4))
    assert int(result) == 3
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    assert repr(result) == (
        "Estimate(dimension=3, method='ssv1', n_points=100, n_duplicates=5, backend='numpy', "
        "knn='builtin')"
    )
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.dimension = 4


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"method": "pca"}, ValueError),
        ({"metric": "manhattan"}, ValueError),
        ({"backend": "gpu"}, ValueError),
        ({"knn": None}, ValueError),
        ({"n_queries": 0}, ValueError),
        ({"n_queries": "most"}, ValueError),
        ({"n_queries": 0.5}, TypeError),
        ({"random_state": -1}, ValueError),
        ({"n_simplices": 10**12}, ValueError),
        ({"n_simplices": True}, TypeError),
        ({"tolerance": 1}, ValueError),
        ({"tolerance": np.nan}, ValueError),
        ({"max_dimension": 0}, ValueError),
        ({"n_neighbors": 12}, TypeError),
        ({"n_neighbors": (30, 12)}, ValueError),
        ({"n_neighbors": (12, 5000)}, ValueError),
        ({"simplex_dimensions": (5, 13)}, ValueError),
        ({"n_neighbours": 5}, ValueError),
        ({"n_neighbors": 3, "method": "ssv1"}, ValueError),
    ],
)
def test_parameters_out_of_range(options, error):
    with pytest.raises(error, match=next(iter(options))):
        estimate(datasets.ball(50, 2).X, **{"method": "ssv2"} | options)


@pytest.mark.parametrize(
    "estimator",
    [
        SSV1(n_neighbors=4),
        SSV1(n_neighbors=35),
        SSV2(n_neighbors=(66, 100), simplex_dimensions=(2, 32)),
    ],
)
def test_parameters_at_their_limits(backend, estimator):
    estimator.set_params(backend=backend.name, n_queries=12, n_simplices=65)
    assert estimator.fit(datasets.ball(400, 3, ambient=70).X).dimension_ in (2, 3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [MultiscaleSSV(), SSV1(), SSV2()])
def test_scikit_learn_conventions(estimator):
    check_estimator(estimator)
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(datasets.ball(50, 2).X, columns=["a", "b"])
    assert estimator.fit(frame).feature_names_in_.tolist() == ["a", "b"]
    assert not hasattr(estimator.fit(frame.to_numpy()), "feature_names_in_")
