"""Data with repeats across blocks, and what it means for two results to be the same."""

import numpy as np

from ssvgpu import datasets
from tests.naive import assert_close

_DISTINCT = datasets.random_network(3000, 6, ambient=24).X.astype(np.float32)
_rng = np.random.default_rng(0)
REPEATED = _rng.permutation(np.vstack([_DISTINCT, _DISTINCT[_rng.integers(3000, size=900)]]))
SIZES = (1, 700, 0, 13, 2000, 1186)


def cut(X, sizes=SIZES):
    return np.split(X, np.cumsum(sizes)[:-1])


def assert_same(found, expected):
    for name in ("n_points", "n_duplicates", "n_queries", "verdict"):
        assert getattr(found, name) == getattr(expected, name)
    numbers = [
        [e.dimension, *(e.interval or ()), *e.q, *(s.dimension for s in e.scales), e.noise or 0]
        for e in (found, expected)
    ]
    assert_close(*numbers, rtol=1e-4)
