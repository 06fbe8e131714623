"""A shortest loop round each hole in a graph."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ssvgpu.backends import Array
from ssvgpu.manifold import paths
from ssvgpu.manifold.graph import Graph
from ssvgpu.manifold.holes import holes

_MOST_LANDMARKS, _FEWEST_LANDMARKS = 1024, 256  # for a quarter of the rows or more, and for few
_LASTING = 2.2  # death over birth, from which a hole is more than a gap between landmarks
# Paths are shortest in this power of the edges' lengths, so that they skip no row on their way.
_POWER = 1.25


class Loop(NamedTuple):
    """Different nodes in order, with lengths as the points measure them."""

    nodes: Array
    length: float
    gap: float
    """The longest step that any way round its hole must take."""
    longest_step: float


def loops_round_holes(graph: Graph, least: int) -> Iterator[Loop]:
    """One for each lasting hole, in the components that have at least so many nodes."""
    for nodes, edges in graph.components(least):
        count = 4 * _MOST_LANDMARKS * len(nodes) // len(graph)
        cells = paths.cells(edges, min(max(count, _FEWEST_LANDMARKS), _MOST_LANDMARKS))
        coarse, costs = _between(edges, cells), edges.power(_POWER)
        apart = paths.geodesics(coarse, np.arange(coarse.shape[0]))
        for hole in holes(apart, longest_primary=coarse.data.max()):
            if hole.death >= _LASTING * hole.birth:
                loop = _tight(costs, cells.landmarks[hole.corners])
                steps = edges[loop, np.roll(loop, -1)]
                if len(loop) > 4 and steps.sum() >= hole.death / 2:
                    lengths = steps.sum(), min(hole.birth, steps.max()), steps.max()
                else:  # the paths have shunned the long edges that close it, and gone back
                    loop = cells.landmarks[hole.corners]
                    lengths = 3 * hole.death, hole.birth, min(hole.death, edges.data.max())
                yield Loop(nodes[loop], *(length * graph.unit for length in lengths))


def _between(edges: csr_array, cells: paths.Cells) -> csr_array:
    """The graph that links the landmarks of cells that touch."""
    links, n = edges.tocoo(), len(cells.landmarks)
    lengths = cells.distances[links.row] + links.data + cells.distances[links.col]
    shortest = np.full(n * n, np.inf)
    np.minimum.at(shortest, cells.owners[links.row] * n + cells.owners[links.col], lengths)
    shortest[:: n + 1] = np.inf
    pairs = np.flatnonzero(shortest < np.inf)
    return csr_array((shortest[pairs], np.divmod(pairs, n)), (n, n))


def _tight(costs: csr_array, corners: Array) -> Array:
    """The loop through four corners, straightened by taking the sides' middles as new corners."""
    loop = paths.tour(costs, corners)
    for _ in range(2):
        along = costs[loop, np.roll(loop, -1)].cumsum()
        middles = loop[along.searchsorted(along[-1] * np.arange(1, 8, 2) / 8)]
        loop = paths.tour(costs, middles) if len(set(middles)) == 4 else loop
    # It may still go out to a corner and back the same way.
    while len(repeats := np.flatnonzero(np.diff(loop[order := loop.argsort()]) == 0)):
        first, second = np.sort(order[repeats[0] : repeats[0] + 2])
        loop = max(loop[first:second], np.delete(loop, np.s_[first:second]), key=len)
    return loop
