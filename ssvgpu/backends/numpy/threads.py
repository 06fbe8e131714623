"""Spreading NumPy work over threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Lock, local
from typing import TypeVar

import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from ssvgpu.backends.base import Array, Result, batches

Item = TypeVar("Item")

# The limit on BLAS is process-wide: two overlapping users of it could leave it in place for good.
_blas_lock = Lock()
_thread = local()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def n_threads() -> int:
    """As many threads as BLAS may use, so ``OMP_NUM_THREADS`` and threadpoolctl govern both."""
    if getattr(_thread, "is_busy", False):
        return 1
    with _blas_lock:
        allowed = [library.num_threads for library in _blas().lib_controllers]
    return int(max(allowed) if allowed else cpu_count())


def run(task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results of a task for each item, from threads that each run BLAS alone."""

    def quietly(item: Item) -> Result:
        with np.errstate(all="ignore"):
            _thread.is_busy = True
            try:
                return task(item)
            finally:
                _thread.is_busy = False

    if getattr(_thread, "is_busy", False):  # inside a task, all threads are at work already
        return list(map(task, items))
    items = list(items)
    workers = min(len(items), n_threads())
    with _blas_lock, _blas().limit(limits=1):
        if workers < 2:
            return [quietly(item) for item in items]
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(quietly, items))


def fill(out: Array, task: Callable[[slice], Array], batch_size: int) -> Array:
    """Set ``out[batch] = task(batch)`` for batches along the first axis, and return ``out``."""

    def assign(batch: slice) -> None:
        out[batch] = task(batch)

    run(assign, batches(len(out), batch_size))
    return out
