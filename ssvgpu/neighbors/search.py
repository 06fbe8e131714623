"""Exact nearest neighbours from engines that round."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from operator import add
from types import ModuleType
from typing import NamedTuple

import numpy as np

from ssvgpu.backends import Array, Candidates, Rows, batches
from ssvgpu.neighbors.engines import Engine
from ssvgpu.neighbors.frame import Frame, Medoid, medoid_sample
from ssvgpu.neighbors.neighborhoods import Neighborhoods
from ssvgpu.neighbors.ranking import TIE, rank
from ssvgpu.neighbors.request import Request
from ssvgpu.neighbors.source import Source
from ssvgpu.neighbors.sweep import Ask, Share, propose, shares
from ssvgpu.points import Points
from ssvgpu.progress import each
from ssvgpu.stages import stage

# For few queries among many rows, a second pass costs far more than spare candidates do.
_FEW_QUERIES, _MANY_ROWS = 4096, 50_000
# Float32 gets a second try unless its error bound is this many times the squared distances.
_HOPELESS = 16


@dataclass
class _Answer:
    """A request's neighbours so far."""

    request: Request
    index: Array
    distances: Array
    is_open: Array
    """Whether a query could still have a nearer row."""
    width: int
    """The number of candidates in the latest round."""


class _Job(NamedTuple):
    """Some of an answer's queries, by their positions."""

    answer: _Answer
    chosen: Array

    @property
    def queries(self) -> Array:
        return self.answer.request.queries[self.chosen]


