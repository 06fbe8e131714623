import pickle

import numpy as np
import pytest
from scipy.spatial import procrustes
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import manifold as reference
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

import ssvgpu
from ssvgpu import datasets
from ssvgpu.manifold import ClassicalMDS, Isomap
from tests.emulation.arrays import state
from tests.naive import assert_close

ROLL, NEW = np.split(datasets.swiss_roll(900, ambient=6).X, [800])
MODELS = {
    "exact": Isomap(n_components=2),
    "landmarks": Isomap(n_components=2, n_landmarks=40),
    "mds": ClassicalMDS(n_components=2),
}


@pytest.fixture(params=MODELS)
def model(request):
    return clone(MODELS[request.param])


def assert_same(Y, expected, atol=1e-8):
    """Equal but for the axes' signs."""
    assert_close(Y * np.sign((Y * expected).sum(axis=0)), expected, atol=atol)


def unrolled(X):
    return np.column_stack([(X[:, 0] ** 2 + X[:, 2] ** 2) / 2, X[:, 1]])


@pytest.mark.parametrize("n", [200, 800])
def test_exact_isomap_equals_scikit_learns(n):
    ours = Isomap(n_components=3, n_neighbors=8, n_landmarks="all").fit(ROLL[:n])
    theirs = reference.Isomap(n_components=3, n_neighbors=8).fit(ROLL[:n])
    assert_same(ours.embedding_, theirs.embedding_)
    assert_same(ours.transform(NEW), theirs.transform(NEW))
    if n == 200:
        geodesics = squareform(theirs.dist_matrix_, checks=False)
        r = [np.corrcoef(geodesics, pdist(theirs.embedding_[:, :d]))[0, 1] for d in (1, 2, 3)]
        assert_close(ours.residual_variance_[:3], 1 - np.square(r), atol=1e-12)


@pytest.mark.parametrize("shape", [(300, 8), (40, 300), (700, 500)])
def test_mds_of_points_and_of_distances_equal_pca(shape):
    rng = np.random.default_rng(0)
    X, new = np.split(rng.standard_normal(shape) / np.arange(1, shape[1] + 1) + 100, [-5])
    pca, mds = PCA(3, svd_solver="full").fit(X), ClassicalMDS(n_components=3).fit(X)
    given = ClassicalMDS(n_components=3, metric="precomputed").fit(squareform(pdist(X)))
    for model, queries in (mds, new), (given, cdist(new, X)):
        assert_same(model.embedding_, pca.transform(X))
        assert_same(model.transform(queries), pca.transform(new))
    assert_close(mds.residual_variance_, given.residual_variance_, atol=1e-9)


def test_isomap_of_distances_equals_that_of_points():
    model = Isomap(n_components=2).fit(ROLL)
    given = Isomap(n_components=2, metric="precomputed").fit(squareform(pdist(ROLL)))
    assert_close(given.embedding_, model.embedding_, atol=1e-8)
    assert_close(given.transform(cdist(NEW, ROLL)), model.transform(NEW), atol=1e-8)


def test_the_default_unrolls_a_sheet_as_exact_isomap_does():
    X = datasets.swiss_roll(2500).X
    model = Isomap().fit(X)
    assert model.embedding_.shape == (2500, 2)
    assert procrustes(model.embedding_, unrolled(X))[2] < 0.003
    assert procrustes(model.embedding_, Isomap(n_landmarks="all").fit_transform(X))[2] < 1e-5
    assert model.residual_variance_[1] < model.residual_variance_[0] / 10


def test_the_default_graph_leaps_between_layers_less_than_the_plain_one():
    rolls = [datasets.swiss_roll(700, random_state=seed).X for seed in range(6)]
    careful, plain = (
        sum(procrustes(model.fit_transform(X), unrolled(X))[2] > 0.03 for X in rolls)
        for model in (Isomap(n_components=2), Isomap(n_components=2, n_neighbors=10))
    )
    assert careful < plain


def test_equal_eigenvalues_keep_an_even_circle_round():
    X = np.exp(2j * np.pi * np.arange(900) / 900).view(float).reshape(-1, 2)
    radii = np.linalg.norm(Isomap().fit_transform(X), axis=1)
    assert np.ptp(radii) < 1e-9


@pytest.mark.parametrize("cls", [Isomap, ClassicalMDS])
def test_the_thesiss_paraboloid_gets_three_coordinates(cls):
    assert cls().fit_transform(datasets.stretched_paraboloid(10_000).X).shape == (10_000, 3)


def test_transform_repeats_the_fit_for_any_number_of_rows(model):
    Y = model.fit_transform(ROLL)
    assert_close(model.transform(ROLL), Y, atol=1e-9)
    assert_close(pickle.loads(pickle.dumps(model)).transform(ROLL[7:8]), Y[7:8], atol=1e-9)


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_rotation_scale_order_and_repeats_change_nothing(model, scale):
    rng, Y = np.random.default_rng(0), model.fit_transform(ROLL)
    order = rng.permutation(np.append(np.arange(800), np.arange(100)))
    axes, expected = np.linalg.qr(rng.standard_normal((6, 6)))[0], model.transform(NEW)
    assert_close(
        model.fit_transform((ROLL @ axes + 50)[order] * scale) / scale, Y[order], atol=1e-7
    )
    assert_close(model.transform((NEW @ axes + 50) * scale) / scale, expected, atol=1e-7)


