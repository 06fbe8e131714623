"""Plots of one estimate, and of several."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from ssvgpu.plot.axes import name_ticks, or_new
from ssvgpu.result import Estimate

_LOG_ABOVE = 8  # a span of this ratio gets a logarithmic axis


def _headline(result: Estimate) -> str:
    text = f"dimension {'≥ ' * result.lower_bound}{result.dimension:.4g}"
    return f"{text}, {result.verdict or result.method}"


def _log_ticks(axis: Any, span: float) -> None:
    """Plain numbers on a logarithmic axis, and few enough not to touch."""
    subs = (1, 2, 5) if span < 150 else (1,)
    axis.set_major_locator(LogLocator(subs=subs, numticks=6))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def scales(result: Estimate, ax: Axes | None = None) -> Axes:
    """Dimension against the neighbourhoods' radius, with the answer, its interval and the verdict.

    Parameters
    ----------
    result : Estimate
        Of the default method, GRIDE or CD.
    ax : matplotlib.axes.Axes, optional
    """
    if not result.scales:
        raise ValueError(f"{result.method} has no scales. Use the default method, gride or cd.")
    ax = or_new(ax)
    radii, dimensions = np.array(sorted((s.radius, s.dimension) for s in result.scales)).T
    marker = "o" if len(radii) < 30 else None
    ax.plot(radii, dimensions, marker=marker, markersize=3.5, color="C0", label="at each scale")
    answer: Any = ax.axhline(
        result.dimension, color="C1", linewidth=1.2, linestyle="--", zorder=1.5
    )
    label, high = "estimate", result.dimension
    if result.interval:
        low, high = result.interval
        band = ax.axhspan(low, high, color="C1", alpha=0.2, linewidth=0)
        answer, label = (band, answer), "estimate, 90% interval"
    if radii[-1] > _LOG_ABOVE * radii[0] > 0:
        ax.set_xscale("log")
        _log_ticks(ax.xaxis, radii[-1] / radii[0])
    else:
        ax.xaxis.set_major_locator(MaxNLocator(4))
    ax.set(xlabel="radius of the neighbourhoods", ylabel="dimension")
    ax.set_ylim(0, 1.45 * max(dimensions.max(), high))  # which leaves room for the legend
    ax.set_title(_headline(result), fontsize="medium")
    handles, labels = [ax.lines[-2], answer], ["at each scale", label]
    if result.alternative:
        handles.append(ax.axhline(result.alternative, color="C1", linewidth=1.2, linestyle=":"))
        labels.append("the other reading")
    ax.legend(handles, labels, fontsize="small", frameon=False, loc="upper right")
    return ax


def q_curve(result: Estimate, ax: Axes | None = None) -> Axes:
    """The simplices' volume over that in a ball, which collapses just past the dimension.

    Parameters
    ----------
    result : Estimate
        Of the default method, SSV1 or SSV2.
    ax : matplotlib.axes.Axes, optional
    """
    if not result.q:
        raise ValueError(f"{result.method} has no q curve. Use the default, ssv1 or ssv2.")
    ax = or_new(ax)
    names = ["smaller neighbourhoods", "larger neighbourhoods"] if result.q_wide else ["q"]
    for q, name in zip((result.q, result.q_wide), names, strict=False):
        marker = "o" if len(q) < 30 else None
        ax.plot(range(1, len(q) + 1), q, marker=marker, markersize=3.5, label=name)
    ax.axhline(1, color="0.5", linewidth=0.8, zorder=1, label="a ball")
    ax.axvline(
        result.dimension,
        ymax=0.62,
        color="0.2",
        linestyle="--",
        linewidth=1,
        zorder=1,
        label="estimate",
    )
    top = max(*result.q, *result.q_wide, 1)
    if top > _LOG_ABOVE:
        ax.set_yscale("symlog", linthresh=1)
    ax.set_ylim(0, top**1.7 if top > _LOG_ABOVE else 1.6 * top)
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.set(xlabel="test dimension", ylabel="volume ratio q")
    ax.set_title(_headline(result), fontsize="medium")
    ax.legend(fontsize="x-small", frameon=False, loc="upper left", labelspacing=0.25)
    return ax


def _ranges(results: Mapping[Any, Estimate]) -> Any:
    if not results:
        raise ValueError("There are no estimates to plot.")
    return np.array([(e.value, *(e.interval or [e.value] * 2)) for e in results.values()]).T


def comparison(results: Mapping[Any, Estimate], ax: Axes | None = None) -> Axes:
    """A line for each method or class, with its dimension and 90% interval.

    Parameters
    ----------
    results : mapping from a name to an Estimate
        As `compare` and `estimate_groups` return. A lower bound is drawn as an arrowhead.
    ax : matplotlib.axes.Axes, optional
    """
    dimensions, lows, highs = _ranges(results)
    ax, lines = or_new(ax, len(results)), np.arange(len(results))
    is_bound = np.array([result.lower_bound for result in results.values()])
    ax.hlines(lines, lows, highs, color="C0", linewidth=1.5)
    for chosen, marker in ((~is_bound, "o"), (is_bound, ">")):
        ax.plot(dimensions[chosen], lines[chosen], marker, color="C0", markersize=4.5)
    name_ticks(ax.yaxis, results)
    ax.set(xlabel="dimension (90% interval)", xlim=(0, 1.08 * highs.max()))
    ax.set_ylim(len(results) - 0.5, -0.5)
    ax.grid(axis="x", color="0.9")
    ax.set_axisbelow(True)
    return ax


def profile(results: Mapping[Any, Estimate], ax: Axes | None = None) -> Axes:
    """The continuous value along a network's layers, or any other sequence, with 90% intervals.

    Parameters
    ----------
    results : mapping from a name to an Estimate
        As `ssvgpu.profile` returns.
    ax : matplotlib.axes.Axes, optional
    """
    dimensions, lows, highs = _ranges(results)
    ax, positions = or_new(ax), np.arange(len(results))
    (line,) = ax.plot(positions, dimensions, marker="o", markersize=3.5)
    ax.fill_between(positions, lows, highs, color=line.get_color(), alpha=0.2, linewidth=0)
    is_crowded = len(results) * max(len(str(name)) for name in results) > 30
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    name_ticks(ax.xaxis, results, -(-len(results) // 13), **slant)
    ax.set(xlabel="layer", ylabel="dimension (90% interval)")
    ax.set_ylim(0, max(ax.get_ylim()[1], 1.05 * highs.max()))
    return ax
