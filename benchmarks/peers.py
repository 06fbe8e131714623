"""scikit-dimension's estimators, as functions from points to a dimension."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from skdim import id as skdim
from sklearn.neighbors import NearestNeighbors

_TEST_POINTS = 200
_MAX_DANCO_DIMENSION = 100
_calibrations: dict[int, Any] = {}


def _local_mean(fit: Callable[[np.ndarray], Any], X: np.ndarray, k: int) -> float:
    """A local estimator's mean over some rows. Over all 10,000, ESS takes minutes for each case."""
    queries = X[np.random.default_rng(0).permutation(len(X))[:_TEST_POINTS]]
    neighbors = NearestNeighbors(n_neighbors=k + 1).fit(X).kneighbors(queries)[1][:, 1:]
    return float(np.mean([fit(X[rows]).dimension_ for rows in neighbors]))


def _danco(X: np.ndarray) -> float:
    """DANCo, with its calibration kept from one case to the next of the same size."""
    limit = min(X.shape[1], _MAX_DANCO_DIMENSION)
    model = skdim.DANCo(D=limit, calibration_data=_calibrations.get(len(X)), random_state=0).fit(X)
    _calibrations[len(X)] = model.calibration_data_
    return float(model.dimension_)


PEERS: dict[str, Callable[[np.ndarray], float]] = {
    "MLE": lambda X: skdim.MLE().fit(X).dimension_,
    "TwoNN": lambda X: skdim.TwoNN().fit(X).dimension_,
    "ESS": lambda X: _local_mean(skdim.ESS(random_state=0).fit_once, X, 50),
    "DANCo": _danco,
    "local PCA": lambda X: _local_mean(skdim.lPCA().fit, X, 100),
    "global PCA": lambda X: skdim.lPCA().fit(X).dimension_,
}


def run(name: str, X: np.ndarray) -> float:
    """A peer's estimate, without its warnings."""
    with warnings.catch_warnings(action="ignore"):
        return float(PEERS[name](X))
