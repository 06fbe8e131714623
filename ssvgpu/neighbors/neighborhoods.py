"""`Neighborhoods`: all that a local estimator sees of the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from ssvgpu.backends import Array, Backend, home_of
from ssvgpu.backends.base import Precision
from ssvgpu.parameters import check_integer
from ssvgpu.points import Graph, Space, as_matrix
from ssvgpu.points.space import check_count, refuse_rows
from ssvgpu.stages import stage
from ssvgpu.storage import in_memory


@dataclass(frozen=True, repr=False)
class Neighborhoods:
    """Some test points and their k nearest neighbours.

    `ssvgpu.find_neighbors` and `from_distances` make them. `estimate`, `compare` and
    `local_dimension` then take them in place of the points, and do not search again.

    Attributes
    ----------
    index : array of shape (test points, k + 1)
        Row numbers: the test point itself, then its neighbours from the nearest on.
    distances : array of shape (test points, k + 1)
        Float64 distances from the test point.
    """

    points: Space
    index: Array
    distances: Array

    @classmethod
    def from_distances(cls, graph: Any) -> Self:
        """Take a neighbour graph from another library, for the methods that need only distances.

        Parameters
        ----------
        graph : array of shape (n_samples, k), or sparse matrix of shape (n_samples, n_samples)
            Each row's distances to its nearest neighbours, in any order and with or without a zero
            for itself, or a pair of those and their indices. Take the square root of FAISS's, and
            of cosine distances. Repeated rows must have been dropped before the search.

        Returns
        -------
        Neighborhoods
            Its ``index`` holds -1 for every neighbour, since no method here needs to know them.
        """
        if isinstance(graph, tuple) and len(graph) == 2:
            graph = graph[0]
        data = in_memory(as_matrix(_nearest_stored(graph) if sparse.issparse(graph) else graph))
        backend = home_of(data)
        check_count(len(data), len(data))
        check_integer("The number of neighbours", data.shape[1], 2)

        def build() -> tuple[Space, Array, Array]:
            xp, rows = backend.xp, backend.xp.arange(len(data))
            ranked = xp.sort(data.astype(np.float64), axis=1)
            is_bad = ~(xp.isfinite(ranked) & (ranked >= 0)).all(axis=1)
            refuse_rows(backend, is_bad, "NaN, infinite or negative distances", "Drop or mend them")
            if bool(((ranked == 1) | (ranked == 0)).all()):
                raise ValueError("The graph holds only ones. Build it with mode='distance'.")
            # Libraries that use the fast formula put a row a rounding error away from itself.
            if float((ranked[:, :1] <= ranked[:, 1:2] / 5).mean()) < 0.95:
                ranked = xp.concatenate([xp.zeros((len(data), 1)), ranked], axis=1)
            remedy = "Drop repeated rows, and then search again"
            refuse_rows(
                backend, (ranked[:, 1:] == 0).any(axis=1), "neighbours at distance 0", remedy
            )
            ranked[:, 0], index = 0, xp.full(ranked.shape, -1)
            index[:, 0] = rows
            return Graph(backend, rows, rows), index, ranked

        return cls(*backend.run(build))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The test points of several parts, which have as many neighbours."""
        join = parts[0].backend.join
        index, distances = [part.index for part in parts], [part.distances for part in parts]
        return cls(parts[0].points, join(index), join(distances))

    def __repr__(self) -> str:
        return f"Neighborhoods({len(self)} test points, k={self.k}, backend={self.backend.name!r})"

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, part: slice | Array) -> Self:
        return replace(self, index=self.index[part], distances=self.distances[part])

    @property
    def backend(self) -> Backend:
        """Where the arrays live."""
        return self.points.backend

    @property
    def k(self) -> int:
        """The number of neighbours."""
        return int(self.index.shape[1]) - 1

    def nearest(self, k: int) -> Self:
        """The same test points with only their k nearest neighbours."""
        return replace(self, index=self.index[:, : k + 1], distances=self.distances[:, : k + 1])

    @stage("local distances")
    def squared_distances(self, dtype: Precision = np.float64) -> Array:
        """The local distance matrices, each in units of its farthest neighbour's distance."""
        return self.points.local_distances(self.index, self._scales(), dtype)

    @stage("volumes")
    def spectra(self) -> Array:
        """The eigenvalues of the neighbours' centred Gram matrices, largest first, likewise."""
        return self.points.local_spectra(self.index[:, 1:], self._scales())

    def _scales(self) -> Array:
        return 1 / self.distances.max(axis=1).clip(min=2.0**-1020)

    def map(self, measure: Callable[[Self], Array]) -> Array:
        """Join a measure's results over batches whose local distance matrices fit in memory."""
        backend, parts, matrix_bytes = self.backend, [], 8 * (self.k + 1) ** 2

        def measure_all(held: Self) -> Array:
            return backend.in_pieces(lambda part: measure(held[part]), len(held), matrix_bytes)

        for batch, points in self.points.in_batches(self.index):
            parts.append(measure_all(replace(self[batch], points=points)))
        return backend.join(parts)


def _nearest_stored(graph: Any) -> Array:
    """As many of each row's smallest entries off the diagonal as the shortest row has."""
    entries = graph.tocoo()
    is_other = entries.row != entries.col
    rows, values = entries.row[is_other], entries.data[is_other]
    counts = np.bincount(rows, minlength=graph.shape[0])
    starts = np.cumsum(counts) - counts
    ranked = values[np.lexsort((values, rows))][starts[:, None] + np.arange(counts.min())]
    return np.column_stack([np.zeros(len(ranked)), ranked])
