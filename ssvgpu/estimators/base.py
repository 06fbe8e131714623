"""What every estimator does before and after its own rule."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator

from ssvgpu.neighbors import Search, with_search
from ssvgpu.parameters import Seed, check_integer, check_random_state
from ssvgpu.points import as_matrix
from ssvgpu.result import Estimate

Rule: TypeAlias = Callable[[Search], dict[str, Any]]
"""Takes the search over the checked points, and gives the method's own fields of `Estimate`."""


class DimensionEstimator(BaseEstimator, ABC):  # type: ignore[misc]
    """A scikit-learn estimator of intrinsic dimension.

    Attributes
    ----------
    dimension_ : int
        The estimated dimension.
    estimate_ : Estimate
        The full result.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X was a data frame.
    """

    method: ClassVar[str]
    n_queries: int | str
    metric: str
    backend: str
    knn: str
    random_state: Seed

    @abstractmethod
    def _rule(self, rng: np.random.Generator, n_queries: int | None) -> Rule:
        """Check the method's own parameters, and return its rule.

        ``n_queries`` is None where the rule is to choose, and may exceed the number of rows.
        """

    def fit(self, X: Any, y: object = None) -> Self:
        """Estimate the dimension of X.

        Parameters
        ----------
        X : array of shape (n_samples, n_features)
            The points, in any form that `ssvgpu.estimate` takes.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        rule = self._rule(check_random_state(self.random_state), self._n_queries())

        def summarise(search: Search) -> Estimate:
            return Estimate(
                **rule(search),
                method=self.method,
                metric=self.metric,
                backend=search.points.backend.name,
                knn=search.engine.name,
                n_points=len(search.points),
                n_duplicates=search.points.n_duplicates,
            )

        data = as_matrix(X)
        self.estimate_ = with_search(data, summarise, self.metric, self.backend, self.knn)
        self.dimension_ = self.estimate_.dimension
        self.n_features_in_ = data.shape[1]
        names = list(getattr(X, "columns", [None]))
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    def _n_queries(self) -> int | None:
        named = {"auto": None, "all": sys.maxsize}
        if isinstance(self.n_queries, str) and self.n_queries in named:
            return named[self.n_queries]
        return check_integer("n_queries", self.n_queries, 1, alternatives="'auto', 'all' or ")
