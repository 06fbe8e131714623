"""Timing the CPU and the GPU on the user's own data."""

import math
from dataclasses import dataclass
from typing import Any

from ssvgpu.api import estimate
from ssvgpu.neighbors import Neighborhoods, as_input
from ssvgpu.optional import UnavailableError
from ssvgpu.parameters import Seed, check_integer, draw_seed
from ssvgpu.result import Estimate
from ssvgpu.stages import STAGES, stopwatch
from ssvgpu.storage import backend_for
from ssvgpu.text import as_table

_AGREEMENT = 1e-3  # the share by which two dimensions may differ


@dataclass(frozen=True)
class Timing:
    """One back end's answer and times, in seconds.

    Attributes
    ----------
    estimate : Estimate
    stages : dict of str to float
        The fastest warm call, split into transfer, check, search, local distances, volumes and
        rule.
    first_call : float
        What the first call took beyond that, chiefly to compile or load the kernels.
    """

    estimate: Estimate
    stages: dict[str, float]
    first_call: float

    @property
    def total(self) -> float:
        """The time of a warm call."""
        return sum(self.stages.values())


@dataclass(frozen=True, repr=False)
class Benchmark:
    """The same call on the CPU and on the GPU. It prints as a table.

    Attributes
    ----------
    cpu : Timing
    gpu : Timing or None
    why_no_gpu : str or None
        The reason, if there is no timing for the GPU.
    """

    cpu: Timing
    gpu: Timing | None
    why_no_gpu: str | None

    @property
    def timings(self) -> dict[str, Timing]:
        """Those that there are, as ``"CPU"`` and ``"GPU"``."""
        return {"CPU": self.cpu} | ({"GPU": self.gpu} if self.gpu else {})

    @property
    def speedup(self) -> float | None:
        """How many times as fast the GPU is, transfer included."""
        return self.cpu.total / self.gpu.total if self.gpu else None

    @property
    def agree(self) -> bool | None:
        """Whether both gave the same dimension, to a thousandth, and the same verdict."""
        if self.gpu is None:
            return None
        a, b = self.cpu.estimate, self.gpu.estimate
        return a.verdict == b.verdict and math.isclose(a.dimension, b.dimension, rel_tol=_AGREEMENT)

    def to_dict(self) -> dict[str, Any]:
        """Everything, as values that JSON can hold."""

        def plain(timing: Timing) -> dict[str, Any]:
            times = {"total": timing.total, "first_call": timing.first_call}
            return {"estimate": timing.estimate.to_dict(), "stages": timing.stages, **times}

        summary = {"speedup": self.speedup, "agree": self.agree, "why_no_gpu": self.why_no_gpu}
        return {"cpu": plain(self.cpu), "gpu": self.gpu and plain(self.gpu), **summary}

    def __repr__(self) -> str:
        def column(name: str, timing: Timing) -> list[str]:
            seconds = [*timing.stages.values(), timing.total, timing.first_call]
            return [name, f"{timing.estimate.dimension:.5g}", *(f"{s:.3f} s" for s in seconds)]

        labels = ["", "dimension", *STAGES, "total", "first call, extra"]
        columns = [labels, *(column(*item) for item in self.timings.items())]
        if self.gpu is None:
            summary = f"The GPU was not timed: {self.why_no_gpu}"
        else:
            answers = "agree" if self.agree else "DISAGREE, so the times are not for the same work"
            summary = f"The GPU is {self.speedup:.3g} times as fast. The answers {answers}."
        return f"{as_table(list(zip(*columns, strict=True)))}\n{summary}"


def benchmark(
    X: Any, method: str = "auto", *, repeats: int = 3, random_state: Seed = 0, **options: Any
) -> Benchmark:
    """Time `estimate` on the CPU and on the GPU, and check that the answers agree.

    Each back end gets a first call to warm up. The device is synchronised between stages.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        As in `estimate`. Whichever side does not hold it pays for the transfer.
    method, random_state
        As in `estimate`.
    repeats : int, default=3
        The number of warm calls, of which the fastest counts.
    **options
        As in `estimate`, but for ``backend``. The CPU takes ``knn="cuml"`` as ``"auto"``.

    Returns
    -------
    Benchmark
        Without a GPU it has the CPU's times alone, and says why.

    Examples
    --------
    >>> import ssvgpu
    >>> times = ssvgpu.benchmark(ssvgpu.datasets.ball(2000, 5).X, "ssv2")
    >>> times.cpu.estimate.dimension, list(times.cpu.stages)
    (5, ['transfer', 'check', 'search', 'local distances', 'volumes', 'rule'])
    """
    repeats, seed = check_integer("repeats", repeats, 1), draw_seed(random_state)
    data = as_input(X, options.get("metric", "euclidean"))
    if "backend" in options or isinstance(data, Neighborhoods):
        raise ValueError("benchmark runs on both back ends, so it takes the points and no backend.")
    options["random_state"] = random_state if isinstance(random_state, int) else seed

    def timing(backend: str, **changes: Any) -> Timing:
        synchronize, runs = backend_for(backend, data).synchronize, []
        for _ in range(1 + repeats):
            with stopwatch(synchronize) as seconds:
                result = estimate(data, method, backend=backend, **options | changes)
            runs.append({str(name): seconds[name] for name in STAGES})
        best = min(runs[1:], key=lambda run: sum(run.values()))
        return Timing(result, best, max(sum(runs[0].values()) - sum(best.values()), 0))

    cpu = timing("numpy", **({"knn": "auto"} if options.get("knn") == "cuml" else {}))
    try:
        return Benchmark(cpu, timing("cuda"), None)
    except (UnavailableError, MemoryError) as error:
        return Benchmark(cpu, None, str(error))
