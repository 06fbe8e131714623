"""Exact nearest neighbours from engines that round."""

import itertools
import math
from functools import partial
from operator import add

import numpy as np

from ssvgpu.backends import Array, Block, Candidates, Rows
from ssvgpu.backends.ranking import TIE
from ssvgpu.neighbors.answers import MANY_ROWS, Answer, Job, in_groups, open_jobs
from ssvgpu.neighbors.cells import Cells
from ssvgpu.neighbors.engines import Engine
from ssvgpu.neighbors.forecast import Forecast, forecast_sample
from ssvgpu.neighbors.frame import Frame, Medoid, medoid_sample
from ssvgpu.neighbors.neighborhoods import Neighborhoods
from ssvgpu.neighbors.request import Request
from ssvgpu.neighbors.source import Source
from ssvgpu.neighbors.sweep import Ask, Share, propose, shares
from ssvgpu.points import Points
from ssvgpu.progress import each
from ssvgpu.stages import stage

# Float32 gets a second try unless its error bound is this many times the squared distances.
_HOPELESS = 16


class Search(Source):
    """Finds the same, exact neighbours whatever the engine.

    An engine proposes a few more candidates than are wanted, and they are ranked by distances
    from coordinate differences. A query is settled if `Frame.ceiling` shows that every row as
    near as its last neighbour must have been among the candidates. The others are searched again,
    from origins among them, with ever more candidates and precision, until none is left.
    """

    points: Points

    def __init__(self, points: Points, engine: Engine) -> None:
        self.points = points
        self.engine, self.name = engine, engine.name

    @stage("search")
    def serve(self, requests: list[Request]) -> list[Neighborhoods]:
        is_large = len(self.points) >= MANY_ROWS
        sample = forecast_sample(self.points) if is_large else medoid_sample(self.points.distinct)
        points = self.points.holding(sample, *(request.queries for request in requests))
        frame = Frame.of_bulk(points, sample, self.engine.dtype(points.n_columns))
        forecast = Forecast.of(points, sample, frame) if is_large else None
        answers = [Answer.blank(request, frame, forecast) for request in requests]
        limits = points.n_columns, 4 * points.backend.batch_bytes

        jobs = [Job(a, slice(0, len(a.index)), a.request.queries) for a in answers]
        each(partial(self._first_round, points, frame), in_groups(jobs, *limits))
        for attempt in itertools.count(2):
            if not (jobs := open_jobs(points.backend, answers)):
                break
            for job in jobs:
                job.answer.widen(len(job.queries), attempt)
            each(partial(self._retry, points, sample, attempt), in_groups(jobs, *limits))
        return [Neighborhoods(self.points, a.index, a.distances) for a in answers]

    def _first_round(self, points: Points, frame: Frame, jobs: list[Job]) -> None:
        points = points.holding(*(job.queries for job in jobs))
        self._round(points, [(job, _ask(points, frame, job)) for job in jobs])

    def _retry(self, points: Points, sample: Array, attempt: int, jobs: list[Job]) -> None:
        """Search again: in cells where they help, and else from one origin amid the queries."""
        points = points.holding(sample, *(job.queries for job in jobs))
        store, bulk = points.store, Frame.of_bulk(points, sample, np.float32)
        dtype, plan, rest = np.float32 if attempt <= 3 else np.float64, [], []
        for job in jobs:
            if job.answer.suits_cells:
                cells = Cells.around(store, bulk, job.queries, job.reaches, dtype)
                if cells.save_work(store, sample):
                    job = job.part(cells.order)
                    located = cells.locate(*store.fetch(job.queries))
                    plan.append((job, Ask(located, job.answer.width, cells.frames[0], cells)))
                    continue
            rest.append(job)
        if rest:
            frame = _frame_amid(points, rest, may_be_float32=attempt == 2)
            plan += [(job, _ask(points, frame, job)) for job in rest]
        self._round(points, plan)

    def _round(self, points: Points, plan: list[tuple[Job, Ask]]) -> None:
        """Propose candidates, measure them, and keep the nearest."""
        proposals = self._propose(plan)
        pairs = [(job.queries, rows) for (job, _), (_, rows) in zip(plan, proposals, strict=True)]
        exact = points.store.distances(pairs)
        for (job, ask), (reported, rows), distances in zip(plan, proposals, exact, strict=True):
            _settle(job, ask, reported, rows, distances)

    def _propose(self, plan: list[tuple[Job, Ask]]) -> list[tuple[Array | None, Array]]:
        """The squared distances that the engine reports for each job, and the rows' numbers.

        A job that wants all of its pool gets that, and no distances.
        """
        backend, xp, store = self.points.backend, self.points.backend.xp, self.points.store
        within = [self._is_within(*step) for step in plan]
        searched = [
            (ask, job.answer.pool)
            for (job, ask), is_within in zip(plan, within, strict=True)
            if ask.width < len(job.answer.pool) and not is_within
        ]
        found = iter(propose(store, self.engine, *zip(*searched, strict=True)) if searched else ())

        def proposal(job: Job, ask: Ask, is_within: bool) -> tuple[Array | None, Array]:
            if ask.width >= len(pool := job.answer.pool):
                return None, xp.tile(pool, (len(job.queries), 1))
            if is_within:
                best = Candidates.none_yet(xp, ask.located.data, ask.width)
                backend.nearest_within(ask.located, best)
                return best.squared, job.queries[best.positions]
            squared, positions = next(found)
            if not ask.cells:
                return squared, pool[positions]
            # A cell can hold too few rows to fill a list. The query itself takes the empty places.
            return squared, xp.where(squared < np.inf, pool[positions], job.queries[:, None])

        return [proposal(*step, is_within) for step, is_within in zip(plan, within, strict=True)]

    def _is_within(self, job: Job, ask: Ask) -> bool:
        """Whether the queries are the pool, which then need not be read again."""
        store, pool = self.points.store, job.answer.pool
        if self.name != "builtin" or not store.is_local or ask.cells:
            return False
        if not ask.width < len(job.queries) == len(pool):
            return False
        return len(pool) == len(store) or bool((store.backend.xp.sort(job.queries) == pool).all())

    @stage("search")
    def count_pairs(self, queries: Array, length: float) -> Array:
        points, xp = self.points.holding(queries), self.points.backend.xp
        frame = Frame(points.backend, Medoid.of(points, queries).row, 1 / length, np.float64)
        located = frame.block(*points.store.fetch(queries))
        lengths = xp.full((len(queries), 1), length)
        if float(xp.quantile(frame.ceiling(located, lengths), 0.9)) > 1.001:
            raise ValueError(
                "X holds clusters so tight and far apart that float64 cannot count the pairs "
                "within them. Estimate each cluster alone, or use a method such as 'mle'."
            )
        pieces = shares(points.store, [points.distinct])
        return points.store.fold(partial(_count_pairs, frame, located), pieces, add)