def test_every_form_of_input_gives_the_same_coordinates(model, tmp_path):
    da = pytest.importorskip("dask.array")
    X = (ROLL * 1000).astype(np.int16)
    np.save(tmp_path / "X.npy", X)
    Y, new = model.fit_transform(X.astype(float)), model.transform(NEW * 1000)
    forms = X, X.astype(">f4"), np.array_split(X, 3), tmp_path / "X.npy", da.from_array(X, 300)
    for form in (*forms, ssvgpu.find_neighbors(X)):
        assert_close(model.fit_transform(form), Y, atol=1e-6)
        assert_close(model.transform(NEW * 1000), new, atol=1e-6)
    for form in forms:
        assert_close(model.transform(form), Y, atol=1e-6)


def test_the_cosine_metric_is_the_euclidean_one_on_unit_rows(model):
    X, new = (Z / np.linalg.norm(Z, axis=1, keepdims=True) for Z in (ROLL + 9, NEW + 9))
    Y, placed = model.fit_transform(X), model.transform(new)
    assert_close(model.set_params(metric="cosine").fit_transform(ROLL + 9), Y, atol=1e-9)
    assert_close(model.transform(NEW + 9), placed, atol=1e-9)


def test_near_copies_keep_their_own_coordinates_and_spoil_nothing():
    X = datasets.swiss_roll(1000).X.repeat(4, axis=0)
    X += 1e-4 * np.random.default_rng(0).standard_normal(X.shape)
    model = Isomap().fit(X)
    assert procrustes(model.embedding_, unrolled(X))[2] < 0.01
    assert len(np.unique(model.embedding_, axis=0)) == 4000
    assert_close(model.transform(X), model.embedding_, atol=0.01)


def test_a_gpu_gives_the_same_coordinates_and_keeps_the_points(model, cuda):
    X, new = (np.tile(Z, 40) for Z in (ROLL[:150], NEW[:9]))
    Y, placed = model.fit_transform(X), model.transform(new)
    state.largest_download = 0
    results = model.fit_transform(cuda.adopt(X)), model.transform(cuda.adopt(new))
    assert state.largest_download < X.size / 10
    for result, expected in zip(results, (Y, placed), strict=True):
        assert_close(cuda.to_host(result), expected, atol=1e-7)
    assert_close(model.transform(new), placed, atol=1e-7)


def test_a_disconnected_graph_is_joined_or_refused_with_its_sizes(caplog, backend):
    X = backend.adopt(np.vstack([datasets.ball(n, 2).X + n for n in (30, 50, 40)]))
    Y = backend.to_host(Isomap(n_components=2).fit_transform(X))
    assert "3 components, of 50, 40, 30 distinct rows" in caplog.text
    assert np.corrcoef(pdist(Y), pdist(backend.to_host(X)))[0, 1] > 0.999
    with pytest.raises(ValueError, match="of 50, 40, 30 distinct rows"):
        Isomap(n_components=2, disconnected="raise").fit(X)


def test_axes_that_the_data_lack_are_zero(model, caplog):
    X = np.linspace(0, 1, 600)[:, None] ** 2 * [3, 4]
    Y = model.set_params(n_components=4).fit_transform(X)
    assert_close(pdist(Y[::20]), pdist(X[::20]), atol=1e-9)
    assert not Y[:, 1:].any()
    assert "Only 1 of the 4 coordinates" in caplog.text


def test_data_frames_keep_their_names(model):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(ROLL, columns=list("abcdef"), index=np.arange(800) + 5)
    Y = model.set_output(transform="pandas").fit_transform(frame)
    assert list(Y.columns) == [f"{type(model).__name__.lower()}{i}" for i in range(2)]
    assert Y.index.equals(frame.index)
    with pytest.raises(ValueError, match="feature names"):
        model.transform(frame[list("bacdef")])


def test_bad_input_is_refused_with_its_cause(model):
    with pytest.raises(NotFittedError):
        model.transform(NEW)
    model.fit(ROLL)
    cases = {
        "row 100": np.vstack([NEW, NEW[0] + np.inf]),
        "5 features": NEW[:, 1:],
        "0 sample": NEW[:0],
    }
    for cause, bad in cases.items():
        with pytest.raises(ValueError, match=cause):
            model.transform(bad)


@pytest.mark.parametrize(
    "options",
    [{"n_components": 0}, {"n_components": 801}, {"n_components": 2.0}, {"n_components": "two"},
     {"n_neighbors": 800}, {"n_landmarks": 1}, {"n_landmarks": None}, {"disconnected": "drop"}],
)  # fmt: skip
def test_bad_parameters_are_named(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        Isomap(**options).fit(ROLL)


def test_exact_isomap_states_its_limit():
    with pytest.raises(ValueError, match="at most 20,000 landmarks"):
        Isomap(n_landmarks="all").fit(datasets.ball(20_001, 2).X)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("cls", [Isomap, ClassicalMDS])
def test_scikit_learns_checks(cls):
    check_estimator(cls(n_components=2))
