"""Clusters that are planted in a few attributes each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import Array, cuda_backend
from ssvgpu.parameters import Seed, check_choice, check_integer, check_random_state, check_real


class Planted(NamedTuple):
    """Points, each row's cluster or -1, and each cluster's attributes."""

    X: Array
    labels: NDArray[np.int64]
    attributes: list[tuple[int, ...]]


def planted_clusters(
    n: int,
    n_attributes: int = 10,
    dimensions: Sequence[int] = (3, 4, 5),
    *,
    spread: float = 0.01,
    outliers: float = 0.1,
    device: str = "cpu",
    random_state: Seed = 0,
) -> Planted:
    """Clusters of equal size, each normal in a few attributes and uniform on [0, 1] in the rest.

    Parameters
    ----------
    n : int
        The number of rows. They come in random order.
    n_attributes : int, default=10
        The number of columns.
    dimensions : list of int, default=(3, 4, 5)
        For each cluster, in how many attributes it is tight. Clusters may share attributes, and
        have their centres apart there.
    spread : float, default=0.01
        A cluster's standard deviation in those.
    outliers : float, default=0.1
        The share of the rows that are uniform in all attributes.
    device : {"cpu", "cuda"}, default="cpu"
        Whether X is a NumPy or a CuPy array. The values are the same.
    random_state : int, numpy.random.Generator or None, default=0
        The seed.

    Returns
    -------
    Planted
        The float64 points ``X``, their ``labels`` with -1 for outliers, and the ``attributes``.
    """
    check_choice("device", device, ("cpu", "cuda"))
    check_real("spread", spread, 0, math.inf)
    rng, k = check_random_state(random_state), check_integer("len(dimensions)", len(dimensions), 1)
    X = rng.random((check_integer("n", n, 1), check_integer("n_attributes", n_attributes, 1)))
    n_outliers = round(n * check_real("outliers", outliers, 0, 1))
    labels = rng.permutation(np.append(np.arange(n - n_outliers) % k, np.full(n_outliers, -1)))
    slots = rng.random((k, n_attributes)).argsort(axis=0)
    centres, planted = (slots + rng.uniform(0.3, 0.7, slots.shape)) / k, []
    for i, size in enumerate(dimensions):
        own = np.sort(
            rng.permutation(n_attributes)[: check_integer("dimensions", size, 1, n_attributes)]
        )
        rows = np.flatnonzero(labels == i)
        X[rows[:, None], own] = rng.normal(centres[i, own], spread, (len(rows), size))
        planted.append(tuple(own.tolist()))
    return Planted(cuda_backend().adopt(X) if device == "cuda" else X, labels, planted)
