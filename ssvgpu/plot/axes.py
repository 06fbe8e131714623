"""What the plots share."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from ssvgpu.text import printable

_SIZE = (3.5, 2.6)  # inches
_LONGEST_LABEL = 20
_MOST_POINTS = 10_000


def new_axes(make_figure: Callable[..., Figure], n_lines: int = 0, is_3d: bool = False) -> Axes:
    """Axes a column wide, and high enough for so many lines of labels."""
    height = min(max(_SIZE[1], 0.8 + 0.16 * n_lines), 60)
    figure = make_figure(figsize=(_SIZE[0], _SIZE[0] if is_3d else height), layout="constrained")
    ax = figure.add_subplot(projection="3d" if is_3d else None)
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(which="both", labelsize="small")
    return ax


def or_new(ax: Axes | None, n_lines: int = 0, is_3d: bool = False) -> Axes:
    """The given axes, or new ones that pyplot shows."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return new_axes(pyplot.figure, n_lines, is_3d)


def some_rows(count: int) -> Any:
    """As many rising row numbers, drawn at random, as a figure can show."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, _MOST_POINTS), replace=False))


def as_numbers(values: Any) -> Any:
    """A value for each row, from any library's array, on the host."""
    return np.array(values.tolist() if hasattr(values, "tolist") else values)


def dot_size(count: int) -> float:
    """The area of each of so many dots."""
    return min(max(6000 / count, 1.5), 16)


def name_ticks(axis: Axis, names: Iterable[Any], step: int = 1, **style: Any) -> None:
    """Label positions 0, 1, ... with the user's names, as plain text, shortened in the middle."""
    half = _LONGEST_LABEL // 2
    labels = [
        text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"
        for text in map(printable, names)
    ]
    axis.set_ticks(
        range(len(labels))[::step], labels[::step], parse_math=False, usetex=False, **style
    )
