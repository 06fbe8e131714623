"""Every input is read rightly or refused with its cause."""

import json

import ml_dtypes
import numpy as np
import pytest
from scipy import sparse

from ssvgpu import datasets, estimate
from ssvgpu.points import Points, as_matrix
from tests.clouds import AWKWARD, SAME_POINTS
from tests.naive import assert_close

CLEAN = datasets.ball(300, 4, ambient=8).X
every_method = pytest.mark.parametrize("method", ["multiscale", "ssv1", "ssv2"])
CONTAINERS = {
    "list": lambda X: X.tolist(),
    "list of rows": list,
    "objects": lambda X: X.astype(object),
    "long double": lambda X: X.astype(np.longdouble),
    "unmasked": np.ma.array,
    "frame": lambda X: as_frame(X),
    "nullable frame": lambda X: as_frame(X).astype("Float64"),
    "mixed frame": lambda X: as_frame(X).assign(flag=True, count=3),
    "torch": lambda X: pytest.importorskip("torch").tensor(X, requires_grad=True),
}


def as_frame(X):
    return pytest.importorskip("pandas").DataFrame(X)


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_arrays_get_the_clean_answer(engine, name):
    X = AWKWARD[name](CLEAN)
    before = X.copy()
    options = {"method": "ssv2", "n_queries": 24, "n_simplices": 100, "tolerance": 0.3}
    result = estimate(X, backend=engine.backend.name, knn=engine.name, **options)
    assert result.dimension == 4
    assert X.tobytes() == before.tobytes()
    if name in SAME_POINTS:
        assert result.n_points == 300
        assert_close(result.q, estimate(CLEAN, **options).q, atol=2e-3)


@every_method
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_arrays_of_high_dimension(method, name):
    X = datasets.ball(3000, 14, ambient=20).X
    assert estimate(AWKWARD[name](X), method).dimension == estimate(X, method).dimension == 14


@every_method
@pytest.mark.parametrize("distance", [1e3, 1e8, 1e300])
def test_an_outlier_inside_the_neighbourhoods(backend, method, distance):
    X = np.vstack([datasets.ball(24, 10, ambient=30).X, np.full((1, 30), distance)])
    result = estimate(X, method, backend=backend.name)
    assert json.dumps(result.to_dict(), allow_nan=False)
    assert result.dimension == 10


@every_method
def test_constant_columns_do_not_raise_a_full_dimension(method):
    X = datasets.ball(2000, 30).X
    assert estimate(np.hstack([X, np.ones((2000, 20))]), method).dimension == 30
    assert estimate(X, method).dimension == 30


@every_method
@pytest.mark.parametrize(("side", "dimension"), [(500, 1), (40, 2), (12, 3), (8, 4)])
def test_grids(method, side, dimension):
    grid = np.indices([side] * dimension).reshape(dimension, -1).T
    assert estimate(np.hstack([grid, grid]), method).dimension == dimension


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers(name):
    assert_close(estimate(CONTAINERS[name](CLEAN), "ssv2").q, estimate(CLEAN, "ssv2").q, atol=1e-3)


def test_bfloat16_tensors_and_jax_arrays():
    X = CLEAN.astype(ml_dtypes.bfloat16)
    torch, jnp = pytest.importorskip("torch"), pytest.importorskip("jax.numpy")
    assert estimate(torch.tensor(X.astype(np.float32)).bfloat16()) == estimate(X)
    assert estimate(jnp.asarray(X), backend="numpy") == estimate(X)


def test_frames_keep_their_precision_and_size():
    frame = as_frame(CLEAN.astype(np.float32)).assign(nnz=range(300), flag=True)
    assert as_matrix(frame).dtype == np.float32
    assert as_matrix(frame.assign(nnz=2**24 + 1))[0, -2] == 2**24 + 1
    integers = (CLEAN * 1000).astype(np.int64) + 2**60
    assert np.array_equal(as_matrix(as_frame(integers).astype("Int64")), integers)


