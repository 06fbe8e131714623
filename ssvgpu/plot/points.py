"""The points themselves, coloured by their local dimension."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ssvgpu.backends import NumpyBackend
from ssvgpu.io import as_data
from ssvgpu.plot.axes import as_numbers, dot_size, or_new, some_rows
from ssvgpu.storage import in_memory, take_rows


def local(X: Any, dimensions: Any, ax: Axes | None = None) -> Axes:
    """Local dimension over the first two principal components, for up to 10,000 random rows.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The points. Two columns, such as a projection of your own, are drawn as they are.
    dimensions : array of shape (n_samples,)
        From `local_dimension`. The colours span all but the lowest and highest 2%.
    ax : matplotlib.axes.Axes, optional
    """
    data, host = as_data(X), NumpyBackend()
    if np.shape(dimensions) != (len(data),):
        raise ValueError(
            f"There are {len(data):,} rows, and values of shape {np.shape(dimensions)}."
        )
    rng, rows = np.random.default_rng(0), some_rows(len(data))
    points = host.adopt(in_memory(take_rows(data, rows))).astype(float)
    values = as_numbers(dimensions)[rows]
    name = "coordinate"
    if points.shape[1] != 2:
        name, points = "principal component", _project(points)

    ax, order = or_new(ax), rng.permutation(len(rows))  # so that no class hides another
    low, high = np.quantile(values, [0.02, 0.98]) + np.array([-0.25, 0.25])
    size, (x, y) = dot_size(len(rows)), points[order].T
    dots = ax.scatter(x, y, s=size, c=values[order], vmin=low, vmax=high, linewidths=0)
    dots.set_rasterized(True)
    ax.figure.colorbar(dots, ax=ax, label="local dimension", extend="both").ax.tick_params(
        labelsize="small"
    )
    ax.locator_params(nbins=4)
    ax.set(xlabel=f"{name} 1", ylabel=f"{name} 2")
    return ax


def _project(points: Any) -> Any:
    from sklearn.utils.extmath import randomized_svd

    points = np.pad(points - points.mean(axis=0), ((0, 0), (0, 1)))  # one column gives a flat line
    left, lengths, _ = randomized_svd(points, 2, random_state=0)
    return left * lengths
