import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from ssvgpu import datasets
from tests.naive import assert_close

AXES = np.arange(1, 4)
# For each shape of dimension 3, a statistic of its points and that statistic's distribution.
LAWS = {
    "ball": (lambda X: np.linalg.norm(X, axis=1) ** 3, stats.uniform()),
    "sphere": (lambda X: X[:, 0] ** 2 + X[:, 1] ** 2, stats.uniform()),
    "cube": (lambda X: X.max(axis=1) ** 3, stats.uniform()),
    "cube_surface": (lambda X: np.sort(abs(2 * X - 1))[:, -2] ** 3, stats.uniform()),
    "simplex": (lambda X: X[:, 0], stats.beta(1, 3)),
    "simplex_surface": (lambda X: X[X[:, 0] > 0, 0], stats.beta(1, 3)),
    "gaussian": (lambda X: (X**2).sum(axis=1), stats.chi2(3)),
    "ellipsoid": (lambda X: np.linalg.norm(X / AXES, axis=1) ** 3, stats.uniform()),
    "rectangle": (lambda X: (X / AXES).max(axis=1) ** 3, stats.uniform()),
    "paraboloid": (lambda X: np.sqrt(X[:, 3] - X[:, 1] ** 2 - X[:, 2] ** 2), stats.uniform()),
    "anisotropic_gaussian": (lambda X: ((4 * X / AXES) ** 2).sum(axis=1), stats.chi2(3)),
}


@pytest.mark.parametrize("name", LAWS)
def test_shapes_follow_their_laws(name):
    X, dimension = getattr(datasets, name)(5000, 3)
    statistic, law = LAWS[name]
    assert (len(X), dimension) == (5000, 3)
    assert stats.kstest(statistic(X), law.cdf).pvalue > 1e-3


def test_embedding_keeps_distances_and_noise_has_its_deviation():
    plain, rotated = datasets.cube(200, 3).X, datasets.cube(200, 3, ambient=50).X
    assert_close(pdist(rotated), pdist(plain), rtol=1e-12)
    assert_close((datasets.cube(200, 3, ambient=50, noise=0.1).X - rotated).std(), 0.1, rtol=0.03)


def test_the_device_does_not_change_the_values(cuda):
    assert_close(cuda.to_host(datasets.ball(20, 2, device="cuda").X), datasets.ball(20, 2).X)


class Nudged(np.random.Generator):
    """Draws 50 latents that are tiny steps from one, so that their images span a tangent space."""

    def __getattribute__(self, name):
        draw, normal = super().__getattribute__(name), super().standard_normal

        def nudged(*args, **options):
            values = draw(*args, **options)
            if 50 not in values.shape:  # weights
                return values
            return values.take([0], values.shape.index(50)) * (1 + 1e-9 * normal(values.shape))

        return draw if name == "bit_generator" or name.startswith("_") else nudged


FIXED = "sinusoid coil spring harmonic_curve helicoid swiss_roll s_curve moebius pinched"
FREE = "linked_discs beta_curves warped_cube lifted_paraboloid random_network fourier_features"


@pytest.mark.parametrize("name", [*FIXED.split(), "parallelepiped", *FREE.split()])
def test_manifolds_have_the_dimension_that_they_claim(name):
    asked = 3 if name in FREE.split() else None
    X, dimension = getattr(datasets, name)(50, asked, random_state=Nudged(np.random.PCG64(0)))
    assert np.linalg.matrix_rank(X - X[0], tol=1e-13 * abs(X).max()) == dimension


def test_suites():
    suite = datasets.standard_manifolds(100)
    assert len(suite) == 24
    assert (suite["M8"].X.shape, suite["M8"].dimension) == ((100, 72), 12)
    wide = datasets.curved_manifolds(50, ambient=80, noise=0.1)
    assert [X.shape for X, _ in wide.values()] == [(50, 80)] * 10


def test_refusals():
    with pytest.raises(ValueError, match="dimension must be an integer from 2 to 2"):
        datasets.swiss_roll(10, 3)
    with pytest.raises(ValueError, match="ambient must be an integer of at least 4"):
        datasets.sphere(10, 3, ambient=3)
    with pytest.raises(ValueError, match="spans 7 steps"):
        datasets.delay_embed(range(6), 3, lag=3)


def test_planted_clusters_are_tight_in_just_their_attributes():
    X, labels, attributes = datasets.planted_clusters(5000, 8, (2, 5), spread=0.02, outliers=0.2)
    assert np.bincount(labels + 1).tolist() == [1000, 2000, 2000]
    for label, own in enumerate([(), *attributes], -1):
        expected = np.where(np.isin(np.arange(8), own), 0.02, 12**-0.5)
        assert_close(X[labels == label].std(axis=0), expected, rtol=0.06)
