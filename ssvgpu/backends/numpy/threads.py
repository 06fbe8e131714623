"""Spreading NumPy work over threads."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Lock, local

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from ssvgpu.backends.base import Array, Result, batches
from ssvgpu.progress import Item, counting, each

_thread = local()


class _Team:
    """This process's helper threads, and its hold on BLAS, which concurrent calls share."""

    def __init__(self) -> None:
        self._blas = ThreadpoolController().select(user_api="blas")
        self.reset()

    def reset(self) -> None:
        self.pool = ThreadPoolExecutor(1024, "ssvgpu")  # it starts only as many as are needed
        self._lock, self._is_held, self._size = Lock(), False, 1

    def size(self) -> int:
        with self._lock:
            self._count()
            return self._size

    def _count(self) -> None:
        if not self._is_held:
            allowed = [library.num_threads for library in self._blas.lib_controllers]
            self._size = max(allowed) if allowed else cpu_count()

    @contextmanager
    def single_blas(self) -> Iterator[None]:
        """Limit BLAS, unless another thread has: two limits could leave one in place for good."""
        with self._lock:
            self._count()
            limit = None if self._is_held else self._blas.limit(limits=1)
            self._is_held = True
        try:
            yield
        finally:
            if limit is not None:
                with self._lock:
                    limit.restore_original_limits()
                    self._is_held = False


_team = _Team()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_team.reset)  # a child has none of the threads


single_blas = _team.single_blas


def n_threads() -> int:
    """As many threads as BLAS may use, so ``OMP_NUM_THREADS`` and threadpoolctl govern both."""
    return 1 if getattr(_thread, "is_busy", False) else _team.size()


def run(task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results of a task for each item, from threads that each run BLAS alone.

    The caller is one of them. After an error or Ctrl-C no further item is started.
    """
    if getattr(_thread, "is_busy", False):  # inside a task, all threads are at work already
        return each(task, items)
    waiting = list(enumerate(items))[::-1]
    total, results = len(waiting), dict[int, Result]()

    def work(report: Callable[[int], None] = lambda done: None) -> None:
        _thread.is_busy = True
        try:
            with np.errstate(all="ignore"):
                for position, item in _drain(waiting):
                    results[position] = task(item)
                    report(len(results))
        finally:
            _thread.is_busy = False
            waiting.clear()

    n_helpers = min(total, n_threads()) - 1
    with _team.single_blas(), counting(total) as report:
        helpers = [_team.pool.submit(work) for _ in range(n_helpers)]
        try:
            work(report)
        finally:
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
    return [results[position] for position in range(total)]


def _drain(stack: list[Item]) -> Iterator[Item]:
    """Pop items until there are none, while other threads do the same."""
    try:
        while True:
            yield stack.pop()
    except IndexError:
        return


def fill(out: Array, task: Callable[[slice], Array], batch_size: int) -> Array:
    """Set ``out[batch] = task(batch)`` for batches along the first axis, and return ``out``."""

    def assign(batch: slice) -> None:
        out[batch] = task(batch)

    run(assign, batches(len(out), batch_size))
    return out
