"""What a search has found so far, and how many candidates each of its rounds takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ssvgpu.backends import Array, Backend, batches
from ssvgpu.neighbors.forecast import Forecast
from ssvgpu.neighbors.frame import Frame
from ssvgpu.neighbors.request import Request

# For few queries among many rows, a second pass costs far more than spare candidates do.
_FEW_QUERIES, MANY_ROWS = 4096, 50_000
# The most candidates that are worth having for that, and that a GPU's fast selection can keep.
_MAX_WIDTH = 1024
# In a smaller pool, searching all of it again takes less time than forming `Cells`.
ROWS_FOR_CELLS = 10_000


@dataclass
class Answer:
    """A request's neighbours so far."""

    request: Request
    index: Array
    distances: Array
    is_open: Array
    """Whether a query could still have a nearer row."""
    width: int
    """The number of candidates in the current round."""
    pool: Array
    """The rows that the current round searches: the request's pool, or at first a part of it."""

    @classmethod
    def blank(cls, request: Request, frame: Frame, forecast: Forecast | None) -> Self:
        """An answer that is ready for its first round.

        Where no list of a useful length could settle the queries, that round takes only a part of
        the pool. It then costs little, and bounds the distances to the neighbours for `Cells`.
        """
        xp, k, n, pool = frame.backend.xp, request.k, len(request.queries), request.pool
        is_dear = _is_pass_dear(n, len(pool))
        spare = 13 + k // 4 if is_dear else 3 + k // 16
        width = k + (32 + k // 2 if frame.dtype == np.float16 else spare)
        if forecast and len(pool) >= MANY_ROWS:
            needed = forecast.n_candidates(k, len(pool))
            if needed <= max(2 * width, _MAX_WIDTH * is_dear):
                width = max(width, needed)
            else:
                pool = pool[:: max(min(needed // width, len(pool) // (64 * width)), 1)]
        lists = xp.empty((n, k + 1), np.int64), xp.empty((n, k + 1))
        return cls(request, *lists, xp.empty(n, bool), min(width, len(pool)), pool)

    @property
    def suits_cells(self) -> bool:
        """Whether the pool is large enough for `Cells` to pay."""
        return len(self.request.pool) >= ROWS_FOR_CELLS

    def widen(self, n_open: int, attempt: int) -> None:
        """Prepare a later round, with longer lists and all of the pool."""
        self.pool = self.request.pool
        n_rows = len(self.pool)
        width = self.width * 2 ** (attempt - 1) + 256 * _is_pass_dear(n_open, n_rows)
        if attempt > 2 or not self.suits_cells:
            # For a last few queries, such as outliers, measuring many rows costs less than a pass.
            width = max(width, n_rows // n_open**2)
        self.width = min(width, n_rows)


class Job(NamedTuple):
    """Some of an answer's queries."""

    answer: Answer
    chosen: slice | Array
    """Their positions in the request: a slice in the first round, so that nothing is gathered."""
    queries: Array
    """Their row numbers."""

    @property
    def reaches(self) -> Array:
        """The distances to their last neighbours so far."""
        return self.answer.distances[self.chosen, -1]

    def part(self, which: slice | Array) -> "Job":
        """Some of these queries."""
        if isinstance(self.chosen, slice):
            chosen = slice(self.chosen.start + which.start, self.chosen.start + which.stop)
        else:
            chosen = self.chosen[which]
        return Job(self.answer, chosen, self.queries[which])


def open_jobs(backend: Backend, answers: list[Answer]) -> list[Job]:
    """The queries that are not settled. If there are none, that takes one wait to learn."""
    if not bool(backend.join([answer.is_open for answer in answers]).any()):
        return []
    found = ((answer, backend.xp.flatnonzero(answer.is_open)) for answer in answers)
    return [Job(a, chosen, a.request.queries[chosen]) for a, chosen in found if len(chosen)]


def in_groups(jobs: list[Job], n_columns: int, budget: int) -> Iterator[list[Job]]:
    """The jobs in as few groups as so many bytes allow. Each group takes passes of its own."""
    group, used = list[Job](), 0
    for job in jobs:
        query_bytes = 8 * n_columns + 48 * job.answer.width
        for part in batches(len(job.queries), budget // query_bytes):
            size = (part.stop - part.start) * query_bytes
            if group and used + size > budget:
                yield group
                group, used = [], 0
            group.append(job.part(part))
            used += size
    yield group


def _is_pass_dear(n_queries: int, n_rows: int) -> bool:
    return n_queries <= _FEW_QUERIES and n_rows >= MANY_ROWS
