"""Named stages of a call, which label its progress bar and split its time."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, TypeAlias, get_args

_OfEstimate: TypeAlias = Literal[
    "transfer", "check", "search", "local distances", "volumes", "rule"
]
Stage: TypeAlias = _OfEstimate | Literal["paths", "rings", "embedding", "clustering"]
STAGES: tuple[Stage, ...] = get_args(_OfEstimate)
"""Those of an estimate."""

_stage: ContextVar[Stage] = ContextVar("stage", default="rule")
_on_change: ContextVar[Callable[[], None]] = ContextVar("on_change", default=lambda: None)


def current_stage() -> Stage:
    """The innermost stage."""
    return _stage.get()


@contextmanager
def stage(name: Stage) -> Iterator[None]:
    """Count a block, or a decorated function, as this stage."""
    _on_change.get()()
    token = _stage.set(name)
    try:
        yield
    finally:
        _on_change.get()()
        _stage.reset(token)


@contextmanager
def stopwatch(synchronize: Callable[[], None]) -> Iterator[dict[Stage, float]]:
    """Add up the seconds in each stage, waiting for the device whenever the stage changes.

    Only the calling thread is timed. It takes its share of all threaded work, so it stands for
    the other threads too.
    """
    seconds: dict[Stage, float] = defaultdict(float)
    synchronize()
    last = time.perf_counter()

    def lap() -> None:
        nonlocal last
        synchronize()
        before, last = last, time.perf_counter()
        seconds[current_stage()] += last - before

    token = _on_change.set(lap)
    try:
        yield seconds
        lap()
    finally:
        _on_change.reset(token)
