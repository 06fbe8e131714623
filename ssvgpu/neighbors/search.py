"""Exact nearest neighbours from engines that round."""

import itertools

import numpy as np

from ssvgpu.backends import Array, batches
from ssvgpu.backends.selection import merge
from ssvgpu.neighbors.engines import BuiltinEngine, Engine
from ssvgpu.neighbors.frame import Frame, find_medoid
from ssvgpu.neighbors.neighborhoods import Neighborhoods
from ssvgpu.points import Points

# Distances are ranked without their last 16 bits, so that rounding does not decide true ties.
_NOISE_BITS = 16
_TIE = 1 + 2.0 ** (_NOISE_BITS - 51)


class Search:
    """Finds the same, exact neighbours whatever the engine.

    An engine proposes a few more candidates than are wanted, and they are ranked by distances
    from coordinate differences. A query is settled if `Frame.ceiling` shows that every row as
    near as its last neighbour must have been among the candidates. The others are searched again
    in float64, from an origin among them and with ever more candidates, until none is left.
    """

    def __init__(self, points: Points, engine: Engine) -> None:
        self.points = points
        self.engine = engine
        self._builtin = BuiltinEngine(points.backend)
        self._bulk = Frame.of_bulk(points)

    def neighborhoods(self, queries: Array, k: int) -> Neighborhoods:
        """The k nearest other rows, among all distinct ones, of each of the given rows."""
        points, backend, xp = self.points, self.points.backend, self.points.backend.xp
        size = k + 1
        index = xp.empty((len(queries), size), np.int64)
        distances = xp.empty((len(queries), size), np.float64)
        settled = xp.zeros(len(queries), bool)

        pending, frame, width = xp.arange(len(queries)), self._bulk, size + 12 + size // 4
        for attempt in itertools.count(1):
            width = min(width, len(points))
            query_bytes = 8 * max(4 * width, points.n_columns)
            for batch in batches(len(pending), backend.batch_bytes // query_bytes):
                chosen = pending[batch]
                found = self._attempt(frame, queries[chosen], size, width)
                index[chosen], distances[chosen], settled[chosen] = found

            pending = xp.flatnonzero(~settled)
            if not len(pending):
                break
            centre = int(pending[find_medoid(points, queries[pending])[0]])
            reach = float(distances[centre, -1])
            frame = Frame.around(points, int(queries[centre]), reach, np.float64)
            # For a last few queries, such as outliers, measuring many rows costs less than a pass.
            width = max(width * 2**attempt, len(points) // len(pending) ** 2)
        return Neighborhoods(points, index, distances)

    def _attempt(
        self, frame: Frame, queries: Array, size: int, width: int
    ) -> tuple[Array, Array, Array]:
        """The nearest of ``width`` candidates, their distances, and which queries that settles."""
        points, xp = self.points, self.points.backend.xp
        if width == len(points):
            candidates = xp.tile(points.distinct, (len(queries), 1))
            exact = points.backend.distances(points.rows, queries, candidates)
            return *self._rank(queries, candidates, exact, size), xp.ones(len(queries), bool)

        located = frame.take(queries)
        reported, candidates = self._propose(frame, located, width)
        exact = points.backend.distances(points.rows, queries, candidates)
        index, distances = self._rank(queries, candidates, exact, size)
        complete = reported.max(axis=1) > frame.ceiling(located, distances[:, -1:] * _TIE)[:, 0]
        # An engine that rounds more than its dtype should, as TF32 does, gives itself away here.
        credible = (reported <= frame.ceiling(located, exact)).all(axis=1)
        return index, distances, complete & credible

    def _propose(self, frame: Frame, queries: Array, width: int) -> tuple[Array, Array]:
        """An engine's squared distances to its best candidates, and their row numbers."""
        fit = frame.dtype == np.float32 and self.engine.accepts(width)
        engine = self.engine if fit else self._builtin

        def search(index: Array, block: Array) -> tuple[Array, Array]:
            squared, found = engine.nearest(block, queries, min(width, len(block)))
            return squared, index[found]

        return merge(self.points.backend.xp, itertools.starmap(search, frame.blocks()), width)

    def _rank(
        self, queries: Array, candidates: Array, distances: Array, size: int
    ) -> tuple[Array, Array]:
        """The nearest candidates in order, the query first, and their distances.

        Ties go by a hash of the two row numbers. Going by row number would favour one direction
        on a sorted grid, and so change the neighbourhoods' shape.
        """
        xp = self.points.backend.xp
        lots = (candidates + (queries[:, None] << 32)).view(np.uint64)
        for _ in range(2):
            lots = (lots ^ (lots >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        steps = (distances.view(np.int64) + 2 ** (_NOISE_BITS - 1)) >> _NOISE_BITS
        steps = xp.where(candidates == queries[:, None], -1, steps)

        line = xp.arange(len(queries))[:, None]
        drawn = xp.argsort(lots, axis=1)
        order = drawn[line, xp.argsort(steps[line, drawn], axis=1, kind="stable")[:, :size]]
        return candidates[line, order], distances[line, order]
