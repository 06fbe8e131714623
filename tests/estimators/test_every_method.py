"""What every registered estimator must do."""

import json
import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group
from sklearn.neighbors import NearestNeighbors, kneighbors_graph
from sklearn.utils.estimator_checks import check_estimator

import ssvgpu
from ssvgpu import Neighborhoods, compare, datasets, estimate, find_neighbors, local_dimension
from ssvgpu.estimators import LOCAL_METHODS, METHODS
from ssvgpu.neighbors import Search
from tests.clouds import AWKWARD, SAME_POINTS
from tests.naive import assert_close

NAMES = [name for name in METHODS if name != "auto"]
NEED_ONLY_RADII = ["mle", "twonn", "gride", "mom", "mada", "mind_ml"]
NEED_ALL_ROWS = ["multiscale", "cd", "gcd"]
BALL = datasets.ball(700, 3, ambient=8).X

every_method = pytest.mark.parametrize("method", NAMES)


def run(X, method, **options):
    return estimate(X, method, **{"n_queries": "all"} | options).dimension


def refuses_ties_or(check, X, method):
    try:
        dimension = run(X, method)
    except ValueError as error:
        return "tied" in str(error) or "equal" in str(error)
    return 0 < dimension < np.inf and check(dimension)


@every_method
def test_a_ball(method):
    result = estimate(BALL, method)
    assert_close(result.dimension, 3, rtol=0.25)
    assert float(result) == result.value
    assert abs(result.value - result.dimension) < 1
    assert result.interval is None or result.interval[0] <= result.dimension <= result.interval[1]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()
    assert pickle.loads(pickle.dumps(result)) == result == estimate(BALL, method)
    assert getattr(ssvgpu, METHODS[method].__name__)().fit(BALL).estimate_ == result


@every_method
def test_rotation_scale_and_row_order(method):
    moved = np.random.default_rng(0).permutation(BALL) @ ortho_group.rvs(8, random_state=0) * 1e7
    assert_close(run(moved, method), run(BALL, method), rtol=2e-3)


@every_method
@pytest.mark.parametrize("name", SAME_POINTS)
def test_the_same_points_in_any_form(method, name):
    result = estimate(AWKWARD[name](BALL[:250]), method)
    assert_close(result.dimension, estimate(BALL[:250], method).dimension, rtol=2e-3)
    assert json.dumps(result.to_dict(), allow_nan=False)


@every_method
@pytest.mark.parametrize("distance", [100, 1e6, 1e300])
def test_a_far_outlier(method, distance):
    X = np.vstack([BALL, np.full((1, 8), distance)])
    assert_close(run(X, method), run(BALL, method), rtol=0.02)


@every_method
@pytest.mark.parametrize("apart", [1e3, 1e12])
def test_far_clusters(method, apart):
    X = np.vstack([BALL, BALL + apart])
    if method in ("cd", "gcd") and apart > 1e6:
        with pytest.raises(ValueError, match="clusters"):
            run(X, method)
    else:
        assert_close(run(X, method), run(BALL, method), rtol=0.03)


@every_method
def test_ties_are_answered_rightly_or_refused(method):
    grid = np.indices((30, 30)).reshape(2, -1).T
    counts = np.random.default_rng(0).poisson(30, (1000, 3))
    assert refuses_ties_or(lambda found: abs(found - 2) < 0.5, grid, method)
    assert refuses_ties_or(lambda found: abs(found - 3) < 0.9, counts, method)
    assert refuses_ties_or(lambda found: found > 20, np.eye(60), method)


@every_method
def test_bad_input(method):
    with pytest.raises(ValueError, match="NaN"):
        estimate(np.vstack([BALL, np.full(8, np.nan)]), method)
    with pytest.raises(ValueError, match="too few"):
        estimate(np.tile(BALL[:5], (9, 1)), method)
    with pytest.raises(ValueError, match="metric='precomputed'"):
        estimate(cdist(BALL, BALL), method)


