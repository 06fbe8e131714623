"""The main entry points."""

from collections.abc import Iterable, Mapping
from typing import Any

from ssvgpu.estimators import METHODS, DimensionEstimator
from ssvgpu.estimators.base import check_queries
from ssvgpu.neighbors import Neighborhoods, Source, Survey, all_rows, as_input, with_source
from ssvgpu.parameters import Seed, check_choice, check_integer, draw_seed
from ssvgpu.result import Estimate, Estimates

_COMPARED = ("multiscale", "ssv2", "mle", "twonn", "ess")


def estimate(
    X: Any,
    method: str = "auto",
    *,
    metric: str = "euclidean",
    backend: str = "auto",
    knn: str = "auto",
    n_queries: int | str = "auto",
    random_state: Seed = 0,
    progress: bool | str = "auto",
    **parameters: Any,
) -> Estimate:
    """Estimate the intrinsic dimension of a point cloud.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        A point in each row: a NumPy, CuPy, PyTorch or JAX array of any real dtype and layout, a
        data frame or a list. It is never changed, and repeated rows count once. A memory map, a
        list of shards or a Dask array is read a block at a time, and a path as `load` reads it.
        It may also be `Neighborhoods`, or distances (see ``metric``).
    method : str, default="auto"
        ``"auto"`` is ``"multiscale"``. The others are ssv1, ssv2, mle, twonn, gride, tle, mom,
        mada, mind_ml, danco, ess, dd, lpca, cd and gcd. Each has a class that describes it.
    metric : {"euclidean", "cosine", "precomputed"}, default="euclidean"
        ``"cosine"`` measures the rows' directions, as if each had unit length. With
        ``"precomputed"``, X is a square matrix of distances or a sparse neighbour graph.
    backend : {"auto", "cuda", "numpy"}, default="auto"
        ``"auto"`` works where X is, and sends a large host array to a GPU, in blocks if need be.
    knn : {"auto", "builtin", "faiss", "cuml"}, default="auto"
        The search engine. All find the same, exact neighbours. ``"auto"`` is the built-in one, but
        FAISS on a GPU whose tensor cores cannot help.
    n_queries : int, "auto" or "all", default="auto"
        The number of test points, whose neighbours always come from all rows. ``"auto"`` takes
        as many as the method needs: for a classical one, until its sampling error is below 1%.
    random_state : int, numpy.random.Generator or None, default=0
        Seeds the choice of test points and simplices. None gives a new choice each time.
    progress : bool or "auto", default="auto"
        Whether work that lasts over a second shows a bar on standard error. ``"auto"`` does on a
        terminal and in a notebook.
    **parameters
        The method's own parameters, such as ``max_dimension``.

    Returns
    -------
    Estimate

    Raises
    ------
    ValueError, TypeError
        If X or a parameter cannot be used.
    UnavailableError
        If the back end or search engine that was named cannot run here.
    MemoryError
        If the GPU runs out of memory.

    Examples
    --------
    >>> import ssvgpu
    >>> X, _ = ssvgpu.datasets.ball(5000, 7, ambient=100)
    >>> ssvgpu.estimate(X).dimension
    7
    """
    shared = {"metric": metric, "backend": backend, "knn": knn, "random_state": random_state}
    estimator = make_estimator(
        method, n_queries=n_queries, progress=progress, **shared, **parameters
    )
    result: Estimate = estimator.fit(X).estimate_
    return result


def make_estimator(method: str, **parameters: Any) -> DimensionEstimator:
    """The estimator of that name, which refuses parameters that it does not have."""
    check_choice("method", method, METHODS)
    estimator: DimensionEstimator = METHODS[method]().set_params(**parameters)
    return estimator


def compare(
    X: Any,
    methods: Iterable[str] | Mapping[str, Mapping[str, Any]] = _COMPARED,
    *,
    metric: str = "euclidean",
    backend: str = "auto",
    knn: str = "auto",
    n_queries: int | str = "auto",
    random_state: Seed = 0,
    progress: bool | str = "auto",
) -> Estimates:
    """Run several methods on one search. Each gives what `estimate` would.

    The multiscale method, CD and GCD look beyond the nearest neighbours, in passes of their own.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        As in `estimate`.
    methods : names, or a mapping from names to their parameters
        By default multiscale, ssv2, mle, twonn and ess.
    metric, backend, knn, n_queries, random_state, progress
        As in `estimate`.

    Returns
    -------
    Estimates
        A dictionary by name, which prints as a table.

    Examples
    --------
    >>> import ssvgpu
    >>> X, _ = ssvgpu.datasets.sphere(2000, 3, ambient=10)
    >>> results = ssvgpu.compare(X, {"mle": {"n_neighbors": 10}, "ssv1": {}})
    >>> [int(result) for result in results.values()]
    [3, 3]
    """
    if not isinstance(methods, Mapping):
        methods = {name: {} for name in ([methods] if isinstance(methods, str) else methods)}
    if shared := {"metric", "backend", "knn", "random_state"} & set().union(*methods.values()):
        raise ValueError(f"The methods share one search, so pass {min(shared)} to compare itself.")
    seed = draw_seed(random_state)
    chosen = {
        name: make_estimator(name, **{"n_queries": n_queries, **own})
        for name, own in methods.items()
    }
    runs = {name: estimator.prepare(seed) for name, estimator in chosen.items()}

    def work(source: Source | Neighborhoods) -> Estimates:
        survey, results = Survey(source, seed), {}
        for name in sorted(runs, key=lambda name: -chosen[name].reach()):
            try:
                results[name] = runs[name](survey)
            except ValueError as error:
                raise ValueError(f"In {name!r}: {error}") from error
        return Estimates({name: results[name] for name in runs})

    return with_source(as_input(X, metric), work, metric, backend, knn, progress)


def find_neighbors(
    X: Any,
    k: int = 100,
    *,
    metric: str = "euclidean",
    backend: str = "auto",
    knn: str = "auto",
    n_queries: int | str = "all",
    random_state: Seed = 0,
    progress: bool | str = "auto",
) -> Neighborhoods:
    """Search once, for use in place of X in later calls.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        As in `estimate`. It must not change while the result is in use.
    k : int, default=100
        The number of neighbours, which is cut to the number of other rows. The default is enough
        for every method's own, and for SSV1 up to 96 dimensions.
    n_queries : int or "all", default="all"
        The number of test points. All the distinct rows come in their own order.
    metric, backend, knn, random_state, progress
        As in `estimate`.

    Returns
    -------
    Neighborhoods

    Examples
    --------
    >>> import ssvgpu
    >>> found = ssvgpu.find_neighbors(ssvgpu.datasets.sphere(2000, 3).X, k=30)
    >>> int(ssvgpu.estimate(found, "mle")), int(ssvgpu.estimate(found, "tle"))
    (3, 3)
    """
    k, most, seed = check_integer("k", k, 1), check_queries(n_queries), draw_seed(random_state)

    def work(origin: Source | Neighborhoods) -> Neighborhoods:
        survey, size = Survey(origin, seed), min(k, len(origin.points) - 1)
        if most is None or most >= len(survey):
            return all_rows(origin, size)
        return survey.take(most, size)

    return with_source(as_input(X, metric), work, metric, backend, knn, progress)
