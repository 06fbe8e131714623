"""The main entry point."""

from typing import Any

from ssvgpu.estimators import METHODS
from ssvgpu.parameters import Seed, check_choice
from ssvgpu.result import Estimate


def estimate(
    X: Any,
    method: str = "auto",
    *,
    metric: str = "euclidean",
    backend: str = "auto",
    knn: str = "auto",
    n_queries: int | str = "auto",
    random_state: Seed = 0,
    **parameters: Any,
) -> Estimate:
    """Estimate the intrinsic dimension of a point cloud.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        A point in each row: a NumPy, CuPy, PyTorch or JAX array of any real dtype and layout, a
        data frame or a list. It is never changed, and repeated rows count once.
    method : {"auto", "multiscale", "ssv1", "ssv2"}, default="auto"
        The estimator: see `MultiscaleSSV`, `SSV1` and `SSV2`. ``"auto"`` is the multiscale one.
    metric : {"euclidean", "cosine"}, default="euclidean"
        ``"cosine"`` measures the rows' directions, as if each had unit length.
    backend : {"auto", "cuda", "numpy"}, default="auto"
        ``"auto"`` works where X is, and sends a large host array to a GPU that has room for it.
    knn : {"auto", "builtin", "faiss", "cuml"}, default="auto"
        The search engine. All find the same, exact neighbours. ``"auto"`` is FAISS on a GPU where
        it can run, and otherwise the built-in one.
    n_queries : int, "auto" or "all", default="auto"
        The number of test points, whose neighbours always come from all rows. ``"auto"`` takes
        1,024, except that SSV1 and SSV2 take 100, and 1,250 if those leave the answer in doubt.
    random_state : int, numpy.random.Generator or None, default=0
        Seeds the choice of test points and simplices. None gives a new choice each time.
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
    check_choice("method", method, METHODS)
    estimator = METHODS[method](
        metric=metric, backend=backend, knn=knn, n_queries=n_queries, random_state=random_state
    )
    result: Estimate = estimator.set_params(**parameters).fit(X).estimate_
    return result
