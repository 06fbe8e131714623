"""ELKI's results on its test files. Each difference is traced to one of its departures."""

import numpy as np
import pytest

from ssvgpu.subspace import CLIQUE, ENCLUS, PROCLUS, SUBCLU, DiSH, PreDeCon
from tests.naive import assert_close
from tests.subspace import elki, literal


def sizes(model):
    return sorted(map(len, model.clusters_))


@pytest.mark.parametrize(
    ("model", "name", "expected"),
    [
        (CLIQUE(xi=20, tau=0.1), "simple", [200, 200, 216, 400]),
        (SUBCLU(eps=0.001, min_samples=100), "simple", [191, 194, 395]),
        (SUBCLU(eps=0.04, min_samples=70), "overlapping", [99, 247, 303, 323, 437, 459]),
    ],
)
def test_sizes(reference_data, model, name, expected):
    assert sizes(model.fit(elki.read(reference_data, name)[0])) == expected


def test_clique_differs_by_the_pad_that_elki_adds_to_each_maximum(reference_data):
    X, _ = elki.read(reference_data, "overlapping")
    assert sizes(CLIQUE(xi=6, tau=0.2).fit(X)) == [256, 409, 458, 458, 480]
    padded = np.vstack([X, X.max(axis=0) + 1e-4])
    found = [
        (cluster.rows < len(X)).sum() for cluster in CLIQUE(xi=6, tau=0.2).fit(padded).clusters_
    ]
    assert sorted(found) == [255, 409, 458, 458, 480]


def test_enclus(reference_data):
    X, _ = elki.read(reference_data, "simple")
    [subspace] = ENCLUS(xi=10, omega=5, epsilon=0.3).fit(X).subspaces_
    assert subspace.attributes == (1, 2)
    assert_close([subspace.entropy, subspace.interest], [3.1212, 0.654], atol=1e-4)
    every = ENCLUS(omega=9, epsilon=0, variant="int").fit(X).subspaces_
    assert_close([s.entropy for s in every], [6.0443, 4.2220, 3.1212, 6.3047], atol=1e-4)


def test_dish(reference_data):
    X, truth = elki.read(reference_data, "hierarchy")
    model = DiSH(eps=0.005, min_samples=50).fit(X)
    assert (sizes(model), (model.labels_ < 0).sum()) == ([199, 201], 50)
    assert model.hierarchy_ == [(-1, 0), (0, 1)]
    assert_close(elki.pair_f(truth, model.labels_), 0.99516369, atol=1e-8)


def test_proclus(reference_data):
    X, truth = elki.read(reference_data, "overlapping")
    assert elki.pair_f(truth, PROCLUS(n_clusters=3, l=2).fit_predict(X)) >= 0.96


@pytest.mark.parametrize(
    ("name", "values", "expected", "f"),
    [
        ("6d", (60, 40, 400, 20, 4), [43, 93, 108, 611, 638], 0.724752),
        ("overlapping", (0.3, 10, 0.012, 10, 2), [356], 0.74982899),
    ],
)
def test_predecon_differs_by_the_border_rows_that_elki_does_not_test(
    reference_data, name, values, expected, f
):
    (X, truth), options = (
        elki.read(reference_data, name),
        dict(zip(("eps", "min_samples", "delta", "kappa", "lambda_"), values, strict=True)),
    )
    ours = [(c.attributes, tuple(c.rows)) for c in PreDeCon(**options).fit(X).clusters_]
    assert ours == literal.predecon(X, **options)
    theirs, labels = literal.predecon(X, **options, elki_borders=True), np.full(len(X), -1)
    for label, (_, rows) in enumerate(theirs):
        labels[list(rows)] = label
    assert sorted(len(rows) for _, rows in theirs) == expected
    assert_close(elki.pair_f(truth, labels), f, atol=1e-6)