class Search(Source):
    """Finds the same, exact neighbours whatever the engine.

    An engine proposes a few more candidates than are wanted, and they are ranked by distances
    from coordinate differences. A query is settled if `Frame.ceiling` shows that every row as
    near as its last neighbour must have been among the candidates. The others are searched again,
    from an origin among them, with more precision and ever more candidates, until none is left.
    """

    points: Points

    def __init__(self, points: Points, engine: Engine) -> None:
        self.points = points
        self.engine, self.name = engine, engine.name

    @stage("search")
    def serve(self, requests: list[Request]) -> list[Neighborhoods]:
        xp, dtype = self.points.backend.xp, self.engine.dtype(self.points.n_columns)
        answers = [self._blank(request, dtype == np.float16) for request in requests]
        sample = medoid_sample(self.points.distinct)
        points = self.points.holding(xp.concatenate([sample, *(r.queries for r in requests)]))
        frame = Frame.of_bulk(points, sample, dtype)
        for attempt in itertools.count(1):
            jobs = [_Job(a, chosen) for a in answers if len(chosen := xp.flatnonzero(a.is_open))]
            if not jobs:
                break
            if attempt > 1:
                frame = self._prepare_retry(points, jobs, attempt)
            each(partial(self._round, points, frame), self._batches(jobs))
        return [Neighborhoods(self.points, a.index, a.distances) for a in answers]

    def _blank(self, request: Request, is_coarse: bool) -> _Answer:
        xp, k, n = self.points.backend.xp, request.k, len(request.queries)
        spare = 13 + k // 4 if _is_pass_dear(n, len(request.pool)) else 3 + k // 16
        width = min(k + (32 + k // 2 if is_coarse else spare), len(request.pool))
        lists = xp.empty((n, k + 1), np.int64), xp.empty((n, k + 1))
        return _Answer(request, *lists, xp.ones(n, bool), width)

    def _prepare_retry(self, points: Points, jobs: list[_Job], attempt: int) -> Frame:
        """Widen the open queries' lists, and return a frame in their midst."""
        backend, xp = points.backend, points.backend.xp
        queries = xp.concatenate([job.queries for job in jobs])
        reaches = xp.concatenate([job.answer.distances[job.chosen, -1] for job in jobs])
        medoid = Medoid.of(points, queries)
        reach = float(reaches[medoid.position])
        error = 2 * points.n_columns * float(np.finfo(np.float32).eps)  # of `Frame.ceiling`
        is_hopeful = attempt == 2 and medoid.spread * math.sqrt(error / _HOPELESS) <= reach
        for answer, chosen in jobs:
            n, n_rows = len(chosen), len(answer.request.pool)
            wider = answer.width * 2 ** (attempt - 1) + 256 * _is_pass_dear(n, n_rows)
            # For a last few queries, such as outliers, measuring many rows costs less than a pass.
            answer.width = min(max(wider, n_rows // n**2), n_rows)
        return Frame.around(backend, medoid.row, reach, np.float32 if is_hopeful else np.float64)

    def _batches(self, jobs: list[_Job]) -> Iterator[list[_Job]]:
        """The jobs in as few groups as memory allows. Each group takes passes of its own."""
        budget, group, used = 4 * self.points.backend.batch_bytes, list[_Job](), 0
        for answer, chosen in jobs:
            query_bytes = 8 * self.points.n_columns + 48 * answer.width
            for part in batches(len(chosen), budget // query_bytes):
                size = (part.stop - part.start) * query_bytes
                if group and used + size > budget:
                    yield group
                    group, used = [], 0
                group.append(_Job(answer, chosen[part]))
                used += size
        yield group

    def _round(self, points: Points, frame: Frame, jobs: list[_Job]) -> None:
        """Propose candidates, measure them, and keep the nearest."""
        xp = points.backend.xp
        store = points.store.holding(xp.concatenate([job.queries for job in jobs]))
        located = [frame.locate(*store.fetch(job.queries)) for job in jobs]
        proposals = self._propose(frame, jobs, located)
        candidates = [
            xp.tile(job.answer.request.pool, (len(job.chosen), 1))
            if best is None
            else job.answer.request.pool[best.positions]
            for job, best in zip(jobs, proposals, strict=True)
        ]
        exact = store.distances([(job.queries, c) for job, c in zip(jobs, candidates, strict=True)])
        for parts in zip(jobs, located, proposals, candidates, exact, strict=True):
            _settle(frame, *parts)

    def _propose(
        self, frame: Frame, jobs: list[_Job], located: list[Array]
    ) -> list[Candidates | None]:
        """Each job's best candidates, or None if it is to take all of its pool."""
        backend = self.points.backend
        asks = {
            i: Ask(located[i], answer.width, answer.request.pool)
            for i, (answer, _) in enumerate(jobs)
            if answer.width < len(answer.request.pool)
        }
        is_own = self.name == "builtin" and self.points.store.is_local
        if is_own and len(asks) == len(jobs) == 1 and _is_within(backend.xp, jobs[0]):
            # The queries are the pool, so it need not be read again.
            best = Candidates.none_yet(backend.xp, located[0], asks[0].width)
            backend.nearest_within(located[0], best)
            positions = backend.xp.searchsorted(asks[0].pool, jobs[0].queries)
            return [Candidates(best.squared, positions[best.positions])]
        found = iter(
            propose(self.points.store, self.engine, frame, [*asks.values()]) if asks else ()
        )
        return [next(found) if i in asks else None for i in range(len(jobs))]

    @stage("search")
    def count_pairs(self, queries: Array, length: float) -> Array:
        points, xp = self.points.holding(queries), self.points.backend.xp
        frame = Frame(points.backend, Medoid.of(points, queries).row, 1 / length, np.float64)
        located = frame.locate(*points.store.fetch(queries))
        lengths = xp.full((len(queries), 1), length)
        if float(xp.quantile(frame.ceiling(located, lengths), 0.9)) > 1.001:
            raise ValueError(
                "X holds clusters so tight and far apart that float64 cannot count the pairs "
                "within them. Estimate each cluster alone, or use a method such as 'mle'."
            )
        pieces = shares(points.store, [points.distinct])
        return points.store.fold(partial(_count_pairs, frame, located), pieces, add)


def _is_pass_dear(n_queries: int, n_rows: int) -> bool:
    return n_queries <= _FEW_QUERIES and n_rows >= _MANY_ROWS


def _is_within(xp: ModuleType, job: _Job) -> bool:
    pool = job.answer.request.pool
    return len(job.chosen) == len(pool) and bool((xp.sort(job.queries) == pool).all())


def _settle(
    frame: Frame,
    job: _Job,
    located: Array,
    proposal: Candidates | None,
    candidates: Array,
    exact: Array,
) -> None:
    """Keep the nearest candidates, and close the queries that can have no nearer row."""
    answer, xp, queries = job.answer, frame.backend.xp, job.queries

    def is_open(part: slice) -> Array:
        index, distances = rank(xp, queries[part], candidates[part], exact[part], answer.request.k)
        answer.index[job.chosen[part]], answer.distances[job.chosen[part]] = index, distances
        if proposal is None:
            return xp.zeros(len(index), bool)
        reported = proposal.squared[part]
        limits = frame.ceiling(
            located[part], xp.concatenate([exact[part], distances[:, -1:]], axis=1) * TIE
        )
        # An engine that rounds more than its dtype should, as TF32 does, gives itself away.
        credible = (reported <= limits[:, :-1]).all(axis=1)
        return ~(credible & (reported.max(axis=1) > limits[:, -1]))

    answer.is_open[job.chosen] = frame.backend.in_pieces(is_open, len(queries), 64 * answer.width)


def _count_pairs(
    frame: Frame, located: Array, rows: Rows, own: list[Share], total: Array | None
) -> Array:
    counts = frame.backend.count_pairs(frame.locate(rows, own[0].picks), located)
    return counts if total is None else total + counts
