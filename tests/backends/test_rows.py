"""The primitives that read the user's matrix."""

import math
import mmap

import ml_dtypes
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ssvgpu.backends import Rows
from tests import naive
from tests.emulation.arrays import wrap
from tests.naive import assert_close

FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]
INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]
LAYOUTS = {
    "C": lambda X: X,
    "transposed": lambda X: X.T,
    "strided": lambda X: X[::2, 1::3],
    "reversed": lambda X: X[::-1, ::-1],
}


def all_distances(backend, rows):
    index = backend.xp.arange(len(rows.data))
    every = backend.xp.tile(index, (len(index), 1))
    return backend.to_host(backend.distances(rows, every, rows, index))


@pytest.mark.parametrize("dtype", [bool, *INTEGERS, *FLOATS])
def test_every_dtype_is_read_exactly(backend, dtype):
    X = (np.random.default_rng(0).normal(size=(20, 37)) * 30).round(1)
    X = (X > 0 if dtype is bool else abs(X) if np.dtype(dtype).kind == "u" else X).astype(dtype)
    rows = Rows(backend.adopt(X))
    offsets = backend.offsets(rows, backend.xp.arange(20), rows[3:4], 0.5, np.float64)
    assert_close(backend.to_host(offsets), (X.astype(float) - X[3].astype(float)) / 2)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_every_16_bit_value_is_decoded(backend, dtype):
    X = np.arange(2**16, dtype=np.uint16).view(dtype).reshape(-1, 32)
    with np.errstate(invalid="ignore"):
        expected = X.astype(float)
    finite = np.flatnonzero(np.isfinite(expected).all(axis=1))
    data = backend.adopt(X)
    read = backend.offsets(Rows(data), backend.xp.asarray(finite), None, 1.0, np.float64)
    assert_close(backend.to_host(read), expected[finite])
    moderate = finite[(abs(np.log2(abs(expected[finite]) + 2.0**-30)) < 35).all(axis=1)]
    read = backend.offsets(Rows(data), backend.xp.asarray(moderate), None, 1.0, np.float32)
    assert_close(backend.to_host(read), expected[moderate], atol=1e-37)
    magnitudes = backend.to_host(backend.run(lambda: backend.scan(data))[1])
    assert np.array_equal(np.flatnonzero(np.isfinite(magnitudes)), finite)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_distances_in_any_layout(backend, layout):
    X = np.random.default_rng(0).normal(size=(40, 70)).astype(np.float32)
    view = LAYOUTS[layout]
    assert_close(
        all_distances(backend, Rows(view(backend.adopt(X)))), cdist(view(X), view(X)), rtol=1e-14
    )


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [(np.float32, 1e-42), (np.float32, 1e38), (np.float64, 1e-300), (np.float64, 1e300)],
)
def test_distances_at_the_ends_of_the_range(backend, dtype, scale):
    X = (np.random.default_rng(0).uniform(-3, 3, size=(8, 5)) * scale).astype(dtype)
    expected = naive.distances(X, range(8))
    assert_close(all_distances(backend, Rows(backend.adopt(X))), expected, rtol=1e-14)


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_64_bit_integers_keep_their_low_digits(backend, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [low, low + 1, high - 3, high, 2**32 - 1, 2**32]
    expected = [[float(abs(a - b)) for b in values] for a in values]
    rows = Rows(backend.adopt(np.array(values, dtype)[:, None]))
    assert_close(all_distances(backend, rows), expected, rtol=1e-15)


def test_weights_scale_the_rows(backend):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(9, 40)), rng.random(9)
    rows = Rows(backend.adopt(X), backend.xp.asarray(weights))
    scaled = X * weights[:, None]
    assert_close(all_distances(backend, rows), cdist(scaled, scaled), rtol=1e-14)
    lengths = backend.distances(rows, backend.xp.arange(9)[:, None], None, None)
    assert_close(backend.to_host(lengths)[:, 0], np.linalg.norm(scaled, axis=1), rtol=1e-14)


def test_offsets_are_clamped_so_that_squares_stay_finite(backend):
    X = np.array([[-3e38, 1], [3e38, 2]], np.float32)
    rows = Rows(backend.adopt(X))
    block = backend.offsets(rows, backend.xp.arange(2), rows[:1], 4.0, np.float32)
    block = backend.to_host(block)
    assert block.dtype == np.float32
    assert block[1, 1] == 4
    assert 1e12 < block[1, 0] < math.sqrt(np.finfo(np.float32).max) / 1e6


