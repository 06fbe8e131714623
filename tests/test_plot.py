"""Each plot shows the result's own numbers, with labelled axes and no text that collides."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import ssvgpu
from ssvgpu import Estimates, datasets, estimate, plot
from ssvgpu.plot.axes import new_axes
from tests.naive import assert_close

pd = pytest.importorskip("pandas")

X = datasets.ball(1500, 3, ambient=12, noise=0.01).X
RESULT = estimate(X)
HOSTILE = ["$\\frac{$", "<script>x</script>", "_hidden", "a very long name " * 9]
TUBE = datasets.cylinder(400).X
ISOMAP = ssvgpu.manifold.Isomap().fit(TUBE)
NESTED = np.random.default_rng(0).random((600, 4))
NESTED[:400, 0], NESTED[:200, 2] = 0.5, 0.3
DISH = ssvgpu.subspace.DiSH(eps=0.005, min_samples=30).fit(pd.DataFrame(NESTED, columns=HOSTILE))
PLOTS = {
    "clusters": lambda ax: plot.clusters(DISH, ax),
    "many clusters": lambda ax: plot.clusters(ssvgpu.subspace.CLIQUE().fit(X), ax),
    "hierarchy": lambda ax: plot.hierarchy(DISH, ax),
    "scales": RESULT.plot,
    "cd": lambda ax: estimate(X, "cd").plot(ax),
    "q": lambda ax: estimate(X, "ssv1").plot(ax),
    "one number": lambda ax: estimate(X, "mle").plot(ax),
    "comparison": lambda ax: Estimates(dict.fromkeys(HOSTILE, RESULT)).plot(ax),
    "profile": lambda ax: plot.profile(dict.fromkeys(range(40), RESULT), ax),
    "local": lambda ax: plot.local(X, ssvgpu.local_dimension(X), ax),
    "embedding": lambda ax: plot.embedding(ISOMAP, ssvgpu.manifold.find_rings(TUBE), ax=ax),
    "line": lambda ax: plot.embedding(TUBE[:, :1], colors=TUBE[:, 2], ax=ax),
    "residual variance": lambda ax: plot.residual_variance(ISOMAP, ax),
    "times": lambda ax: plot.times(ssvgpu.benchmark(X, repeats=1), ax),
}


@pytest.mark.parametrize("name", PLOTS)
def test_text_fits_a_column(name):
    ax = new_axes(Figure)
    assert PLOTS[name](ax) is ax
    ax.figure.draw_without_rendering()
    assert ax.get_xlabel()
    drawn = ax.figure.get_tightbbox()
    assert -0.01 < drawn.x0 < drawn.x1 < 3.51
    low, high = sorted(ax.get_xlim())
    ticks = [t for t in ax.get_xticklabels() if low <= t.get_position()[0] <= high]
    boxes = [text.get_window_extent() for text in ticks if not text.get_rotation()]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_the_numbers_are_the_results():
    ax = RESULT.plot()
    curve, answer = ax.lines
    assert_close(curve.get_xydata(), sorted((s.radius, s.dimension) for s in RESULT.scales))
    assert (answer.get_ydata()[0], ax.get_title()) == (3, "dimension 3, resolved")
    pyplot.close(ax.figure)
    result = estimate(X, "ssv2")
    assert_close(plot.q_curve(result, new_axes(Figure)).lines[0].get_ydata(), result.q)


def test_each_dot_has_its_own_rows_value():
    values = np.linspace(1, 5, 1500)
    [dots] = plot.local(np.c_[values, X[:, 0]], values, new_axes(Figure)).collections
    assert_close(np.asarray(dots.get_offsets()[:, 0]), np.asarray(dots.get_array()))


def test_html_keeps_labels_as_text():
    html = Estimates(dict.fromkeys(HOSTILE, RESULT))._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
    assert RESULT.advice in RESULT._repr_html_()


def test_refusals():
    with pytest.raises(ValueError, match="no q curve"):
        plot.q_curve(estimate(X, "mle"))
    with pytest.raises(ValueError, match="no scales"):
        plot.scales(estimate(X, "mle"))
    with pytest.raises(ValueError, match="1,500 rows"):
        plot.local(X, [1, 2])


def test_an_embedding_shows_each_ring_closed_and_in_three_dimensions():
    [ring] = ssvgpu.manifold.find_rings(TUBE)
    ax = plot.embedding(ISOMAP, [ring])
    pyplot.close(ax.figure)
    path = np.transpose(ax.lines[0].get_data_3d())
    assert_close(path, ISOMAP.embedding_[[*ring.rows, ring.rows[0]]])
    with pytest.raises(ValueError, match="other data"):
        plot.embedding(TUBE[:20], [ring])


def test_residual_variance_marks_the_coordinates_kept():
    curve, mark = plot.residual_variance(ISOMAP, new_axes(Figure)).lines
    assert_close(curve.get_ydata(), ISOMAP.residual_variance_)
    assert mark.get_xdata()[0] == 3


def test_clusters_are_marked_at_their_attributes_and_linked_to_their_parents():
    marks = plot.clusters(DISH, new_axes(Figure)).lines[1::2]
    assert [line.get_xdata().tolist() for line in marks] == [[0, 2], [0]]
    links = plot.hierarchy(DISH, new_axes(Figure)).lines
    assert [line.get_xydata()[[0, -1]].tolist() for line in links] == [
        [[0, 0], [1, 1]],
        [[1, 1], [2, 2]],
    ]
