"""The independent loops of a metric space: its persistent homology in dimension 1, modulo 2.

Pairs of points are linked in order of distance, and triangles are filled as they appear. Nearly
all links change nothing. What a link does is told by its lune, the points already linked to both
its ends. An empty lune makes it a primary link, which may open a loop. Any other link equals a
detour through its lune, and so in the end a sum of primary links. A lune in several pieces gives
several detours, and the loop between two of them is filled.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ssvgpu.backends import Array, batches
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.jit import compiled

_NEVER = 2**31 - 1
_LINKS_AT_ONCE = 2**14


class Hole(NamedTuple):
    """The link lengths at which a loop opens and is filled, and four points in order round it."""

    birth: float
    death: float
    corners: Array


def holes(distances: Array, longest_primary: float = np.inf) -> Iterator[Hole]:
    """One hole for each independent loop, in order of death.

    The search ends early if no primary link is known to be longer than some length. Along a
    graph's shortest paths that is its longest edge, and the corners are on a shortest loop round
    their hole, of three times its death (Virk 2020).
    """
    n = len(distances)
    # From this length on one point is linked to all, which fills every loop.
    first, second = np.nonzero(np.triu(distances <= distances.max(axis=1).min(), 1))
    order = np.argsort(distances[first, second])
    links, times = np.column_stack([first, second])[order], np.full((n, n), _NEVER, np.int32)
    times[*links.T] = times[*links.T[::-1]] = np.arange(len(links))
    lengths, bits, births = distances[*links.T], dict[int, int](), list[float]()

    @cache
    def as_primary(a: int, b: int) -> int:
        """A link as a set of primary ones, a bit each."""
        if (time := times.item(a, b)) in bits:
            return 1 << bits[time]
        middle = int(np.maximum(times[a], times[b]).argmin())
        return as_primary(a, middle) ^ as_primary(b, middle)

    filled: dict[int, int] = {}
    for span in batches(len(links), _LINKS_AT_ONCE):
        if lengths[span.start] > longest_primary and len(filled) == len(births) - (n - 1):
            return
        parts = np.array_split(links[span], 4 * threads.n_threads())
        for time, c, d in np.concatenate(threads.run(partial(_events, times), parts)).tolist():
            if c < 0:
                bits[time] = len(births)
                births.append(lengths[time])
                continue
            a, b = links[time].tolist()
            loop = as_primary(a, c) ^ as_primary(b, c) ^ as_primary(a, d) ^ as_primary(b, d)
            while (youngest := loop.bit_length()) in filled:
                loop ^= filled[youngest]
            if loop:
                filled[youngest] = loop
                yield Hole(births[youngest - 1], lengths[time], np.array([a, c, b, d]))


@compiled
def _events(times: Array, links: Array) -> Array:
    """What some links do, each as its time and two points.

    Those are the middles of two pieces of its lune, or -1 for a primary link.
    """
    n, events = len(times), [(np.int64(0), 0, 0)]
    later, piece = np.empty(n, np.int32), np.empty(n, np.int64)
    for link in links:
        time, from_a, from_b = np.int64(times[link[0], link[1]]), times[link[0]], times[link[1]]
        for i in range(n):
            later[i] = max(from_a[i], from_b[i])
        middle = _take_piece(times, time, later, piece)
        if middle < 0:
            events.append((time, -1, -1))
        other = _take_piece(times, time, later, piece)
        while other >= 0:
            events.append((time, middle, other))
            other = _take_piece(times, time, later, piece)
    return np.array(events)[1:]


@compiled
def _take_piece(times: Array, time: int, later: Array, piece: Array) -> int:
    """Strike one piece of a lune off ``later``, and return its middle, or -1 if none is left."""
    now, soonest = np.int32(time), np.int32(_NEVER)
    for i in range(len(later)):
        soonest = min(soonest, later[i])
    if soonest >= time:
        return -1
    middle = 0
    for i in range(len(later)):
        middle += i * (later[i] == soonest)
    piece[0], later[middle], size = middle, _NEVER, 1
    while size:
        size -= 1
        links, n_beyond = times[piece[size]], np.int32(0)
        for i in range(len(later)):
            n_beyond = np.int32(n_beyond + ((later[i] < now) & (links[i] > now)))
        if not n_beyond:  # as a rule the middle is linked to all the rest
            later[:] = _NEVER
            break
        for i in range(len(later)):
            if later[i] < time and links[i] < time:
                piece[size], later[i], size = i, _NEVER, size + 1
    return middle
