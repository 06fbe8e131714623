"""Point clouds from time series."""

import numpy as np
from numpy.typing import ArrayLike

from ssvgpu.backends import Array
from ssvgpu.parameters import check_integer


def delay_embed(series: ArrayLike, length: int, *, lag: int = 1) -> Array:
    """The method of delays: row t is ``series[t], series[t + lag], ...``.

    Parameters
    ----------
    series : array of shape (n,)
        Values at equal steps of time.
    length : int
        The number of columns.
    lag : int, default=1
        The steps between one column and the next.

    Returns
    -------
    ndarray of shape (n - (length - 1) * lag, length)
        A read-only view of the series, which `ssvgpu.estimate` takes without a copy.

    Examples
    --------
    >>> delay_embed([0, 1, 2, 3, 4], 2, lag=3).tolist()
    [[0, 3], [1, 4]]
    """
    values = np.asarray(series)
    if values.ndim != 1:
        raise ValueError(f"series must be 1-D; got shape {values.shape}.")
    window = (check_integer("length", length, 1) - 1) * check_integer("lag", lag, 1) + 1
    if window > len(values):
        raise ValueError(f"A row spans {window:,} steps, and the series has {len(values):,}.")
    return np.lib.stride_tricks.sliding_window_view(values, window)[:, ::lag]