def test_scan_gives_equal_fingerprints_to_equal_rows_only(backend):
    signs = 1.0 - 2 * (np.arange(256)[:, None] >> np.arange(8) & 1)
    X = np.vstack([signs, np.eye(8), np.where(np.eye(8), 1, -0.0), signs * 3]).astype(np.float32)
    fingerprints, magnitudes = map(backend.to_host, backend.scan(backend.adopt(X)))
    for half in fingerprints:
        assert np.array_equal(half[:, None] == half, cdist(X, X) == 0)
    assert_close(magnitudes, abs(X).max(axis=1))


@pytest.mark.parametrize(("n", "n_columns"), [(2, 1), (13, 32), (33, 70), (70, 33)])
@pytest.mark.parametrize(("dtype", "atol"), [(np.float64, 1e-12), (np.float32, 1e-4)])
def test_local_distances(backend, n, n_columns, dtype, atol):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(100, n_columns)) + 1e4).astype(np.float32)
    index, scales = rng.integers(100, size=(3, n)), rng.random(3)
    found = backend.local_distances(
        Rows(backend.adopt(X)), backend.xp.asarray(index), backend.xp.asarray(scales), dtype
    )
    expected = [cdist(X[i], X[i], "sqeuclidean") * s**2 for i, s in zip(index, scales, strict=True)]
    has_46_bits = getattr(backend, "_real", None) == "Twofold"
    assert_close(backend.to_host(found), expected, rtol=1e-13 * has_46_bits, atol=atol)


@pytest.mark.parametrize(
    ("n", "n_columns", "rank"), [(2, 1, 1), (9, 40, 3), (40, 7, 7), (130, 200, 20)]
)
def test_local_spectra(backend, n, n_columns, rank):
    rng = np.random.default_rng(0)
    X = rng.integers(-9, 9, (200, rank)) @ rng.integers(-9, 9, (rank, n_columns))
    index, scales = rng.integers(200, size=(3, n)), np.array([1e-3, 1e-12, 1e-3])
    index[2] = 5  # a set of no extent
    rows, sets = Rows(backend.adopt(X.astype(np.float32))), backend.xp.asarray(index)
    found = backend.to_host(backend.local_spectra(rows, sets, backend.xp.asarray(scales)))
    for values, members, scale in zip(found, X[index], scales, strict=True):
        expected = np.linalg.svdvals((members - members.mean(axis=0)) * scale)[: n - 1] ** 2
        assert_close(values, expected, atol=1e-12 * expected[0] + 1e-300)


def test_offsets_in_float16_are_the_nearest(cuda):
    X = (np.random.default_rng(0).normal(size=(50, 64)) * np.logspace(-7, 7, 64)).astype(np.float32)
    found = cuda.offsets(Rows(cuda.adopt(X)), cuda.xp.arange(50), None, 1.0, np.float16)
    assert_close(cuda.to_host(found).astype(float), X.clip(-65504, 65504), rtol=2**-11, atol=2**-14)


def test_rows_past_two_to_the_32_elements(cuda):
    shape = (2**26 + 8, 64)
    if "emulation" in cuda.xp.__name__:  # untouched pages of a mapping take no memory
        X = wrap(np.frombuffer(mmap.mmap(-1, math.prod(shape)), np.uint8).reshape(shape))
    else:
        X = cuda.xp.zeros(shape, np.uint8)
    X[-1] = 2
    rows, index = Rows(X), cuda.xp.asarray(np.array([[7, shape[0] - 1]]))
    assert cuda.to_host(cuda.distances(rows, index, None, None)).tolist() == [[0, 16]]
    assert cuda.to_host(cuda.offsets(rows, index[0], None, 1.0, np.float32)).sum() == 128
    squared = cuda.local_distances(rows, index, cuda.xp.ones(1), np.float64)
    assert cuda.to_host(squared).tolist() == [[[0, 256], [256, 0]]]


def test_float16_blocks_are_padded_for_tensor_cores(cuda):
    X = np.random.default_rng(0).integers(100, size=(5, 67)).astype(np.float32)
    block = cuda.to_host(cuda.offsets(Rows(cuda.adopt(X)), None, None, 1.0, np.float16))
    assert np.array_equal(block, np.pad(X, ((0, 0), (0, 5))))
