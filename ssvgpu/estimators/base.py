"""What every estimator does before and after its own rule."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from ssvgpu.base import Estimator
from ssvgpu.neighbors import Survey, as_input, n_columns, with_source
from ssvgpu.parameters import Seed, check_integer, draw_seed
from ssvgpu.result import Estimate

Rule: TypeAlias = Callable[[Survey], dict[str, Any]]
"""Takes the survey of the checked data, and gives the method's own fields of `Estimate`."""


class DimensionEstimator(Estimator, ABC):
    """A scikit-learn estimator of intrinsic dimension.

    Attributes
    ----------
    dimension_ : int or float
        The estimated dimension.
    estimate_ : Estimate
        The full result.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X was a data frame.
    """

    method: ClassVar[str]

    n_queries: int | str = "auto"
    metric: str = "euclidean"
    backend: str = "auto"
    knn: str = "auto"
    random_state: Seed = 0
    progress: bool | str = "auto"

    @abstractmethod
    def _rule(self, rng: np.random.Generator, n_queries: int | None) -> Rule:
        """Check the method's own parameters, and return its rule.

        ``n_queries`` is None where the rule is to choose, and may exceed the number of rows.
        """

    def reach(self) -> int:
        """About how many neighbours it takes. Methods that share a survey run widest first."""
        return 0

    def prepare(self, seed: int) -> Callable[[Survey], Estimate]:
        """Check the parameters, and return the function that estimates from a survey."""
        rule = self._rule(np.random.default_rng([seed, 2]), check_queries(self.n_queries))

        def summarise(survey: Survey) -> Estimate:
            points = survey.points
            return Estimate(
                **rule(survey),
                method=self.method,
                metric=points.metric,
                backend=points.backend.name,
                knn=survey.name,
                n_points=len(points),
                n_duplicates=points.n_duplicates,
            )

        return summarise

    def fit(self, X: Any, y: object = None) -> Self:
        """Estimate the dimension of X.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            The data, in any form that `ssvgpu.estimate` takes.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        seed = draw_seed(self.random_state)
        run, data = self.prepare(seed), as_input(X, self.metric)
        options = self.metric, self.backend, self.knn, self.progress
        self.estimate_ = with_source(data, lambda source: run(Survey(source, seed)), *options)
        self.dimension_ = self.estimate_.dimension
        self._remember_columns(X, n_columns(data))
        return self


def check_queries(n_queries: int | str) -> int | None:
    """The most test points to take, or None to leave that to the method."""
    named = {"auto": None, "all": sys.maxsize}
    if isinstance(n_queries, str) and n_queries in named:
        return named[n_queries]
    return check_integer("n_queries", n_queries, 1, alternatives="'auto', 'all' or ")
