import json
import pickle
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import ssvgpu
from ssvgpu import datasets
from ssvgpu.subspace import CLIQUE, ENCLUS, FIRES, PROCLUS, SUBCLU, DiSH, PreDeCon
from tests.emulation.arrays import state
from tests.naive import assert_close

MODELS = [CLIQUE(), ENCLUS(), SUBCLU(), FIRES(), DiSH(), PROCLUS(n_clusters=2), PreDeCon()]
X, LABELS, ATTRIBUTES = datasets.planted_clusters(900, 6, (3, 4), spread=0.005, random_state=1)


@pytest.fixture(params=MODELS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param)


def pairs(model, columns=range(99), rows=None):
    rows = np.arange(len(X)) if rows is None else rows
    return sorted(
        (sorted(columns[a] for a in c.attributes), sorted(rows[c.rows])) for c in model.clusters_
    )


def f1(cluster, is_member):
    return 2 * is_member[cluster.rows].sum() / (len(cluster) + is_member.sum())


def test_defaults_recover_planted_clusters(model):
    model.fit(X)
    for label, attributes in enumerate(ATTRIBUTES):
        # ENCLUS stops at the smallest subspaces that are of interest.
        is_right = set.issubset if isinstance(model, ENCLUS) else set.__eq__
        own = [c for c in model.clusters_ if is_right(set(c.attributes), set(attributes))]
        assert max(f1(cluster, label == LABELS) for cluster in own) > 0.88


def test_fires_finds_just_the_two_clusters_of_its_planted_test():
    rng = np.random.default_rng(0)
    X = rng.random((1000, 10))
    X[:300, :4], X[300:600, 5:9] = (rng.normal(centre, 0.004, (300, 4)) for centre in (0.3, 0.7))
    model = FIRES(
        eps=0.005, min_samples=40, k=3, mu=2, minclu=2, post_eps=0.03, post_min_samples=10
    )
    found = [(c.attributes, c.rows.tolist()) for c in model.fit(X).clusters_]
    assert found == [((0, 1, 2, 3), [*range(300)]), ((5, 6, 7, 8), [*range(300, 600)])]


def test_labels_partition_the_rows_where_the_algorithm_does(model):
    model.fit(X)
    assert hasattr(model, "labels_") == isinstance(model, DiSH | PROCLUS | PreDeCon)
    if hasattr(model, "labels_"):
        groups = [np.flatnonzero(model.labels_ == i).tolist() for i in range(len(model.clusters_))]
        assert groups == [cluster.rows.tolist() for cluster in model.clusters_]
        assert (model.labels_ == -1).sum() == len(X) - sum(map(len, groups))


@pytest.mark.parametrize("scale", [2.0**-1000, 3, 2.0**1020])
def test_scale_column_order_and_constant_columns_change_nothing(model, scale):
    expected, columns = pairs(model.fit(X)), [4, 6, 0, 2, 6, 5, 1, 3]
    if isinstance(model, SUBCLU | DiSH):  # their ties go to the first attribute
        columns = [0, 6, 1, 2, 6, 3, 4, 5]
    moved = np.column_stack([X, np.full(len(X), 7)])[:, columns] * scale
    assert pairs(model.fit(moved), columns) == expected


@pytest.mark.parametrize("model", [CLIQUE(), ENCLUS()], ids=repr)
def test_row_order_and_doubled_rows_leave_the_grid_as_it_is(model):
    rows = np.random.default_rng(0).permutation(2 * len(X)) % len(X)
    expected = [(attributes, sorted(2 * members)) for attributes, members in pairs(model.fit(X))]
    model = clone(model).set_params(**model.derived_parameters())
    assert pairs(model.fit(X[rows]), rows=rows) == expected


def test_repeated_rows_are_density(model):
    noise = np.random.default_rng(0).random((300, 3))
    found = model.fit(np.vstack([noise, np.full((200, 3), 0.33)])).clusters_
    assert max(f1(cluster, np.arange(500) >= 300) for cluster in found) > 0.7


