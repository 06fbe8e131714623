"""The default method's formulas, against simulation and enumeration."""

import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from ssvgpu import datasets
from ssvgpu.estimators.multiscale.ratios import ball_dimension, flat_dimension
from ssvgpu.estimators.multiscale.spectra import chance_gap, local_gaps
from ssvgpu.neighbors import Search, choose_engine
from ssvgpu.points import Points
from tests import naive
from tests.naive import assert_close


def mean_log_ratio(X, k):
    ranked = np.sort(cdist(X[:1000], X), axis=1)
    return np.log(ranked[:, k] / ranked[:, k // 4]).mean()


@pytest.mark.parametrize("m", [1, 3, 12, 60, 300])
def test_ball_dimension_is_unbiased_on_balls(m):
    ratio = mean_log_ratio(datasets.ball(2000, m).X, 64)
    assert_close(float(ball_dimension(ratio, 64, 2000)), m, rtol=0.05)


def test_flat_dimension_is_unbiased_without_an_edge():
    assert_close(flat_dimension(mean_log_ratio(datasets.sphere(4000, 2).X, 16), 16), 2, rtol=0.03)


@pytest.mark.parametrize(("k", "order"), [(16, 3), (32, 9), (128, 39), (256, 5)])
def test_chance_gap_against_wishart_matrices(k, order):
    values = np.linalg.svdvals(np.random.default_rng(0).normal(size=(500, k - 1, order + 1)))
    assert_close(chance_gap(k, order), 2 * np.log(values[:, -2] / values[:, -1]).mean(), rtol=0.25)


def test_local_gaps_give_the_volumes_of_all_simplices(backend):
    """The Cauchy-Binet formula, by which gaps stand for volumes."""
    X = datasets.ellipsoid(30, 5).X
    search = Search(Points.check(X, backend, "euclidean"), choose_engine("builtin", backend))
    found = search.neighborhoods(backend.xp.arange(1), 8)
    local, gaps = X[backend.to_host(found.index)[0, 1:]], backend.to_host(local_gaps(found))[0]

    values = np.exp(-np.append(0, gaps.cumsum()))
    values *= local.var(axis=0).sum() * 8 / values.sum()
    for order in range(1, 6):
        squares = [naive.volume(np.array(v)) ** 2 for v in itertools.combinations(local, order + 1)]
        assert_close(sum(squares), 8 * np.poly(-values)[order], rtol=1e-9)
