"""A Dask array, whose chunks are visited by tasks on whichever scheduler is in use."""

import pickle
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from itertools import chain, count, groupby, pairwise
from typing import Any, cast

import cloudpickle
import dask
import numpy as np
from dask.callbacks import Callback
from distributed import as_completed

from ssvgpu.backends import Array, Backend, Rows, batches, home_of
from ssvgpu.backends.base import pick
from ssvgpu.progress import counting, only_while
from ssvgpu.storage.base import Piece, State, Store, Visit, join_small, rows_per_block

_BLOCKS_PER_TASK, _FAN_IN = 4, 8


class Distributed(Store):
    """Each pass is one graph of pure tasks, so Dask can redo the work of a worker that dies."""

    def __init__(self, data: Any, backend: Backend) -> None:
        seams = np.cumsum([0, *data.chunks[0]]).tolist()
        n, block_rows = seams[-1], rows_per_block(data, backend)
        # Tiny chunks are joined, though not so far that the workers have nothing to share.
        self._seams = join_small(seams, min(block_rows // 8, max(n // 32, min(n // 8, 8192))))
        if data.numblocks[1] > 1:  # whole rows must not make a chunk larger than a few blocks
            cuts = (range(start, stop, 2 * block_rows) for start, stop in pairwise(self._seams))
            self._seams = [*chain(*cuts), n]
        super().__init__(data, backend, self._seams)
        whole_rows = data.rechunk((tuple(np.diff(self._seams).tolist()), -1))
        self._chunks = whole_rows.to_delayed()[:, 0]

    def fold(
        self, visit: Visit[State], pieces: Sequence[Piece], merge: Callable[[State, State], State]
    ) -> State:
        shared, leaves = _Opaque((self.backend, self.dtype, visit)), []
        node = dask.delayed(shared, traverse=False)
        for i, group in groupby(pieces, lambda p: bisect_right(self._seams, p.span.start) - 1):
            own = [(piece, self._weights(piece)) for piece in group]
            for part in batches(len(own), _BLOCKS_PER_TASK):
                work = dask.delayed(_Opaque(own[part]), traverse=False)
                leaves.append(
                    dask.delayed(_visit_chunk)(self._chunks[i], self._seams[i], work, node)
                )
        level, merging = leaves, dask.delayed(_Opaque((self.backend, merge)), traverse=False)
        while len(level) > 1:
            groups = (level[i : i + _FAN_IN] for i in range(0, len(level), _FAN_IN))
            level = [dask.delayed(_merge)(merging, *group) for group in groups]
        try:
            return cast(State, _compute(level[0], leaves))
        finally:
            shared.is_wanted = False  # which stops any tasks that still run in this process


class _Opaque:
    """A value in which Dask cannot look for tasks, and which only a task will unpickle.

    A cluster's scheduler unpickles the whole graph, and may have no GPU to hold what is in it.
    """

    is_wanted = True

    def __init__(self, value: Any) -> None:
        self.value = value

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self._pickled)

    @cached_property
    def _pickled(self) -> bytes:
        return bytes(cloudpickle.dumps(self.value))

    def __getstate__(self) -> dict[str, bytes]:
        return {"_pickled": self._pickled}


def _visit_chunk(chunk: Array, start: int, work: _Opaque, shared: _Opaque) -> Any:
    backend, dtype, visit = shared.value

    def visit_all() -> Any:
        state = None
        for piece, weights in work.value:
            block = chunk[piece.span.start - start : piece.span.stop - start]
            if piece.picks is not None:
                block = pick(block, home_of(block).xp.asarray(piece.picks))
            rows = Rows(backend.adopt(block.astype(dtype, copy=False)), weights)
            state = visit(rows, piece.extra, state)
        return state

    with only_while(lambda: shared.is_wanted):
        return backend.run(visit_all)


def _merge(merging: _Opaque, *states: Any) -> Any:
    backend, merge = merging.value
    return backend.run(lambda: reduce(merge, states))


def _compute(root: Any, leaves: list[Any]) -> Any:
    """The root's value, with a step of progress for each leaf."""
    with counting(len(leaves)) as report:
        if (client := _client()) is None:
            keys, done = {leaf.key for leaf in leaves}, count(1)
            with Callback(posttask=lambda key, *_: key in keys and report(next(done))):
                return root.compute(optimize_graph=False)

        # The queries make a graph large by design.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}):
            result, *ticks = client.compute([root, *map(dask.delayed(id), leaves)])
        try:
            for finished, tick in enumerate(as_completed(ticks), 1):
                tick.result()
                report(finished)
            return result.result()
        finally:
            client.cancel([result, *ticks])


def _client() -> Any:
    """The client on which `dask.compute` would run, if any."""
    scheduler = dask.base.get_scheduler()
    return getattr(scheduler, "__self__", None)
