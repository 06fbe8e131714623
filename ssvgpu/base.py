"""The base of every scikit-learn class here."""

from dataclasses import dataclass
from typing import Any, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator


@dataclass_transform(kw_only_default=True, eq_default=False)
class _Parameters:
    """Gives each subclass an ``__init__`` that stores its annotated fields, as keywords."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclass(cls, kw_only=True, repr=False, eq=False)


class Estimator(_Parameters, BaseEstimator):  # type: ignore[misc]
    """An estimator whose parameters are its annotated fields."""

    def _remember_columns(self, X: Any, count: int) -> None:
        """Set ``n_features_in_``, and ``feature_names_in_`` if X is a data frame."""
        self.n_features_in_ = count
        names = list(getattr(X, "columns", [None]))
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
