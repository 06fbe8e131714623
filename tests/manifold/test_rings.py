from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

import ssvgpu
from ssvgpu import datasets
from ssvgpu.manifold import embedding_dimension, find_rings
from tests.naive import assert_close

# A generator, the number of rings, and the embedding dimensions that are right.
SHAPES = {
    "arc": (partial(datasets.arc, 500), 0, {1}),
    "circle": (partial(datasets.sphere, 500, 1), 1, {2}),
    "eight": (partial(datasets.figure_of_eight, 500), 2, {2}),
    "roll": (partial(datasets.swiss_roll, 1500), 0, {2}),
    "disc": (partial(datasets.ball, 1000, 2), 0, {2}),
    "cylinder": (partial(datasets.cylinder, 1000), 1, {3}),
    "torus": (partial(datasets.torus, 2000), 2, {3, 4}),
    "ball": (partial(datasets.ball, 1000, 3), 0, {3}),
}


def turns(angles):
    """The signed steps of a closed path, in turns."""
    return (np.diff(angles, append=angles[0]) / (2 * np.pi) + 0.5) % 1 - 0.5


def winding(x, y):
    return abs(round(turns(np.arctan2(y, x)).sum()))


def even_circle(n):
    return np.exp(2j * np.pi * np.arange(n) / n).view(float).reshape(n, 2)


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("options", [{}, {"ambient": 50, "noise": 0.01}], ids=["plain", "noisy"])
def test_the_standard_shapes(name, options):
    draw, n_rings, dimensions = SHAPES[name]
    X = draw(random_state=3, **options).X
    dimension = embedding_dimension(X)
    assert len(find_rings(X)) == n_rings
    assert type(dimension) is int
    assert dimension in dimensions


@pytest.mark.parametrize("name", ["arc", "circle", "eight", "disc", "cylinder"])
def test_as_many_rings_as_ripser_has_long_bars(name):
    ripser = pytest.importorskip("ripser").ripser
    X = SHAPES[name][0](random_state=5).X[:400]
    births, deaths = ripser(X)["dgms"][1].T
    assert len(find_rings(X)) == (deaths > 4 * births).sum() == SHAPES[name][1]


def test_a_circles_ring_holds_its_rows_in_order():
    X = datasets.sphere(300, 1).X * 5
    [ring] = find_rings(X)
    steps = turns(np.arctan2(*X[ring.rows].T))
    assert sorted(ring.rows) == list(range(300))
    assert (steps * steps.sum() > 0).all()
    assert_close(
        ring.length,
        np.linalg.norm(X[ring.rows] - X[np.roll(ring.rows, 1)], axis=1).sum(),
        rtol=1e-12,
    )
    assert 0.5 <= ring.confidence < 1
    assert repr(ring).startswith("Ring(300 rows, length=31.4")


def test_the_rings_of_a_torus_are_its_shortest_independent_ones():
    X = datasets.torus(3000).X
    x, y, z = X.T
    rings, out = find_rings(X), np.hypot(x, y) - 2.5
    found = [(winding(x[r.rows], y[r.rows]), winding(out[r.rows], z[r.rows])) for r in rings]
    assert found == [(1, 0), (0, 1)]
    assert_close([ring.length for ring in rings], [3 * np.pi, 2 * np.pi], rtol=0.12)


def test_each_lobe_of_an_eight_has_its_own_ring():
    X = datasets.figure_of_eight(600).X
    rings = sorted(find_rings(X), key=lambda ring: X[ring.rows, 0].mean())
    found = [[winding(X[r.rows, 0] - c, X[r.rows, 1]) for c in (-0.7, 0.7)] for r in rings]
    assert found == [[1, 0], [0, 1]]


@pytest.mark.parametrize(("ambient", "noise"), [(2, 0.05), (50, 0.003), (50, 0.02), (50, 0.05)])
def test_noise_neither_hides_nor_lengthens_a_ring(ambient, noise):
    [ring] = find_rings(datasets.sphere(1000, 1, ambient=ambient, noise=noise).X)
    assert_close(ring.length, 2 * np.pi, rtol=0.12)


