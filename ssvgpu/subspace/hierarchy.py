"""From DiSH's ordering to its clusters and their hierarchy, on the host."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.backends.numpy.jit import compiled
from ssvgpu.subspace.base import partition
from ssvgpu.subspace.ordering import Ordering


@dataclass
class Group:
    """Rows, with a flag for each attribute that they prefer."""

    prefers: Array
    rows: Array
    centroid: Array


def extract(points: Array, prefers: Array, ordering: Ordering, reach: float) -> list[Group]:
    """In the rows' order, each joins the first group that has its attributes and is within reach.

    A group's first row was reached from a row outside it, which had been reached from further away
    still and with other attributes. That row is in truth the group's first, and moves into it.
    """
    order, before, dimensions, distances = ordering
    shared, labels = prefers & prefers[before] & (before >= 0)[:, None], np.full(len(order), -1)
    order, firsts = order[shared[order].any(axis=1)], list[int]()
    for places in partition(np.unique(shared[order], axis=0, return_inverse=True)[1].ravel()):
        rows = order[places]
        own, starts = _lead(points[rows][:, shared[rows[0]]].copy(), reach)
        labels[rows] = own + len(firsts)
        firsts += rows[starts].tolist()
    for label in np.argsort(np.argsort(ordering.order)[firsts]):
        row, source = firsts[label], before[firsts[label]]
        is_further = dimensions[source] >= dimensions[row] and distances[source] >= distances[row]
        if is_further and (shared[source] != shared[row]).any():
            labels[source] = label
    return [
        Group(shared[firsts[labels[rows[0]]]], rows, points[rows].mean(axis=0))
        for rows in partition(labels)
    ]


@compiled
def _lead(points: Array, reach: float) -> tuple[Array, Array]:
    """Each point's group, the first whose centroid so far is in reach, and their first points."""
    sums, sizes = np.zeros(points.shape), np.zeros(len(points))
    labels, firsts, count = np.empty(len(points), np.int64), np.empty(len(points), np.int64), 0
    for i, point in enumerate(points):
        label = 0
        while label < count and ((sums[label] / sizes[label] - point) ** 2).sum() > reach**2:
            label += 1
        if label == count:
            firsts[count], count = i, count + 1
        labels[i], sums[label], sizes[label] = label, sums[label] + point, sizes[label] + 1
    return labels, firsts[:count]


def _parents(groups: list[Group], children: list[Group], reach: float) -> Iterator[Array]:
    """For each child, which of the groups it lies within."""
    prefers = np.array([g.prefers for g in groups])
    centroids = np.array([g.centroid for g in groups])
    for child in children:
        is_wider = (prefers <= child.prefers).all(axis=1) & (prefers != child.prefers).any(axis=1)
        yield is_wider & (((centroids - child.centroid) ** 2 * prefers).sum(axis=1) <= reach**2)


def without_small(groups: list[Group], least: int, reach: float) -> list[Group]:
    """A small group goes to its parent with most attributes, or else to the noise."""
    large, small = ([g for g in groups if (len(g.rows) >= least) == side] for side in (True, False))
    large.sort(key=lambda group: (-group.prefers.sum(), group.rows[0]))
    gained = defaultdict(list)
    for child, is_parent in zip(small, _parents(large, small, reach), strict=True) if large else ():
        if is_parent.any():
            gained[int(is_parent.argmax())].append(child.rows)
    for i, rows in gained.items():
        large[i].rows = np.sort(np.concatenate([large[i].rows, *rows]))
    return large


def edges_among(groups: list[Group], reach: float) -> list[tuple[int, int]]:
    """The groups come in order of their attributes' number, so parents before children."""
    edges, ancestors = list[tuple[int, int]](), list[set[int]]()
    for child, is_parent in enumerate(_parents(groups, groups, reach)):
        parents = set(np.flatnonzero(is_parent).tolist())
        further = set[int]().union(*(ancestors[parent] for parent in parents))
        edges += [(parent, child) for parent in sorted(parents - further) or [-1]]
        ancestors.append(parents | further)
    return edges
