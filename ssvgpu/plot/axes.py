"""What the plots share."""

from collections.abc import Callable, Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from ssvgpu.text import printable

_SIZE = (3.5, 2.6)  # inches
_LONGEST_LABEL = 20


def new_axes(make_figure: Callable[..., Figure], n_lines: int = 0) -> Axes:
    """Axes a column wide, and high enough for so many lines of labels."""
    height = min(max(_SIZE[1], 0.8 + 0.16 * n_lines), 60)
    ax = make_figure(figsize=(_SIZE[0], height), layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(which="both", labelsize="small")
    return ax


def or_new(ax: Axes | None, n_lines: int = 0) -> Axes:
    """The given axes, or new ones that pyplot shows."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return new_axes(pyplot.figure, n_lines)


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
