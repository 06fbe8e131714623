"""The walks of Zhao et al. (2005, section 3), all at once.

Where a walk goes next depends only on its last step. So each step has one successor, and the walks
that come home are the cycles of that map, which takes O(k^2 n) in place of O(k n^2).
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ssvgpu.backends import Array
from ssvgpu.manifold.loops import Loop
from ssvgpu.neighbors import Neighborhoods

CHOICES = 6  # neighbours that a walk can step to


def closed_walks(found: Neighborhoods, least: int) -> Iterator[Loop]:
    """The walks that come home on their first step again, through at least so many nodes."""
    found = found.nearest(CHOICES)
    xp, host, (n, k) = found.backend.xp, found.backend.to_host, (len(found), found.k)
    ends = found.points.positions(found.index[:, 1:])
    # Step ``k * i + j`` goes from node i to ``ends[i, j]``. Step ``k * n`` is the end of a walk.
    leads_back = ends[ends] == xp.arange(n)[:, None, None]
    is_mutual = leads_back.any(axis=2)
    scores = found.map(_scores)[ends, leads_back.argmax(axis=2)]
    scores *= is_mutual[:, :, None] & is_mutual[ends]
    best = k * ends + scores.argmax(axis=2)
    after = np.append(host(xp.where(scores.max(axis=2) > 0, best, k * n)), k * n)
    lengths = host(found.distances[:, 1:]).ravel()
    for steps in _cycles(after, least):
        if len(np.unique(steps // k)) == len(steps):
            gap = lengths[steps].max()
            yield Loop(steps // k, lengths[steps].sum(), gap, gap)


def _scores(found: Neighborhoods) -> Array:
    """How well a walk that comes from neighbour i keeps its direction by going on to neighbour j.

    Short steps are preferred, or it would leap to another strand of the curve. A step that turns
    back, so that it ends no farther from i than the shorter of the two is long, scores zero.
    """
    xp, squared = found.backend.xp, found.squared_distances(np.float32)
    into, out, across = squared[:, 1:, :1], squared[:, :1, 1:], squared[:, 1:, 1:]
    cosines = (across - into - out) / (2 * xp.sqrt(into * out))
    scores = (1 + cosines) / out**0.25
    return xp.where((across > xp.minimum(into, out)) & xp.isfinite(scores), scores, 0)


def _cycles(after: Array, least: int) -> Iterator[Array]:
    """The cycles of a map with at least so many members, each in order."""
    n = len(after)
    arrows = csr_array((np.ones(n), after, np.arange(n + 1)), (n, n))
    labels = connected_components(arrows, connection="strong")[1]
    _, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
    for first, size in zip(firsts[sizes >= least], sizes[sizes >= least], strict=True):
        cycle = [first]
        while len(cycle) < size:
            cycle.append(after[cycle[-1]])
        yield np.array(cycle)
