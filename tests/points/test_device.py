"""Whatever is on a GPU stays there, or is refused with the cause."""

import sys
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from ssvgpu import datasets, estimate
from ssvgpu.points import as_matrix
from tests.emulation import arrays, fake_cupy
from tests.emulation import cudf as fake_cudf

DISC = datasets.ball(60, 2, ambient=5).X.astype(np.float32)


def interface_of(array, **more):
    """An object that offers nothing but ``__cuda_array_interface__``."""
    fields = {"shape": array.shape, "typestr": array.dtype.str, "data": (array.data.ptr, False)}
    return SimpleNamespace(owner=array, __cuda_array_interface__={"version": 3, **fields, **more})


def dlpack_of(array):
    return SimpleNamespace(__dlpack__=array.__dlpack__, __dlpack_device__=array.__dlpack_device__)


def like_numba(array):
    return SimpleNamespace(shape=array.shape, dtype=array.dtype, **vars(interface_of(array)))


CONTAINERS = {
    "interface": interface_of,
    "list of rows": list,
    "tuple of rows": tuple,
    "rows by DLPack": lambda X: [dlpack_of(row) for row in X],
    "rows by interface": lambda X: [interface_of(row) for row in X],
    "shards by interface": lambda X: [interface_of(X[:25]), interface_of(X[25:])],
    "shards with a shape": lambda X: [like_numba(X[:25]), like_numba(X[25:])],
}


@pytest.fixture
def to_cudf(cuda, monkeypatch):
    """Makes a cuDF frame, or series, from what a function makes of the pandas module."""
    pandas = pytest.importorskip("pandas")
    if cuda.xp is fake_cupy:
        monkeypatch.setitem(sys.modules, "cudf", fake_cudf)
    allocator = cuda.xp.cuda.get_allocator()
    cudf = pytest.importorskip("cudf")
    cuda.xp.cuda.set_allocator(allocator)  # which that import replaces
    return lambda make: cudf.from_pandas(make(pandas))


@pytest.mark.parametrize("name", CONTAINERS)
def test_containers(cuda, name):
    X = cuda.adopt(DISC)
    found = estimate(CONTAINERS[name](X), "mle")
    assert found.backend == "cuda"
    assert found == estimate(X, "mle")


@pytest.mark.parametrize("name", CONTAINERS)
def test_reading_a_container_downloads_nothing(emulated, name):
    assert as_matrix(CONTAINERS[name](emulated.adopt(DISC))).shape == DISC.shape
    assert arrays.state.largest_download == 0


@pytest.mark.gpu
@pytest.mark.parametrize("cuda", ["gpu"], indirect=True)
@pytest.mark.parametrize("contain", [lambda X: X, list], ids=["tensor", "rows"])
def test_torch(cuda, contain):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    X = torch.tensor(DISC, device="cuda", requires_grad=True)
    assert estimate(contain(X), "mle") == estimate(cuda.adopt(DISC), "mle")


def test_an_interface_is_read_in_place_on_its_gpu_after_its_stream(emulated, monkeypatch):
    runtime, X = fake_cupy.cuda.runtime, emulated.adopt(DISC)
    monkeypatch.setattr(runtime, "streamSynchronize", Mock())
    monkeypatch.setattr(runtime, "pointerGetAttributes", lambda _: SimpleNamespace(device=1))
    read = as_matrix(interface_of(X, stream=77))
    assert (read.data.ptr, read.device.id) == (X.data.ptr, 1)
    runtime.streamSynchronize.assert_called_once_with(77)


def test_rows_are_joined_on_their_own_gpu(emulated):
    with emulated.xp.cuda.Device(1):
        rows = list(emulated.adopt(DISC))
    assert as_matrix(rows).device.id == 1
    with pytest.raises(ValueError, match="row 0 is on GPU 1 and row 60 on GPU 0"):
        estimate([*rows, emulated.adopt(DISC)[0]])


@pytest.mark.parametrize(
    ("contain", "message"),
    [
        (lambda X: [*X, X[0, :3]], "ragged: 1 row.*row 60 with 3"),
        (lambda X: [*X, DISC[0]], "row 0 is on GPU 0 and row 60 on the host"),
        (lambda X: [DISC[0].tolist(), *X], "row 0 is on the host and row 1 on GPU 0"),
        (lambda X: list(X[0]), r"2-D.*\(5,\)"),
        (lambda X: interface_of(X, mask=interface_of(X > 0)), "masked values"),
    ],
)
def test_refusals(cuda, contain, message):
    with pytest.raises(ValueError, match=message):
        estimate(contain(cuda.adopt(DISC)))


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda pd: pd.DataFrame(DISC), DISC),
        (lambda pd: pd.DataFrame(DISC).assign(n=3), np.c_[DISC, np.full(60, 3, np.float32)]),
        (lambda pd: pd.Series(DISC.tolist()), DISC.astype(np.float64)),
    ],
    ids=["frame", "frame with counts", "series of lists"],
)
def test_cudf(cuda, to_cudf, make, expected):
    X = to_cudf(make)
    np.testing.assert_array_equal(cuda.to_host(as_matrix(X)), expected, strict=True)
    assert estimate(X, "mle") == estimate(cuda.adopt(expected), "mle")


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda pd: pd.DataFrame(DISC).assign(label="7"), TypeError, "'label'.*not plain numbers"),
        (lambda pd: pd.DataFrame({"e": DISC.tolist()}), TypeError, r"'e'.*X\[name\]"),
        (lambda pd: pd.DataFrame(DISC).shift(-2), ValueError, "Column 0.*missing.* 2 row.*row 58"),
        (lambda pd: pd.Series(DISC[:, 0]), ValueError, r"2-D.*\(60,\)"),
        (lambda pd: pd.Series([[1.0, 2.0], [3.0]]), ValueError, "ragged.*row 1"),
        (lambda pd: pd.Series([[1.0, 2.0], None]), ValueError, "missing.*row 1"),
        (lambda pd: pd.Series([[1.0, 2.0], [3.0, None]]), ValueError, "missing.* 1 row.*row 1"),
        (lambda pd: pd.Series([[[1.0]], [[3.0]]]), ValueError, "lists of lists"),
    ],
)
def test_cudf_refusals(to_cudf, make, error, message):
    with pytest.raises(error, match=message):
        estimate(to_cudf(make))