def _ask(points: Points, frame: Frame, job: Job) -> Ask:
    return Ask(frame.block(*points.store.fetch(job.queries)), job.answer.width, frame)


def _frame_amid(points: Points, jobs: list[Job], may_be_float32: bool) -> Frame:
    """A frame at the middle of some open queries."""
    backend = points.backend
    medoid = Medoid.of(points, backend.join([job.queries for job in jobs]))
    reach = float(backend.join([job.reaches for job in jobs])[medoid.position])
    error = 2 * points.n_columns * float(np.finfo(np.float32).eps)  # of `Frame.ceiling`
    is_hopeful = may_be_float32 and medoid.spread * math.sqrt(error / _HOPELESS) <= reach
    return Frame.around(backend, medoid.row, reach, np.float32 if is_hopeful else np.float64)


def _settle(job: Job, ask: Ask, reported: Array | None, candidates: Array, exact: Array) -> None:
    """Keep the nearest candidates, and close the queries that can have no nearer row."""
    answer, backend, xp = job.answer, ask.frame.backend, ask.frame.backend.xp
    is_partial = len(answer.pool) < len(answer.request.pool)

    def is_open(part: slice) -> Array:
        some, k = job.part(part), answer.request.k
        index, distances = backend.rank(some.queries, candidates[part], exact[part], k)
        answer.index[some.chosen], answer.distances[some.chosen] = index, distances
        if reported is None or is_partial:
            return xp.full(len(index), is_partial)
        both = xp.concatenate([exact[part], distances[:, -1:]], axis=1)
        limits = ask.frame.ceiling(ask.located[part], both * TIE)
        # An engine that rounds more than its dtype should, as TF32 does, gives itself away.
        is_credible = reported[part] <= limits[:, :-1]
        if ask.cells:
            is_credible |= reported[part] == np.inf
        return ~(is_credible.all(axis=1) & (reported[part].max(axis=1) > limits[:, -1]))

    answer.is_open[job.chosen] = backend.in_pieces(is_open, len(exact), 64 * answer.width)


def _count_pairs(
    frame: Frame, located: Block, rows: Rows, own: list[Share], total: Array | None
) -> Array:
    counts = frame.backend.count_pairs(frame.locate(rows, own[0].picks), located.data)
    return counts if total is None else total + counts
