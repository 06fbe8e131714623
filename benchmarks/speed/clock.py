"""Timing a call. It imports nothing of ssvgpu, so that a peer's own interpreter can use it."""

import time
from collections.abc import Callable
from typing import Any


def timed(
    call: Callable[[], Any], synchronize: Callable[[], Any] = lambda: None
) -> tuple[Any, float]:
    """A call's result and its best time, of two to twenty runs in about a second."""
    time.sleep(0.15)  # BLAS's idle threads spin for a while after whatever ran before
    times: list[float] = []
    while len(times) < 20 and (sum(times[1:]) < 1 and sum(times) < 20):
        synchronize()
        start = time.perf_counter()
        result = call()
        synchronize()
        times.append(time.perf_counter() - start)
    return result, min(times)