def test_a_ring_shows_through_noise_that_is_finely_sampled():
    X = datasets.ball(20_000, 2).X
    X = np.pad(X[np.hypot(*X.T) > 0.5], ((0, 0), (0, 48)))
    assert len(find_rings(X + 0.01 * np.random.default_rng(0).standard_normal(X.shape))) == 1


def test_confidence_grows_with_the_sample():
    first, second = (find_rings(datasets.cylinder(n).X)[0].confidence for n in (300, 3000))
    assert first < second


@pytest.mark.parametrize(
    ("n", "n_outliers", "seed"), [(1000, 70, 0), (5000, 100, 1), (20_000, 200, 6)]
)
def test_a_ring_takes_no_short_cut_over_outliers(n, n_outliers, seed):
    outliers = np.random.default_rng(seed).uniform(-1.5, 1.5, (n_outliers, 2))
    [ring] = find_rings(np.vstack([datasets.sphere(n, 1, random_state=seed).X, outliers]))
    assert_close(ring.length, 2 * np.pi, rtol=0.1)


@pytest.mark.parametrize(("name", "copies"), [("disc", 3), ("cylinder", 4), ("circle", 8)])
def test_near_copies_change_nothing(name, copies):
    X = SHAPES[name][0]().X[:400].repeat(copies, axis=0)
    X += 1e-6 * np.random.default_rng(0).standard_normal(X.shape)
    assert len(find_rings(X)) == SHAPES[name][1]


def test_components_of_any_size_keep_their_rings():
    parts = [
        datasets.cylinder(2500).X,
        even_circle(40) @ np.eye(2, 3) / 1000,
        datasets.ball(500, 3).X,
    ]
    X = np.vstack([part + 10 * i for i, part in enumerate(parts)])
    first, second = find_rings(X)
    assert first.rows.max() < 2500
    assert second.rows.tolist() == list(range(2500, 2540))


def test_a_sparse_curve_that_runs_beside_itself_is_followed():
    t = np.arange(80) * 2 * np.pi / 80
    X = np.column_stack([np.cos(2 * t), np.sin(2 * t), np.cos(t) / 7, np.sin(t) / 7])
    [ring] = find_rings(X)
    assert ring.rows.tolist() == list(range(80))


def test_small_random_clouds_have_no_rings():
    clouds = [datasets.ball(n, m, random_state=n).X for n in range(10, 90, 2) for m in (2, 10)]
    assert not any(map(find_rings, clouds))


def test_a_hole_in_a_flat_sheet_needs_no_further_coordinate():
    X = datasets.ball(2000, 2, ambient=10).X
    X = X[np.linalg.norm(X, axis=1) > 0.5]
    assert (len(find_rings(X)), embedding_dimension(X)) == (1, 2)


def test_a_narrow_band_needs_three_coordinates():
    assert embedding_dimension(datasets.cylinder(1000).X * [1, 1, 0.25]) == 3


@pytest.mark.parametrize("scale", [1e-300, 1e-20, 1, 1e300])
def test_rotation_scale_order_and_repeats_change_nothing(scale):
    rng, X = np.random.default_rng(0), datasets.cylinder(1200).X
    order = rng.permutation(np.append(np.arange(1200), np.arange(0, 1200, 3)))
    moved = (X @ np.linalg.qr(rng.standard_normal((7, 3)))[0].T + 3)[order] * scale
    [ring], [other] = find_rings(X), find_rings(moved)
    assert set(order[other.rows]) == set(ring.rows)
    assert_close(
        [other.length / scale, other.confidence], [ring.length, ring.confidence], rtol=1e-6
    )


def test_every_form_of_input_gives_the_same_ring(tmp_path):
    X = datasets.cylinder(400).X
    np.save(tmp_path / "X.npy", X)
    forms = [np.array_split(X, 3), tmp_path / "X.npy", ssvgpu.find_neighbors(X, 4), X.tolist()]
    [ring], apart = find_rings(X), squareform(pdist(X))
    for [other] in [*map(find_rings, forms), find_rings(apart, metric="precomputed")]:
        assert other.rows.tolist() == ring.rows.tolist()
        assert_close(other.length, ring.length, rtol=1e-9)
    assert embedding_dimension(apart, metric="precomputed") == 3


