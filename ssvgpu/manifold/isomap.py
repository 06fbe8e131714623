"""Isomap."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ssvgpu.backends import Array, Backend
from ssvgpu.manifold.atlas import Atlas
from ssvgpu.manifold.base import Embedding, Fit, some
from ssvgpu.manifold.graph import NEAREST, Graph, are_linked, reach
from ssvgpu.manifold.joining import connected
from ssvgpu.manifold.scaling import MOST_EXACT
from ssvgpu.manifold.unfolding import Unfolding
from ssvgpu.neighbors import Request, Search, choose_engine
from ssvgpu.parameters import check_choice, check_integer
from ssvgpu.points import Points, as_matrix
from ssvgpu.storage import Shards

_EXACT_UP_TO = 2000  # rows
_FEWEST_LANDMARKS, _LANDMARKS_PER_AXIS = 256, 8


class Isomap(Embedding):
    """Coordinates that keep the distances along the data (Tenenbaum et al. 2000).

    `transform` searches the rows that were passed to `fit`, which must not change meanwhile.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        The number of coordinates. ``"auto"`` is the `embedding_dimension`.
    n_neighbors : int or "auto", default="auto"
        A number links each row to so many nearest ones. ``"auto"`` takes 10, without the edges
        that leap to another layer of the data, and with those that bridge a gap in a curve.
    n_landmarks : int, "auto" or "all", default="auto"
        The rows from which paths are measured, at 8 bytes for each landmark and row. ``"all"`` is
        exact Isomap, for up to 20,000 rows. ``"auto"`` is exact up to 2,000 rows, and beyond takes
        ever fewer landmarks, down to 256 or about 8 for each coordinate.
    disconnected : {"join", "raise"}, default="join"
        What to do with a graph in several components. Either way their sizes are reported. They
        are joined by a minimum spanning tree, with a message through the logger ``"ssvgpu"``.
    metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`. Only ``n_components="auto"`` draws random numbers.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> X, _ = datasets.swiss_roll(5000, ambient=20)
    >>> isomap = Isomap().fit(X)
    >>> isomap.embedding_.shape, isomap.transform(X[:3]).shape
    ((5000, 2), (3, 2))
    """

    n_neighbors: int | str = "auto"
    n_landmarks: int | str = "auto"
    disconnected: str = "join"

    def _prepare(self, atlas: Atlas) -> None:
        n = len(atlas.source.points)
        check_choice("disconnected", self.disconnected, ("join", "raise"))
        if self.n_landmarks not in ("auto", "all"):
            check_integer("n_landmarks", self.n_landmarks, 2, alternatives="'auto', 'all' or ")
        if min(self._landmarks(n, 0), n) > MOST_EXACT:
            raise ValueError(
                f"Isomap takes at most {MOST_EXACT:,} landmarks, and X has {n:,} distinct rows. "
                "Lower n_landmarks, or leave it at 'auto'."
            )
        if self.n_neighbors != "auto":
            k = check_integer("n_neighbors", self.n_neighbors, 1, n - 1, alternatives="'auto' or ")
            atlas.nearest(max(k, reach(n)) if self.n_components == "auto" else k)

    def _landmarks(self, n_rows: int, n_axes: int) -> int:
        if self.n_landmarks == "auto":
            return max(_EXACT_UP_TO**2 // n_rows, _FEWEST_LANDMARKS, _LANDMARKS_PER_AXIS * n_axes)
        return n_rows if self.n_landmarks == "all" else int(self.n_landmarks)

    def _embed(self, atlas: Atlas, n_axes: int) -> Fit:
        points, backend = atlas.source.points, atlas.source.points.backend
        if self.n_neighbors == "auto":
            found, graph, pool = atlas.neighborhoods.nearest(NEAREST), atlas.graph, atlas.pool
            radii = backend.to_host(found.distances[:, -1])
        else:
            found, pool = atlas.nearest(int(self.n_neighbors)), points.distinct
            graph, radii = Graph.plain(found), np.full(len(found), np.inf)
        graph = connected(graph, atlas.source, self.disconnected == "join")
        unfolding = Unfolding.of(backend, graph.edges, self._landmarks(len(graph), n_axes), n_axes)
        place = _Placer(
            unfolding=unfolding,
            data=points.store.data if isinstance(points, Points) else None,
            pool=backend.to_host(pool),
            nodes=backend.to_host(points.positions(pool)),
            radii=radii / graph.unit,
            k=found.k,
            unit=graph.unit * points.unit,
            knn=self.knn,
        )
        first, second = some(len(unfolding.landmarks)), some(len(graph))
        pairs = unfolding.landmarks[first], second, unfolding.geodesics[first[:, None], second]
        return Fit(unfolding.coordinates(backend), place.unit, place, pairs)


@dataclass(frozen=True)
class _Placer:
    """Takes a new point to each landmark by way of the best of its neighbours."""

    unfolding: Unfolding
    data: Any
    pool: Array
    """The rows of the data that can be neighbours."""
    nodes: Array
    """Theirs."""
    radii: Array
    k: int
    unit: float
    knn: str

    def __call__(self, backend: Backend, new: Points | Array) -> Array:
        search = self._search if isinstance(new, Points) else self._look_up
        positions, distances = map(backend.to_host, search(backend, new))
        nodes = self.nodes[positions]
        distances[~are_linked(distances, self.radii[nodes])] = np.inf
        geodesics, scaling = self.unfolding.geodesics, self.unfolding.scaling

        def piece(part: slice) -> Array:
            shortest = (geodesics[:, nodes[part].T] + distances[part].T).min(axis=1)
            return scaling.place(backend, shortest.T)

        return backend.in_pieces(piece, len(nodes), 8 * self.k * len(geodesics))

    def _look_up(self, backend: Backend, new: Array) -> tuple[Array, Array]:
        xp, apart = backend.xp, new[:, backend.xp.asarray(self.nodes)]
        positions = xp.argsort(apart, axis=1)[:, : self.k]
        return positions, xp.take_along_axis(apart, positions, axis=1) / self.unit

    def _search(self, backend: Backend, new: Points) -> tuple[Array, Array]:
        """Positions in the pool and distances, from a search of the new rows and the old as one."""
        both = Points.as_given(as_matrix(Shards([new.store.data, self.data])), backend, new.metric)
        search = Search(both, choose_engine(self.knn, backend, both.n_columns))
        pool = backend.xp.asarray(self.pool) + len(new)
        [found] = search.serve([Request(new.distinct, self.k, pool)])
        positions = backend.xp.searchsorted(pool, found.index[:, 1:])
        return positions, found.distances[:, 1:] / (self.unit / both.unit)
