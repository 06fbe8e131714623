"""Shortest paths, on the host.

Unlike SciPy's Dijkstra, this one runs in threads, each about twice as fast. It can also improve an
earlier result, so that choosing a thousand landmarks costs about as much as a dozen searches.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ssvgpu.backends import Array, batches
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.jit import compiled
from ssvgpu.stages import stage

_ONE: Any = np.uint64(1)
_Arrays: TypeAlias = tuple[Array, Array, Array]  # of a compressed sparse matrix


class Cells(NamedTuple):
    """Landmarks, and for every node the position of the nearest one and the distance to it."""

    landmarks: Array
    owners: Array
    distances: Array


def _arrays(edges: csr_array) -> _Arrays:
    return edges.indptr.astype(np.int64), edges.indices.astype(np.int32, copy=False), edges.data


@stage("paths")
def geodesics(edges: csr_array, sources: Array) -> Array:
    """The distance from each source to every node."""
    order = reverse_cuthill_mckee(edges, symmetric_mode=True)  # so that neighbours share the cache
    graph, places = _arrays(edges[order][:, order]), np.argsort(order)
    out = np.empty((len(sources), len(order)))
    size = min(2**21 // edges.nnz, len(sources) // threads.n_threads())
    threads.run(
        lambda part: _from_each(graph, places, sources[part], out[part]), batches(len(out), size)
    )
    return out


@stage("paths")
def cells(edges: csr_array, count: int) -> Cells:
    """Landmarks in a connected graph, each as far as can be from those before it.

    The first is the node whose edges are longest, so the order of the rows plays no part.
    """
    first = int((edges.sum(axis=1) / np.diff(edges.indptr)).argmax())
    return Cells(*_farthest_first(_arrays(edges), first, min(count, edges.shape[0])))


def tour(edges: csr_array, stops: Array) -> Array:
    """The nodes on the shortest ways from each stop to the next, and from the last to the first."""
    graph, ends = _arrays(edges), zip(stops, np.roll(stops, -1), strict=True)
    return np.concatenate([_route(graph, start, goal) for start, goal in ends])


@compiled
def _from_each(graph: _Arrays, places: Array, sources: Array, out: Array) -> None:
    distances, reached = np.empty(len(places)), np.empty(len(places), np.int32)
    for i in range(len(sources)):
        distances[:] = np.inf
        _spread(graph, places[sources[i]], np.int64(-1), distances, reached)
        for node in range(len(places)):
            out[i, node] = distances[places[node]]


@compiled
def _farthest_first(graph: _Arrays, first: int, count: int) -> tuple[Array, Array, Array]:
    n = len(graph[0]) - 1
    landmarks, distances = np.empty(count, np.int64), np.full(n, np.inf)
    owners, reached = np.empty(n, np.int64), np.empty(n, np.int32)
    for i in range(count):
        landmarks[i] = distances.argmax() if i else first
        for node in reached[: _spread(graph, landmarks[i], np.int64(-1), distances, reached)]:
            owners[node] = i
    return landmarks, owners, distances


@compiled
def _route(graph: _Arrays, start: int, goal: int) -> Array:
    """The nodes from the start up to the goal, without the goal."""
    starts, ends, lengths = graph
    n = len(starts) - 1
    distances, turns, reached = np.full(n, np.inf), np.full(n, n), np.empty(n, np.int32)
    for turn in range(_spread(graph, goal, start, distances, reached)):
        turns[reached[turn]] = turn
    count = 0
    while start != goal:
        node = reached[count] = start
        count += 1
        for edge in range(starts[node], starts[node + 1]):
            end = ends[edge]
            if turns[end] < turns[node] and distances[end] + lengths[edge] == distances[node]:
                start = end
    return reached[:count].copy()


@compiled
def _spread(graph: _Arrays, source: int, goal: int, distances: Array, reached: Array) -> int:
    """Lower the distances that a source improves, until the goal. List those nodes, nearest first.

    The heap starts at place 1, below a sentinel. Its indices are unsigned, so none is checked for
    wrapping, and it takes half the time of `heapq`.
    """
    (starts, ends, lengths), count, size = graph, 0, _ONE
    keys, nodes = np.empty(len(ends) + 2), np.empty(len(ends) + 2, np.uint32)
    keys[0], keys[1], nodes[1], distances[source] = -1, 0, source, 0
    while size:
        distance, node, last, place = keys[1], nodes[1], size, _ONE
        size -= _ONE
        while place + place <= size:
            child = place + place
            child += np.uint64((keys[child + _ONE] < keys[child]) & (child < size))
            keys[place], nodes[place], place = keys[child], nodes[child], child
        _rise(keys, nodes, place, keys[last], nodes[last])
        if distance > distances[node]:
            continue
        reached[count], count = node, count + 1
        if node == goal:
            break
        for edge in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            end, further = np.uint32(ends[edge]), distance + lengths[edge]
            if further < distances[end]:
                distances[end], size = further, size + _ONE
                _rise(keys, nodes, size, further, end)
    return count


@compiled
def _rise(keys: Array, nodes: Array, place: int, key: float, node: int) -> None:
    """Put an entry in the heap, at an empty place or above it."""
    while keys[place >> _ONE] > key:
        keys[place], nodes[place], place = keys[place >> _ONE], nodes[place >> _ONE], place >> _ONE
    keys[place], nodes[place] = key, node
