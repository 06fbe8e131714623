"""What every estimator does before and after its own rule."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator

from ssvgpu.backends import Array, Backend, choose_backend
from ssvgpu.estimators.sampling import FULL_QUERIES, Sample, draw_samples
from ssvgpu.neighbors import Search, choose_engine
from ssvgpu.parameters import Seed, check_choice, check_integer, check_random_state
from ssvgpu.points import METRICS, Points, as_matrix
from ssvgpu.result import Estimate

Rule: TypeAlias = Callable[[list[Sample]], dict[str, Any]]
"""Takes ever larger samples, of which it may stop at any, and gives fields of `Estimate`."""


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
    def _rule(self, rng: np.random.Generator, *, adaptive: bool) -> Rule:
        """Check the method's own parameters, and return its rule.

        Unless ``adaptive``, the answer must rest on the last sample alone.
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
        check_choice("metric", self.metric, METRICS)
        n_queries = self._max_queries()
        rng = check_random_state(self.random_state)
        rule = self._rule(rng, adaptive=self.n_queries == "auto")

        data = as_matrix(X)
        backend = choose_backend(self.backend, data)
        self.estimate_ = backend.run(lambda: self._estimate(data, backend, rule, n_queries, rng))
        self.dimension_ = self.estimate_.dimension
        self.n_features_in_ = data.shape[1]
        names = list(getattr(X, "columns", [None]))
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
        return self

    def _max_queries(self) -> int:
        named = {"auto": FULL_QUERIES, "all": 2**63}
        if isinstance(self.n_queries, str) and self.n_queries in named:
            return named[self.n_queries]
        return check_integer("n_queries", self.n_queries, 1, alternatives="'auto', 'all' or ")

    def _estimate(
        self, data: Array, backend: Backend, rule: Rule, n_queries: int, rng: np.random.Generator
    ) -> Estimate:
        points = Points.check(data, backend, self.metric)
        engine = choose_engine(self.knn, backend)
        return Estimate(
            **rule(draw_samples(Search(points, engine), n_queries, rng)),
            method=self.method,
            metric=self.metric,
            backend=backend.name,
            knn=engine.name,
            n_points=len(points),
            n_duplicates=points.n_duplicates,
        )
