"""Embeddings, their rings, and how much of the distances they keep."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ssvgpu.backends import NumpyBackend
from ssvgpu.manifold import Embedding, Ring
from ssvgpu.plot.axes import as_numbers, dot_size, or_new, some_rows
from ssvgpu.points import as_matrix

_NAMED = 4  # rings, up to which there is a legend


def embedding(
    Y: Any, rings: Sequence[Ring] = (), colors: Any = None, ax: Axes | None = None
) -> Axes:
    """The first two or three coordinates of up to 10,000 random rows, and the rings through them.

    Parameters
    ----------
    Y : array of shape (n_samples, n_components), or a fitted manifold.Embedding
        The coordinates. A single one is drawn along a line.
    rings : list of Ring, optional
        From `manifold.find_rings` on the same rows.
    colors : array of shape (n_samples,), optional
        A number for each row.
    ax : matplotlib.axes.Axes, optional
        Flat axes show two coordinates. By default they are 3-D if there are more.
    """
    Y = (
        NumpyBackend()
        .adopt(as_matrix(Y.embedding_ if isinstance(Y, Embedding) else Y))
        .astype(float)
    )
    if any(ring.rows.max() >= len(Y) for ring in rings):
        raise ValueError(f"The rings are of other data, with more than these {len(Y):,} rows.")
    if colors is not None and np.shape(colors) != (len(Y),):
        raise ValueError(f"There are {len(Y):,} rows, and colors of shape {np.shape(colors)}.")
    ax, rows = or_new(ax, is_3d=Y.shape[1] > 2), some_rows(len(Y))
    names = [f"coordinate {i + 1}" for i in range(min(Y.shape[1], 3 if ax.name == "3d" else 2))]
    if len(names) == 1:
        Y = np.column_stack([Y, np.zeros(len(Y))])
        ax.yaxis.set_visible(False)
        ax.spines["left"].set_visible(False)
    Y = Y[:, : max(len(names), 2)]
    shades = "0.65" if colors is None else as_numbers(colors)[rows]
    cast(Any, ax).scatter(
        *Y[rows].T, c=shades, s=dot_size(len(rows)), linewidths=0, rasterized=True
    )
    for i, ring in enumerate(rings):
        path = Y[np.append(ring.rows, ring.rows[0])]
        ax.plot(*path.T, color=f"C{(i + 3) % 10}", linewidth=1.2, zorder=3, label=f"ring {i + 1}")
    if 0 < len(rings) <= _NAMED:
        ax.legend(
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=_NAMED,
            frameon=False,
            fontsize="small",
            handlelength=1,
            columnspacing=1,
        )
    ax.locator_params(nbins=4)
    ax.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names, strict=False)))
    if ax.name == "3d":  # to scale, but for an axis so short that it would vanish
        spans = np.ptp(Y, axis=0)
        cast(Any, ax).set_box_aspect(spans.clip(min=spans.max() / 3), zoom=0.78)
        ax.tick_params(pad=0)
    elif np.ptp(Y[:, 0]) < 10 * np.ptp(Y[:, 1]):
        ax.set_aspect("equal", "datalim")
    return ax


def residual_variance(model: Embedding, ax: Axes | None = None) -> Axes:
    """Residual variance against the number of coordinates, with a mark at the number kept.

    Parameters
    ----------
    model : manifold.Isomap or manifold.ClassicalMDS
        After `fit`.
    ax : matplotlib.axes.Axes, optional
    """
    ax, curve, kept = or_new(ax), model.residual_variance_, model.n_components_
    ax.plot(np.arange(1, len(curve) + 1), curve, ".-", clip_on=False)
    ax.axvline(kept, color="0.5", linestyle=":", label=f"{kept} kept")
    ax.legend(frameon=False, fontsize="small")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(
        xlabel="coordinates", ylabel="residual variance", ylim=(0, max(1.05 * curve.max(), 0.01))
    )
    return ax
