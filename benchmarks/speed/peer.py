"""Time one peer, in a process of its own, where its threads and memory disturb no other.

    PYTHON peer.py LIBRARY X.npy FEATURE ...

It prints a line of JSON for each of the features that the library has.
"""

import json
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from clock import timed

Calls = dict[str, Callable[[Any], Any]]


def scikit_dimension() -> Calls:
    from skdim import id as skdim

    return {
        "mle": lambda X: skdim.MLE().fit(X).dimension_,
        "twonn": lambda X: skdim.TwoNN().fit(X).dimension_,
        "gride": lambda X: skdim.GRIDE(multiscale=True).fit(X).dimension_,
        "tle": lambda X: skdim.TLE().fit(X).dimension_,
        "mom": lambda X: skdim.MOM().fit(X).dimension_,
        "mada": lambda X: skdim.MADA().fit(X).dimension_,
        "mind_ml": lambda X: skdim.MiND_ML(D=X.shape[1]).fit(X).dimension_,
        "lpca": lambda X: skdim.lPCA().fit_pw(X).dimension_pw_.mean(),
        "ess": lambda X: skdim.ESS().fit(X, n_neighbors=50).dimension_,
        "danco": lambda X: skdim.DANCo(random_state=0).fit(X).dimension_,
        "cd": lambda X: skdim.CorrInt().fit(X).dimension_,
        "local_dimension": lambda X: skdim.MLE().fit(X).dimension_pw_.mean(),
    }


def torchid() -> Calls:
    import torch
    from torchid import asPointwise, estimators

    def fit(make: Callable[[], Any], X: Any) -> float:
        return float(make().fit(torch.as_tensor(X)).dimension_)

    makers = {
        "mle": estimators.MLE,
        "twonn": estimators.TwoNN,
        "tle": estimators.TLE,
        "mom": estimators.MOM,
        "mada": estimators.MADA,
        "ess": partial(estimators.ESS, n_neighbors=50),
        "danco": partial(estimators.DANCo, random_state=0),
        "cd": estimators.CorrInt,
    }
    return {name: partial(fit, make) for name, make in makers.items()} | {
        "mind_ml": lambda X: fit(partial(estimators.MiND_ML, D=X.shape[1]), X),
        "lpca": lambda X: asPointwise(torch.as_tensor(X), estimators.lPCA, 100).mean(),
        "local_dimension": lambda X: estimators.MLE().fit(torch.as_tensor(X)).dimension_pw_.mean(),
    }


def dadapy() -> Calls:
    from dadapy import Data

    def neighbors(X: np.ndarray) -> float:
        data = Data(X, maxk=100)
        data.compute_distances()
        return data.distances[:, -1].mean()

    return {
        "twonn": lambda X: Data(X, maxk=2).compute_id_2NN()[0],
        "gride": lambda X: Data(X).return_id_scaling_gride(range_max=64)[0][0],
        "find_neighbors": neighbors,
    }


def faiss() -> Calls:
    from faiss import knn

    return {"find_neighbors": lambda X: np.sqrt(knn(X, X, 101)[0][:, -1]).mean()}


def scikit_learn() -> Calls:
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=100, n_jobs=-1)
    return {"find_neighbors": lambda X: search.fit(X).kneighbors()[0][:, -1].mean()}


LIBRARIES = {
    "scikit-dimension": scikit_dimension,
    "torchid": torchid,
    "DADApy": dadapy,
    "FAISS": faiss,
    "scikit-learn": scikit_learn,
}

if __name__ == "__main__":
    library, path, *features = sys.argv[1:]
    warnings.simplefilter("ignore")
    try:
        calls, X = LIBRARIES[library](), np.load(path)
    except ImportError as error:
        sys.exit(f"{library} is left out: {error}")
    for feature in filter(calls.__contains__, features):
        answer, seconds = timed(partial(calls[feature], X))
        print(json.dumps([feature, float(answer), seconds]), flush=True)
