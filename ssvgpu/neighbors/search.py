"""Exact nearest neighbours from engines that round."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from ssvgpu.backends import Array, batches
from ssvgpu.backends.selection import best_of, merge
from ssvgpu.neighbors.engines import BuiltinEngine, Engine
from ssvgpu.neighbors.frame import Frame, find_medoid
from ssvgpu.neighbors.neighborhoods import Neighborhoods
from ssvgpu.neighbors.ranking import TIE, rank
from ssvgpu.neighbors.request import Request
from ssvgpu.neighbors.source import Source
from ssvgpu.points import Points

Proposal: TypeAlias = tuple[Array, Array] | None
"""An engine's squared distances to its candidates and their row numbers, or None for all rows."""


class Search(Source):
    """Finds the same, exact neighbours whatever the engine.

    An engine proposes a few more candidates than are wanted, and they are ranked by distances
    from coordinate differences. A query is settled if `Frame.ceiling` shows that every row as
    near as its last neighbour must have been among the candidates. The others are searched again
    in float64, from an origin among them and with ever more candidates, until none is left.
    """

    points: Points

    def __init__(self, points: Points, engine: Engine) -> None:
        self.points = points
        self.engine, self.name = engine, engine.name
        self._builtin = BuiltinEngine(points.backend)
        self._bulk = Frame.of_bulk(points)

    def neighborhoods(self, queries: Array, k: int) -> Neighborhoods:
        return self.serve([Request(queries, k)])[0]

    def squared_distances(self, queries: Array, length: float) -> Iterator[Array]:
        points, xp = self.points, self.points.backend.xp
        centre = int(queries[find_medoid(points, queries)[0]])
        frame = Frame(points, centre, 1 / length, np.float64)
        located = frame.take(queries)
        lengths = xp.full((len(queries), 1), length)
        if float(xp.quantile(frame.ceiling(located, lengths), 0.9)) > 1.001:
            raise ValueError(
                "X holds clusters so tight and far apart that float64 cannot count the pairs "
                "within them. Estimate each cluster alone, or use a method such as 'mle'."
            )
        norms = (located * located).sum(axis=1)[:, None]
        for _, block in frame.blocks():
            for part in batches(len(block), points.backend.batch_bytes // (64 * len(queries))):
                tile = (-2 * located) @ block[part].T
                tile += norms
                tile += (block[part] * block[part]).sum(axis=1)
                yield tile

    def serve(self, requests: list[Request]) -> list[Neighborhoods]:
        """The neighbourhoods for several requests, whose candidates come from one pass."""
        widths = [self._width(request, request.k + 13 + request.k // 4) for request in requests]
        proposals = self._propose(self._bulk, requests, widths)
        return list(map(self._settle, requests, widths, proposals))

    def _width(self, request: Request, wanted: int) -> int:
        return min(wanted, len(request.pool(self.points)))

    def _batches(self, n_queries: int, width: int) -> Iterator[slice]:
        query_bytes = 8 * max(4 * width, self.points.n_columns)
        return batches(n_queries, self.points.backend.batch_bytes // query_bytes)

    def _propose(self, frame: Frame, requests: list[Request], widths: list[int]) -> list[Proposal]:
        """Each request's best candidates, unless it is to take all of its pool."""
        points, xp = self.points, self.points.backend.xp
        if len(requests) == 1 and (within := self._propose_within(frame, requests[0], widths[0])):
            return [within]
        best: list[Proposal] = [None] * len(requests)
        partial = [i for i, width in enumerate(widths) if width < len(requests[i].pool(points))]
        for span, whole in frame.blocks() if partial else ():
            for i in partial:
                request, width = requests[i], widths[i]
                part = request.within(span, xp)
                index, block = points.distinct[span][part], whole[part]
                if len(block):
                    squared, found = self._search(frame, block, request.queries, width)
                    best[i] = merge(xp, filter(None, [best[i], (squared, index[found])]), width)
        return best

    def _propose_within(self, frame: Frame, request: Request, width: int) -> Proposal:
        """The built-in engine's shortcut where all rows are queries, and fit in one block."""
        points, n = self.points, len(self.points)
        is_all = request.among is None and len(request.queries) == n > width
        fits = n * (8 * points.n_columns + 16 * width) <= 8 * points.backend.batch_bytes
        if not (is_all and fits and self._engine_for(frame, width).name == "builtin"):
            return None
        squared, found = points.backend.nearest_within(frame.take(request.queries), width)
        return squared, request.queries[found]

    def _engine_for(self, frame: Frame, width: int) -> Engine:
        fit = frame.dtype == np.float32 and self.engine.accepts(width)
        return self.engine if fit else self._builtin

    def _search(
        self, frame: Frame, block: Array, queries: Array, width: int
    ) -> tuple[Array, Array]:
        engine, k = self._engine_for(frame, width), min(width, len(block))
        parts = self._batches(len(queries), width)
        found = [engine.nearest(block, frame.take(queries[part]), k) for part in parts]
        squared, positions = map(self.points.backend.xp.concatenate, zip(*found, strict=True))
        return squared, positions

    def _settle(self, request: Request, width: int, proposal: Proposal) -> Neighborhoods:
        """Rank a first proposal, and search again for the queries that it does not settle."""
        points, xp = self.points, self.points.backend.xp
        # The likeliest few candidates settle most queries, and spare measuring the others.
        few = min(request.k + 3 + request.k // 16, width)
        likeliest = proposal and best_of(xp, *proposal, few)
        index, distances, settled = self._examine(self._bulk, request, width, likeliest)
        if proposal and len(pending := xp.flatnonzero(~settled)):
            rest = replace(request, queries=request.queries[pending])
            found = self._examine(
                self._bulk, rest, width, (proposal[0][pending], proposal[1][pending])
            )
            index[pending], distances[pending], settled[pending] = found

        for attempt in itertools.count(1):
            pending = xp.flatnonzero(~settled)
            if not len(pending):
                break
            centre = int(pending[find_medoid(points, request.queries[pending])[0]])
            reach = float(distances[centre, -1])
            frame = Frame.around(points, int(request.queries[centre]), reach, np.float64)
            # For a last few queries, such as outliers, measuring many rows costs less than a pass.
            width = self._width(request, max(width * 2**attempt, len(points) // len(pending) ** 2))
            for batch in self._batches(len(pending), width):
                chosen = pending[batch]
                rest = replace(request, queries=request.queries[chosen])
                found = self._examine(frame, rest, width, *self._propose(frame, [rest], [width]))
                index[chosen], distances[chosen], settled[chosen] = found
        return Neighborhoods(points, index, distances)

    def _examine(
        self, frame: Frame, request: Request, width: int, proposal: Proposal
    ) -> tuple[Array, Array, Array]:
        """The nearest of the candidates, their distances, and which queries that settles."""
        points, xp = self.points, self.points.backend.xp

        def examine(batch: slice) -> tuple[Array, Array, Array]:
            queries = request.queries[batch]
            if proposal is None:
                candidates = xp.tile(request.pool(points), (len(queries), 1))
            else:
                reported, candidates = proposal[0][batch], proposal[1][batch]
            exact = points.backend.distances(points.rows, queries, candidates)
            index, distances = rank(xp, queries, candidates, exact, request.k)
            if proposal is None:
                return index, distances, xp.ones(len(queries), bool)

            located = frame.take(queries)
            needed = frame.ceiling(located, distances[:, -1:] * TIE)[:, 0]
            # An engine that rounds more than its dtype should, as TF32 does, gives itself away.
            credible = (reported <= frame.ceiling(located, exact)).all(axis=1)
            return index, distances, (reported.max(axis=1) > needed) & credible

        parts = map(examine, self._batches(len(request.queries), width))
        index, distances, settled = map(xp.concatenate, zip(*parts, strict=True))
        return index, distances, settled