def test_a_derived_parameter_is_reported_and_gives_the_same_result(model):
    expected, derived = pairs(model.fit(X * 1e3)), model.derived_parameters()
    assert ("eps" in derived) == ("eps" in model.get_params())
    assert pairs(model.set_params(**derived).fit(X * 1e3)) == expected


def test_every_form_of_input_gives_the_same_clusters(model, tmp_path):
    da = pytest.importorskip("dask.array")
    whole = (X * 10_000).astype(np.int16)
    np.save(tmp_path / "X.npy", whole)
    expected = pairs(model.fit(whole.astype(float)))
    forms = whole.astype(">f4"), np.asfortranarray(whole), np.array_split(whole, 3), whole.tolist()
    for form in (*forms, tmp_path / "X.npy", da.from_array(whole, 400)):
        assert pairs(model.fit(form)) == expected


def test_a_table_gives_its_names(model, tmp_path):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(X, columns=list("abcdef"))
    frame.insert(0, "constant", 0.5)
    frame.assign(label="x").to_csv(tmp_path / "t.csv", index=False)
    for table in (frame, tmp_path / "t.csv"):
        clusters = pickle.loads(pickle.dumps(model.fit(table))).clusters_
        assert [c.names for c in clusters] == [
            tuple(frame.columns[list(c.attributes)]) for c in clusters
        ]
    assert json.loads(json.dumps(model.to_dict()))["clusters"][-1]["names"] == list(
        clusters[-1].names
    )
    assert all(s.names for s in getattr(model, "subspaces_", []))
    assert model.fit(X).clusters_[0].names is None


def test_a_cluster_has_the_dimension_of_its_other_attributes():
    X = datasets.planted_clusters(3000, 7, (3, 5), spread=1e-4).X
    found = {len(c.attributes): c.estimate().dimension for c in FIRES().fit(X).clusters_}
    assert found == {3: 4, 5: 2}


def test_a_gpu_gives_the_same_clusters_and_keeps_the_points(model, cuda):
    expected, state.largest_download = pairs(model.fit(X)), 0
    assert pairs(model.fit(cuda.adopt(X))) == expected
    assert isinstance(getattr(model, "labels_", cuda.adopt(X)), cuda.xp.ndarray)
    if isinstance(model, CLIQUE | ENCLUS | PROCLUS):  # the others fetch labels, as many as values
        assert state.largest_download < X.size / 2


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        (CLIQUE(tau=0.001), "Raise tau"),
        (ENCLUS(omega=30, epsilon=9), "Lower omega"),
        (SUBCLU(eps=0.5), "Lower eps"),
    ],
    ids=repr,
)
def test_an_exploding_lattice_is_refused_with_the_remedy(model, remedy):
    with pytest.raises(ValueError, match=f"by [34] attribute.*{remedy}.*max_candidates"):
        model.fit(np.random.default_rng(0).random((500, 100)))


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_the_limit_is_on_the_sets_that_all_levels_join(size, monkeypatch):
    monkeypatch.setattr(ssvgpu.subspace.lattice.Lattice, "probe", lambda *_: None)
    monkeypatch.setattr(ssvgpu.subspace.subclu, "_ROWS_AT_ONCE", 0)
    monkeypatch.setattr(ssvgpu.subspace.subclu, "_FEWEST_AT_ONCE", size)
    X = np.random.default_rng(0).random((20, 8))
    assert len(SUBCLU(eps=9, max_candidates=255).fit(X).clusters_) == 2**8 - 1
    with pytest.raises(ValueError, match="255 or more candidates by 8"):
        SUBCLU(eps=9, max_candidates=254).fit(X)


