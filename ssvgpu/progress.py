"""One progress bar for a call, which shows whichever of its loops is running."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ssvgpu.stages import current_stage

Item = TypeVar("Item")
Result = TypeVar("Result")

DELAY = 1.0  # seconds before the bar appears
_INTERVAL = 0.1
_FORMAT = "ssvgpu: {desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


@dataclass
class _Bar:
    due: float
    """When it is next drawn."""
    loops: list[list[int]] = field(default_factory=list)
    """The steps done and the steps in all, from the outermost loop in."""
    is_new: bool = True
    display: Any = None

    def draw(self) -> None:
        if (now := time.monotonic()) < self.due:
            return
        self.due = now + _INTERVAL
        share = 0.0
        for done, total in reversed(self.loops):
            share = min((done + share) / total, 1)
        if self.display is None:
            from tqdm import tqdm

            self.display = tqdm(desc=current_stage(), total=1, leave=False, bar_format=_FORMAT)
        if self.is_new:
            self.is_new, self.display.n, self.display.initial = False, share, share
            self.display.start_t = time.time()
        self.display.n = max(self.display.n, share)
        self.display.set_description_str(current_stage())


_bar: ContextVar[_Bar | None] = ContextVar("bar", default=None)


@contextmanager
def showing(progress: bool | str) -> Iterator[None]:
    """Show the loops in a block on standard error: for ``"auto"``, if a person is watching it."""
    if progress == "auto":
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    elif progress not in (True, False):
        raise ValueError(f"progress must be 'auto', True or False; got {progress!r}.")
    if not progress or _bar.get() is not None:
        yield
        return
    token = _bar.set(bar := _Bar(time.monotonic() + DELAY))
    try:
        yield
    finally:
        _bar.reset(token)
        if bar.display is not None:
            bar.display.close()


@contextmanager
def only_while(is_wanted: Callable[[], bool]) -> Iterator[None]:
    """For work on behalf of another thread: draw nothing, and give up once it is not wanted."""

    class Watch(_Bar):
        def draw(self) -> None:
            if not is_wanted():
                raise CancelledError

    token = _bar.set(Watch(due=0))
    try:
        yield
    finally:
        _bar.reset(token)


@contextmanager
def counting(total: int) -> Iterator[Callable[[int], None]]:
    """Yield the function with which a loop says how many of its steps are done."""
    if (bar := _bar.get()) is None or total < 2:
        yield lambda done: None
        return
    loop = [0, total]
    bar.is_new |= not bar.loops
    bar.loops.append(loop)

    def report(done: int) -> None:
        loop[0] = done
        bar.draw()

    try:
        yield report
    finally:
        bar.loops.pop()


def each(task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results of a task for each item in turn, as a counted loop."""
    items, results = list(items), list[Result]()
    with counting(len(items)) as report:
        for item in items:
            results.append(task(item))
            report(len(results))
    return results