@every_method
def test_back_ends_agree(cuda, method):
    X = BALL[:150].astype(np.float32)
    device = estimate(cuda.adopt(X), method, n_queries=30)
    assert device.backend == "cuda"
    assert_close(device.dimension, run(X, method, n_queries=30), rtol=1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@every_method
def test_scikit_learn_conventions(method):
    results = check_estimator(METHODS[method](), on_fail=None)
    errors = [result["exception"] for result in results if result["status"] == "failed"]
    # Some checks use small integers, whose ties a method may refuse.
    assert [error for error in errors if "are tied" not in f"{error} {error.__cause__}"] == []


@pytest.mark.parametrize("method", NAMES[1:])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_precomputed_distances(method, dtype):
    X = datasets.ball(300, 12, ambient=15).X[np.append(np.arange(300), [4, 4, 9])]
    result = estimate(cdist(X, X).astype(dtype), method, metric="precomputed")
    assert (result.n_points, result.n_duplicates, result.knn) == (300, 3, "precomputed")
    assert_close(result.dimension, estimate(X, method).dimension, rtol=5e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_copies_that_the_fast_formula_leaves_apart(dtype):
    X = (datasets.cube(400, 3, ambient=300).X + 0.3).astype(dtype)
    repeated = np.vstack([X, X[:200], X[:50]])
    norms = (repeated**2).sum(axis=1)
    matrix = np.sqrt(abs(norms + norms[:, None] - 2 * repeated @ repeated.T))
    result = estimate(matrix, "twonn", metric="precomputed")
    assert result.n_duplicates == 250
    assert_close(result.dimension, run(X, "twonn"), rtol=0.02)
    with pytest.raises(ValueError, match="metric='precomputed'"):
        estimate(matrix, "twonn")


@pytest.mark.parametrize("method", ["cd", "gcd"])
@pytest.mark.parametrize("jitter", [1e-7, 1e-15])
def test_one_near_copy_does_not_stretch_the_range_of_pairs(method, jitter):
    assert_close(run(np.vstack([BALL, BALL[:1] + jitter]), method), run(BALL, method), rtol=0.02)


@every_method
@pytest.mark.parametrize(("n", "n_outliers"), [(15, 1), (60, 1), (700, 25)])
def test_outliers_among_few_rows_or_in_numbers(method, n, n_outliers):
    X = np.vstack([BALL[:n], 1e6 * datasets.gaussian(n_outliers, 8).X])
    assert_close(run(X, method), run(BALL[:n], method), rtol=0.1 if n > 15 else 0.4)


def test_settings_that_would_be_ignored_are_refused():
    with pytest.raises(ValueError, match="pass metric to compare"):
        compare(BALL, {"mle": {"metric": "cosine"}})
    with pytest.raises(ValueError, match="Euclidean"):
        estimate(find_neighbors(BALL), "mle", metric="cosine")


def test_precomputed_distances_on_a_device(cuda):
    matrix, methods = cdist(BALL[:60], BALL[:60]), ["ssv2", "mle", "lpca", "cd"]
    found = compare(cuda.adopt(matrix), methods, metric="precomputed")
    expected = [estimate(BALL[:60], method).dimension for method in methods]
    assert_close([result.dimension for result in found.values()], expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("X", "method", "message"),
    [
        (BALL, "mle", "square"),
        (cdist(BALL, BALL), "auto", "needs coordinates"),
        (cdist(BALL, BALL, "cosine"), "mle", "sqrt"),
        (cdist(BALL, BALL) ** 2, "mle", "sqrt"),
        (kneighbors_graph(BALL, 20), "mle", "mode='distance'"),
        (BALL @ BALL.T, "mle", "not similarities"),
        (np.triu(cdist(BALL, BALL)), "mle", "not similarities"),
    ],
)
def test_precomputed_refusals(X, method, message):
    with pytest.raises(ValueError, match=message):
        estimate(X, method, metric="precomputed")


def test_ssv1_refuses_distances_that_no_points_have(backend):
    X = datasets.gaussian(60, 40).X
    with pytest.raises(ValueError, match="Euclidean"):
        estimate(cdist(X, X, "cityblock"), "ssv1", metric="precomputed", backend=backend.name)


@every_method
def test_neighbour_graphs(method):
    ranked = np.sort(cdist(BALL, BALL))
    graphs = [
        Neighborhoods.from_distances(ranked[:, :101]),
        Neighborhoods.from_distances(ranked[:, 100:0:-1]),
        kneighbors_graph(BALL, 100, mode="distance"),
    ]
    for graph in graphs:
        if method in NEED_ONLY_RADII:
            assert_close(run(graph, method, metric="precomputed"), run(BALL, method), rtol=1e-6)
        else:
            with pytest.raises(ValueError, match="Pass the points"):
                run(graph, method, metric="precomputed")


def test_a_graph_of_a_line_keeps_its_first_neighbour():
    line = datasets.cube(2000, 1).X
    graph = Neighborhoods.from_distances(NearestNeighbors(n_neighbors=300).fit(line).kneighbors())
    assert_close(run(graph, "twonn"), run(line, "twonn"), rtol=1e-6)


def test_neighbour_graph_refusals():
    ranked = np.sort(cdist(*[np.vstack([BALL, BALL[3]])] * 2))
    with pytest.raises(ValueError, match=r"distance 0 in 2 row.*row 3\. Drop repeated"):
        Neighborhoods.from_distances(ranked[:, :9])
    with pytest.raises(ValueError, match="needs 20 neighbours, and was given 8"):
        estimate(find_neighbors(BALL, 8), "mle")


@pytest.fixture
def searched(monkeypatch):
    """The test points of every search."""
    queries, search = [], Search.neighborhoods
    monkeypatch.setattr(
        Search, "neighborhoods", lambda self, rows, k: queries.extend(rows) or search(self, rows, k)
    )
    return queries


@pytest.mark.parametrize("n_queries", ["auto", "all"])
def test_compare_searches_each_row_once(searched, n_queries):
    X, methods = datasets.ball(3000, 6, ambient=9).X, [n for n in NAMES if n not in NEED_ALL_ROWS]
    results = compare(X, methods, n_queries=n_queries)
    assert len(searched) == len(set(searched))
    assert results == {method: estimate(X, method, n_queries=n_queries) for method in methods}
    assert [line.split()[0] for line in repr(results).splitlines()[1:]] == methods


def test_neighbourhoods_are_reused(searched):
    found = find_neighbors(BALL)
    assert np.array_equal(found.index, np.argsort(cdist(BALL, BALL))[:, :101])
    methods = [name for name in NAMES if name not in NEED_ALL_ROWS]
    results, values = compare(found, methods), local_dimension(found, "mle")
    assert len(searched) == len(BALL)
    assert [r.dimension for r in results.values()] == [estimate(BALL, m).dimension for m in methods]
    assert_close(values, local_dimension(BALL, "mle"))


@pytest.mark.parametrize("method", LOCAL_METHODS)
def test_local_dimensions_average_to_the_estimate(backend, method):
    values = backend.to_host(local_dimension(backend.adopt(BALL[:40]), method, n_neighbors=15))
    mean = 1 / np.mean(1 / values) if method == "mle" else values.mean()
    assert_close(mean, run(BALL[:40], method, n_neighbors=15), rtol=1e-5)