def test_entropy_is_right_in_more_attributes_than_a_number_has_digits():
    X = np.random.default_rng(0).permutation(np.arange(64) // 2)[:, None] * np.ones(8)
    found = ENCLUS(xi=1000, omega=6, epsilon=1, variant="int").fit(X).subspaces_[-1]
    assert_close([len(found.attributes), found.entropy, found.interest], [8, 5, 35], atol=1e-12)


def test_dish_takes_more_attributes_than_a_word_has_bits():
    X, _, attributes = datasets.planted_clusters(400, 70, (4, 4), spread=0.002, random_state=0)
    assert max(map(max, attributes)) >= 64
    found = DiSH(eps=0.01, min_samples=30).fit(X).clusters_
    assert sorted(cluster.attributes for cluster in found) == sorted(attributes)


@pytest.mark.parametrize(
    "model",
    [
        CLIQUE(tau=0.9),
        CLIQUE(tau=0.9, prune=True),
        ENCLUS(omega=0.1),
        *(cls(eps=1e-9) for cls in (SUBCLU, FIRES, DiSH, PreDeCon)),
        DiSH(min_samples=10**6),
    ],
    ids=repr,
)
def test_strict_parameters_give_no_clusters(model):
    assert model.fit(X).clusters_ == []


def test_bad_input_is_refused_with_its_cause(model):
    cases = {
        "NaN or infinity in 1 row": np.vstack([X, X[0] + np.nan]),
        "too few": X[:9],
        "2-D": X[0],
        "no column that varies": np.ones((30, 3)),
        "looks like distances": cdist(X[:50], X[:50]),
        "at most 268,435,456 values": np.broadcast_to(0.0, (2**20, 2**9)),
    }
    for cause, bad in cases.items():
        with pytest.raises(ValueError, match=cause):
            model.fit(bad)


@pytest.mark.parametrize("value", [-1, np.nan, "many"])
def test_bad_parameters_are_named(model, value):
    for name in set(model.get_params()):
        with pytest.raises((ValueError, TypeError), match=name):
            clone(model).set_params(**{name: value}).fit(X)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks(model):
    reason = "It wants round blobs in all attributes, and labels for every row."
    check_estimator(model, expected_failed_checks={"check_clustering": reason})


@pytest.mark.parametrize("model", [CLIQUE(), ENCLUS(variant="int"), SUBCLU(eps=0.5)], ids=repr)
def test_a_deep_lattice_is_refused_before_it_is_climbed(model, monkeypatch):
    monkeypatch.delattr(ssvgpu.subspace.lattice.Lattice, "first")
    X = np.random.default_rng(0).random((2000, 20))
    X[0] = 1000  # which puts all the others in one cell
    with pytest.raises(ValueError, match="max_candidates"):
        model.fit(X)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("low", "high"), [(-1, 1), (0.1, 1.1), (0, 1), (100, 100.7)])
def test_a_value_on_an_edge_opens_its_interval(dtype, low, high):
    values = np.linspace(low, high, 11).round(6).repeat(10)[:, None].astype(dtype)
    assert list(map(len, CLIQUE().fit(values).clusters_)) == [110]


@pytest.mark.parametrize("n", [2000, 5000])
def test_fires_copes_with_rounded_values(n):
    X, _, attributes = datasets.planted_clusters(n)
    assert sorted(c.attributes for c in FIRES().fit(X.round(2)).clusters_) == sorted(attributes)


def test_an_outlier_does_not_change_the_attributes_of_proclus():
    X, _, attributes = datasets.planted_clusters(2000)
    X[0], X[1, 0] = 1000, -9999
    assert sorted(c.attributes for c in PROCLUS().fit(X).clusters_) == sorted(attributes)


def test_the_planted_clusters_are_the_highlights():
    X, _, attributes = datasets.planted_clusters(2000, random_state=3)
    model = SUBCLU().fit(X)
    assert {model.clusters_[i].attributes for i in model.highlights(3)} == set(attributes)


def test_dish_holds_no_square_of_the_rows_at_a_tiny_radius():
    X, model = np.random.default_rng(0).random((4000, 10)), DiSH(eps=2 / 4000, min_samples=5)
    model.fit(X[:1000])  # compiles
    tracemalloc.start()
    model.fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2