def test_frames_with_text_or_gaps():
    with pytest.raises(TypeError, match=r"text in 300 cell.*column 'label'"):
        estimate(as_frame(CLEAN).assign(label="7"))
    with pytest.raises(ValueError, match=r"NaN.* 1 row.*row 0"):
        estimate(as_frame(CLEAN).astype("Float64").shift())


def test_memory_maps(tmp_path):
    np.save(tmp_path / "X.npy", CLEAN)
    assert estimate(np.load(tmp_path / "X.npy", mmap_mode="r")) == estimate(CLEAN)


def test_repeats_are_dropped_wherever_they_stand(backend):
    rng = np.random.default_rng(0)
    X = rng.integers(-1, 2, size=(500, 4)) * rng.choice([-1.0, 1.0], (500, 4))  # with -0
    points = Points.check(X, backend, "euclidean")
    first = np.sort(np.unique(X + 0, axis=0, return_index=True)[1])
    assert np.array_equal(backend.to_host(points.distinct), first)
    assert points.n_duplicates == 500 - len(first)


def test_a_shared_fingerprint_drops_no_distinct_row(backend, monkeypatch):
    collided = (backend.xp.zeros((2, 300), np.uint64), backend.xp.ones(300))
    monkeypatch.setattr(backend, "scan", lambda data: collided)
    assert len(Points.check(CLEAN, backend, "euclidean")) == 300


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scaled_copies_are_repeats_under_cosine(backend, dtype):
    lengths = np.random.default_rng(0).lognormal(0, 10, (900, 1))
    points = Points.check((np.tile(CLEAN, (3, 1)) * lengths).astype(dtype), backend, "cosine")
    assert backend.to_host(points.distinct).tolist() == list(range(300))


@pytest.mark.parametrize("scale", [1e-310, 1, 1e308])
def test_cosine_is_euclidean_on_unit_rows(scale):
    units = CLEAN / np.linalg.norm(CLEAN, axis=1, keepdims=True)
    result = estimate(CLEAN * scale, "ssv2", metric="cosine")
    assert result.dimension == 3
    assert_close(result.q, estimate(units, "ssv2").q, atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_values_that_are_not_finite(backend, dtype, value):
    X = CLEAN.astype(dtype)
    X[[41, 299], [7, 0]] = value
    with pytest.raises(ValueError, match=r"NaN or infinity in 2 row.*row 41\. Drop"):
        estimate(X, backend=backend.name)


def test_zero_rows_under_cosine(backend):
    X = CLEAN.copy()
    X[[8, 9, 10]] = 0
    with pytest.raises(ValueError, match=r"only zeros.* in 3 row.*row 8\..*drop"):
        estimate(X, metric="cosine", backend=backend.name)


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (CLEAN[:0], ValueError, "too few distinct rows: 0 sample"),
        (CLEAN[:9], ValueError, "9 sample.*at least 10"),
        (np.tile(CLEAN[:3], (50, 1)), ValueError, "only 3 distinct among its 150"),
        (np.zeros((50, 3)), ValueError, "only 1 distinct"),
        (CLEAN[:, :0], ValueError, "0 feature"),
        (CLEAN[:, 0], ValueError, r"2-D.*\(300,\).*reshape\(-1, 1\)"),
        (np.zeros((20, 8, 8, 3)), ValueError, r"images.*reshape\(len\(X\), -1\)"),
        (None, ValueError, "NoneType"),
        ("embeddings.npy", ValueError, "embeddings.npy: There is no such file"),
        ([[1, 2], [3, 4], [5]], ValueError, "ragged: 1 row.*row 2"),
        (CLEAN + 0j, ValueError, "Complex.*X.real"),
        (CLEAN.astype(str), TypeError, "text in 2,400 cell.*row 0"),
        (np.ma.masked_greater(np.eye(20)[::-1] * np.arange(20), 17), ValueError, "masked.* 2 row"),
        (np.zeros((20, 2), "datetime64[s]"), TypeError, "dtype datetime64"),
        (sparse.csr_array(CLEAN), TypeError, "sparse.*toarray"),
    ],
)
def test_refusals(X, error, message):
    with pytest.raises(error, match=message):
        estimate(X)
