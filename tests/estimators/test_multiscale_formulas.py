"""The default method's formulas, against simulation and enumeration."""

import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

from ssvgpu import datasets
from ssvgpu.backends import NumpyBackend
from ssvgpu.estimators.multiscale.decide import reading
from ssvgpu.estimators.multiscale.measure import measure
from ssvgpu.estimators.multiscale.measure.local import log_spectra, spectra
from ssvgpu.estimators.multiscale.measure.shared import shared_neighbors
from ssvgpu.estimators.multiscale.ratios import ball_dimension, flat_dimension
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


def test_local_spectra_give_the_volumes_of_all_simplices(backend):
    """The Cauchy-Binet formula, by which spectra stand for volumes."""
    X = datasets.ellipsoid(30, 5).X
    search = Search(Points.check(X, backend, "euclidean"), choose_engine("builtin", backend))
    found = search.neighborhoods(backend.xp.arange(1), 8)
    local, logs = (
        X[backend.to_host(found.index)[0, 1:]],
        log_spectra(backend.to_host(spectra(found)))[0],
    )

    values = np.exp(logs)
    values *= local.var(axis=0).sum() * 8 / values.sum()
    for order in range(1, 6):
        squares = [naive.volume(np.array(v)) ** 2 for v in itertools.combinations(local, order + 1)]
        assert_close(sum(squares), 8 * np.poly(-values)[order], rtol=1e-9)


def test_shared_neighbours_against_sets(backend):
    clouds = [datasets.cube(70, m).X for m in (2, 9)]
    apart = np.array([cdist(X, X) for X in clouds])
    neighbors, distances = apart.argsort()[..., 1:25].copy(), np.sort(apart)[..., 1:25].copy()
    found = shared_neighbors(backend.xp, *map(backend.xp.asarray, (neighbors, distances)))
    for own, candidates, lengths in zip(backend.to_host(found), neighbors, distances, strict=True):
        scaled = lengths / np.sqrt(lengths[:, :16].mean(axis=1))[candidates]
        lists = np.take_along_axis(candidates, scaled.argsort(), axis=1).tolist()
        expected = [
            [np.mean([len({*row[:k]} & {*lists[j][:k]}) / k for j in row[:k]]) for k in (16, 8, 4)]
            + [np.mean([i in lists[j][:16] for j in row[:16]])]
            for i, row in enumerate(lists)
        ]
        assert_close(own, expected, atol=1e-12)


def table_of(X):
    backend = NumpyBackend()
    search = Search(Points.check(X, backend, "euclidean"), choose_engine("builtin", backend))
    return backend.run(lambda: measure(search, None, np.random.default_rng(0)))


@pytest.mark.parametrize("shape", [(500, 12), (40, 90)])
def test_global_pca_against_scikit_learn(shape):
    X = np.random.default_rng(0).uniform(size=shape)
    table, expected = table_of(X), PCA().fit(X).explained_variance_[: shape[0] - 1]
    assert_close(table.variances * table.pca_unit**2, expected, rtol=1e-9)


def test_roundness_tells_a_sphere_from_a_ball_and_a_gaussian():
    shapes = datasets.sphere(2000, 29), datasets.ball(2000, 30), datasets.gaussian(2000, 30)
    roundness = [table_of(X).roundness[-1] for X, _ in shapes]
    assert_close(roundness, [0, 2 / 34, 1], rtol=0.15, atol=1e-6)


def test_two_hills_of_probability_are_two_readings():
    p, chances = np.arange(1, 21), np.zeros(20)
    chances[[0, 8, 9, 10]] = 0.3, 0.1, 0.5, 0.1
    found = reading.readings(p, chances)
    assert [(r.dimension, round(r.probability, 9)) for r in found] == [(10, 0.7), (1, 0.3)]
    assert reading.interval(p, chances, found) == (1, 11)
    assert_close(reading.values(p, chances[None]), [10], rtol=0.005)
