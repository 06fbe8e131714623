"""Each algorithm equals its literal version, on every back end."""

import numpy as np
import pytest
from sklearn.cluster import DBSCAN

from ssvgpu import datasets
from ssvgpu.subspace import CLIQUE, ENCLUS, FIRES, PROCLUS, SUBCLU, DiSH, PreDeCon
from tests.naive import assert_close
from tests.subspace import literal

seeds = pytest.mark.parametrize("seed", range(5))


@pytest.fixture(autouse=True)
def small_batches(backend, monkeypatch, request):
    """Odd seeds cut all the work into many pieces."""
    if request.node.callspec.params.get("seed", 0) % 2:
        monkeypatch.setattr(type(backend), "_size_batches", lambda self: None, raising=False)
        monkeypatch.setattr(type(backend), "batch_bytes", 2**14, raising=False)


def draw(seed, n=160):
    """Overlapping clusters, with some repeated rows."""
    X = datasets.planted_clusters(n, 5, (2, 3, 3), spread=0.03, outliers=0.25, random_state=seed).X
    X[: n // 4, seed] = np.random.default_rng(seed).normal(0.5, 0.02, n // 4)
    return X[np.append(np.arange(n), np.arange(10))]


def pairs(model):
    return [(cluster.attributes, tuple(cluster.rows)) for cluster in model.clusters_]


def assert_same(model, expected):
    assert len(expected) > 1
    assert sorted(pairs(model)) == sorted(expected)


@seeds
@pytest.mark.parametrize("prune", [False, True])
def test_clique(backend, seed, prune):
    X, options = draw(seed), {"xi": 4 + seed, "tau": 0.04, "prune": prune}
    model = CLIQUE(**options).fit(backend.adopt(X))
    assert_same(model, literal.clique(X, **options))
    for cluster in model.clusters_:
        values, (low, high) = X[:, None, cluster.attributes], np.moveaxis(cluster.boxes, 2, 0)
        is_top = high == X[:, cluster.attributes].max(axis=0)
        inside = ((values >= low) & ((values < high) | is_top)).all(axis=2)
        assert np.flatnonzero(inside.any(axis=1)).tolist() == cluster.rows.tolist()
        assert inside[inside.sum(axis=1) == 1].any(axis=0).all()  # no box is redundant


@seeds
@pytest.mark.parametrize("variant", ["sig", "int"])
def test_enclus(backend, seed, variant):
    X, options = (
        draw(seed),
        {"xi": 4, "tau": 0.04, "omega": 5.6, "epsilon": 0.2, "variant": variant},
    )
    model, (clusters, subspaces) = (
        ENCLUS(**options).fit(backend.adopt(X)),
        literal.enclus(X, **options),
    )
    assert_same(model, clusters)
    assert [s.attributes for s in model.subspaces_] == list(subspaces)
    found = [(s.entropy, s.interest) for s in model.subspaces_]
    assert_close(found, list(subspaces.values()), atol=1e-12)


@seeds
def test_subclu(backend, seed):
    X, options = draw(seed), {"eps": 0.04 + 0.02 * seed, "min_samples": 4 + 3 * seed}
    assert_same(SUBCLU(**options).fit(backend.adopt(X)), literal.subclu(X, **options))


def test_subclu_takes_closed_neighbourhoods_as_scikit_learn_does(backend):
    X = np.random.default_rng(0).integers(0, 40, (300, 2)) / 8
    found = SUBCLU(eps=0.25, min_samples=4).fit(backend.adopt(X)).clusters_
    labels = DBSCAN(eps=0.25, min_samples=4).fit_predict(X)
    expected = [np.flatnonzero(labels == i).tolist() for i in range(labels.max() + 1)]
    assert [c.rows.tolist() for c in found if c.attributes == (0, 1)] == expected


@seeds
def test_fires(backend, seed):
    options = {
        "eps": 0.012,
        "min_samples": 8,
        "k": 2 + seed % 2,
        "mu": 1 + (seed == 3),
        "minclu": 1,
    }
    X, options = (
        draw(seed),
        options | {"post_eps": 0.08, "post_min_samples": 5, "exponent": 1 + seed % 2},
    )
    assert_same(FIRES(**options).fit(backend.adopt(X)), literal.fires(X, **options))


def test_fires_splits_a_base_cluster_that_two_clusters_share(backend):
    X = np.random.default_rng(0).random((400, 5))
    X[:300, 0], X[:150, 1:3], X[150:300, 3:] = (
        0.5 + X[part] / 100 for part in (np.s_[:300, 0], np.s_[:150, 1:3], np.s_[150:300, 3:])
    )
    options = {
        "eps": 0.005,
        "min_samples": 20,
        "k": 2,
        "mu": 1,
        "minclu": 1,
        "post_eps": 0.02,
        "post_min_samples": 20,
    }
    model = FIRES(**options).fit(backend.adopt(X))
    assert_same(model, literal.fires(X, **options))
    assert sorted(cluster.attributes for cluster in model.clusters_) == [(0, 1, 2), (0, 3, 4)]


@seeds
def test_dish(backend, seed):
    X, options = draw(seed, 110), {"eps": 0.03 + 0.01 * seed, "min_samples": 6 + seed}
    model, (clusters, edges) = DiSH(**options).fit(backend.adopt(X)), literal.dish(X, **options)
    assert_same(model, clusters)
    found = pairs(model)
    assert {(found[a], found[b]) for a, b in model.hierarchy_ if a >= 0} == edges
    assert {found[b] for a, b in model.hierarchy_ if a < 0} == set(found) - {b for _, b in edges}


@seeds
def test_proclus(backend, seed):
    X, options = (
        draw(seed)[:160],
        {"n_clusters": 2 + seed % 3, "l": 2 + seed % 2, "n_init": 2, "random_state": seed},
    )
    assert_same(PROCLUS(**options).fit(backend.adopt(X)), literal.proclus(X, **options))


@seeds
def test_predecon(backend, seed):
    options = {
        "eps": 0.3,
        "min_samples": 4,
        "delta": 0.004,
        "kappa": 4 + 3 * seed,
        "lambda_": 3 + seed % 2,
    }
    X = draw(seed, 400)
    assert_same(PreDeCon(**options).fit(backend.adopt(X)), literal.predecon(X, **options))