def test_the_cosine_metric_sees_directions():
    X = datasets.gaussian(400, 2).X
    assert (len(find_rings(X)), len(find_rings(X, metric="cosine"))) == (0, 1)


def test_a_gpu_finds_the_same_ring(cuda):
    X = datasets.cylinder(250).X
    [ring], [other] = find_rings(X), find_rings(cuda.adopt(X))
    assert other.rows.tolist() == ring.rows.tolist()
    assert_close(other.length, ring.length, rtol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_a_gpu_needs_as_many_coordinates(emulated, metric):
    X = datasets.cylinder(120).X
    X = X if metric == "euclidean" else squareform(pdist(X))
    assert embedding_dimension(emulated.adopt(X), metric=metric) == 3


@pytest.mark.parametrize("call", [find_rings, embedding_dimension])
def test_bad_input_is_refused_with_its_cause(call):
    X = datasets.sphere(50, 1).X
    graph = ssvgpu.Neighborhoods.from_distances(ssvgpu.find_neighbors(X).distances)
    cases = {"NaN": np.vstack([X, [np.nan, 0]]), "too few": X[:9], "2-D": X[:, 0], "graph": graph}
    for cause, bad in cases.items():
        with pytest.raises(ValueError, match=cause):
            call(bad)


def test_the_papers_experiment_on_coil(reference_data):
    objects = np.load(reference_data / "coil20.npz")["X"].reshape(20, 72, -1)
    rng, in_order, open_halves = np.random.default_rng(0), 0, 0
    for images in objects:
        for ring in find_rings(images[poses := rng.permutation(72)]):
            steps = turns(poses[ring.rows] * np.pi / 36)
            in_order += len(ring) >= 66 and (steps * steps.sum() > 0).all()
        open_halves += not find_rings(images[rng.permutation(36)])
    assert min(in_order, open_halves) >= 13


def grid(first, second):
    return [values.ravel() for values in np.meshgrid(first, second)]


def test_a_grid_with_unequal_spacings_is_still_a_surface():
    square = np.column_stack(grid(np.linspace(0, 1, 100), np.linspace(0, 1, 25)))
    t, height = grid(np.arange(100) * np.pi / 50, np.linspace(0, 2, 10))
    tube = np.column_stack([np.cos(t), np.sin(t), height])
    assert [(len(find_rings(X)), embedding_dimension(X)) for X in (square, tube)] == [
        (0, 2),
        (1, 3),
    ]


@pytest.mark.parametrize("noise", [0, 0.003])
def test_a_signal_of_many_periods_has_one_ring(noise):
    X = np.exp(2j * np.pi * np.arange(2000) / 50).view(float).reshape(-1, 2)
    [ring] = find_rings(X + noise * np.random.default_rng(0).standard_normal(X.shape))
    assert len(ring) == 50


def test_a_moebius_band_needs_three_coordinates():
    t, w = np.random.default_rng(0).uniform([0, -0.5], [2 * np.pi, 0.5], (2000, 2)).T
    radius = 1 + w * np.cos(t / 2)
    X = np.column_stack([radius * np.cos(t), radius * np.sin(t), w * np.sin(t / 2)])
    assert embedding_dimension(X) == 3


def test_the_component_that_needs_most_coordinates_decides():
    circle = datasets.sphere(1500, 1, ambient=3).X + 5
    assert embedding_dimension(np.vstack([circle, datasets.cylinder(1000).X])) == 3
    assert embedding_dimension(np.vstack([circle, datasets.ball(500, 3).X])) == 3


def test_distances_see_past_noise_as_points_do():
    X = datasets.arc(500, ambient=50, noise=0.01).X
    assert embedding_dimension(squareform(pdist(X)), metric="precomputed") == 1
    blocks = squareform(pdist(datasets.ball(500, 3).X, "cityblock"))
    assert embedding_dimension(blocks, metric="precomputed") == 3
