"""Subspace clusters against their attributes, and DiSH's hierarchy."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ssvgpu.plot.axes import name_ticks, or_new
from ssvgpu.subspace import DiSH, SubspaceClustering

_MOST = 20  # clusters in a figure
_NAMED = 20  # columns


def clusters(model: SubspaceClustering, ax: Axes | None = None) -> Axes:
    """A line for each cluster, with its size, and a mark on each of its attributes.

    It shows 20 `subspace.SubspaceClustering.highlights`, and of more than 20
    columns only those that they use.

    Parameters
    ----------
    model : subspace.SubspaceClustering
        After `fit`.
    ax : matplotlib.axes.Axes, optional
    """
    shown = model.highlights(_MOST)
    ax, columns = or_new(ax, len(shown)), list(range(model.n_features_in_))
    if len(columns) > _NAMED:
        columns = sorted({a for i in shown for a in model.clusters_[i].attributes}) or columns
    for line, i in enumerate(shown):
        places = np.searchsorted(columns, model.clusters_[i].attributes)
        ax.axhline(line, color="0.88", linewidth=0.8, zorder=0)
        ax.plot(
            places,
            np.full(len(places), line),
            "s",
            color="C0",
            markersize=min(6, 150 / len(columns)),
        )
    names = getattr(model, "feature_names_in_", np.arange(model.n_features_in_))[columns]
    is_crowded = names.dtype == object or len(names) > 12
    style = {"rotation": 90 * is_crowded, "fontsize": min(8.3, max(170 / len(names), 4))}
    name_ticks(ax.xaxis, names, -(-len(names) // (2 * _NAMED)), **style)
    _name_lines(ax, model, shown)
    ax.set(xlabel="attribute", xlim=(-0.6, len(columns) - 0.4))
    return ax


def hierarchy(model: DiSH, ax: Axes | None = None) -> Axes:
    """DiSH's clusters by their number of attributes, each linked to those that it lies within.

    Of more than 20 it shows the first, which have the fewest attributes.

    Parameters
    ----------
    model : subspace.DiSH
        After `fit`.
    ax : matplotlib.axes.Axes, optional
    """
    edges = [edge for edge in model.hierarchy_ if edge[1] < _MOST]
    order, waiting = list[int](), [-1]
    while waiting:  # depth first, so that children come below their parents
        if (node := waiting.pop()) not in order:
            order.append(node)
            waiting += [child for parent, child in reversed(edges) if parent == node]
    ax = or_new(ax, len(order))
    depths = [len(model.clusters_[i].attributes) if i >= 0 else 0 for i in order]
    for parent, child in ((order.index(a), order.index(b)) for a, b in edges):
        ax.plot([depths[parent], depths[child]], [parent, child], color="0.6", linewidth=0.8)
    ax.scatter(depths, range(len(order)), c=["0.4"] + ["C0"] * (len(order) - 1), s=24, zorder=3)
    _name_lines(ax, model, order)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="number of attributes", xlim=(-0.4, max(*depths, 1) + 0.4))
    return ax


def _name_lines(ax: Axes, model: SubspaceClustering, shown: list[int]) -> None:
    def name(i: int) -> str:
        if i < 0:
            return f"noise ({int((model.labels_ < 0).sum()):,})"
        return f"{i} ({len(model.clusters_[i]):,})"

    name_ticks(ax.yaxis, map(name, shown))
    count, total = sum(i >= 0 for i in shown), len(model.clusters_)
    share = f": {count} of {total:,}" if count < total else ""
    ax.set(
        ylabel=f"cluster (rows){share}" if total else "no clusters", ylim=(len(shown) - 0.4, -0.6)
    )
