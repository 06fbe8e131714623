"""The CPU's time beside the GPU's."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from ssvgpu.plot.axes import name_ticks, or_new
from ssvgpu.stages import STAGES

if TYPE_CHECKING:
    from ssvgpu.timing import Benchmark


def times(benchmark: "Benchmark", ax: Axes | None = None) -> Axes:
    """Each stage's time, on the CPU and on the GPU if there was one.

    Parameters
    ----------
    benchmark : Benchmark
        From `ssvgpu.benchmark`.
    ax : matplotlib.axes.Axes, optional
    """
    ax, timings, lines = or_new(ax), benchmark.timings, np.arange(len(STAGES) + 1)
    height, longest = 0.8 / len(timings), max(timing.total for timing in timings.values())
    factor, unit = (1e3, "milliseconds") if longest < 1 else (1, "seconds")
    for i, (name, timing) in enumerate(timings.items()):
        values = factor * np.array([*timing.stages.values(), timing.total])
        bars = ax.barh(lines - 0.4 + (i + 0.5) * height, values, height, label=name)
        ax.bar_label(bars, fmt="{:.3g}", padding=2, fontsize="x-small")
    name_ticks(ax.yaxis, [*STAGES, "total"])
    ax.set(xlabel=unit, xlim=(0, 1.2 * factor * longest), ylim=(len(STAGES) + 0.6, -0.6))
    ax.legend(fontsize="small", frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.96))
    return ax
