"""Making one graph of its components."""

import logging

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.manifold.graph import Graph
from ssvgpu.neighbors import Request, Source

_LISTED = 10


def connected(graph: Graph, source: Source, may_join: bool) -> Graph:
    """The graph with its components' minimum spanning tree, by Borůvka's rounds, or a refusal."""
    sizes = np.sort(np.bincount(graph.labels))[::-1]
    if len(sizes) == 1:
        return graph
    listed = ", ".join(f"{size:,}" for size in sizes[:_LISTED]) + ", ..." * (len(sizes) > _LISTED)
    state = f"The neighbour graph has {len(sizes):,} components, of {listed} distinct rows."
    if not may_join:
        raise ValueError(
            f"{state} Raise n_neighbors, embed each alone, or pass disconnected='join'."
        )
    logging.getLogger("ssvgpu").warning("%s They are joined where they come nearest.", state)
    while graph.labels.any():
        graph = graph.with_edges(*_ways_out(graph.labels, source))
    return graph


def _ways_out(labels: Array, source: Source) -> tuple[Array, Array, Array]:
    """The ends and the length of the shortest edge out of each component but the largest.

    Two labels differ in some bit. So a search for each bit, from either half into the other, shows
    every row its nearest stranger.
    """
    points, xp, host = source.points, source.points.backend.xp, source.points.backend.to_host
    is_small = labels != np.bincount(labels).argmax()
    halves = [(is_small, ~is_small)]
    for bit in range(int(labels.max()).bit_length()):
        ones, zeros = (is_small & (labels >> bit & 1 == value) for value in (1, 0))
        halves += [(ones, zeros), (zeros, ones)] if ones.any() and zeros.any() else []

    lengths, ends = np.full(len(labels), np.inf), np.zeros(len(labels), np.int64)
    for queries, pool in halves:
        rows, others = (points.distinct[xp.asarray(half)] for half in (queries, pool))
        [found] = source.serve([Request(rows, 1, others)])
        nodes, apart = np.flatnonzero(queries), host(found.distances[:, 1])
        is_nearer = apart < lengths[nodes]
        lengths[nodes[is_nearer]] = apart[is_nearer]
        ends[nodes[is_nearer]] = host(points.positions(found.index[:, 1]))[is_nearer]

    order = np.argsort(lengths)[: is_small.sum()]
    starts = order[np.unique(labels[order], return_index=True)[1]]
    return starts, ends[starts], lengths[starts]
