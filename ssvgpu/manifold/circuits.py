"""Telling rings from the loops that chance leaves in a sample. docs/manifold.md gives the rule."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.manifold.atlas import Atlas
from ssvgpu.manifold.graph import NEAREST, Graph
from ssvgpu.manifold.holes import holes
from ssvgpu.manifold.loops import Loop, loops_round_holes
from ssvgpu.manifold.walks import closed_walks
from ssvgpu.stages import stage

_FEWEST_ROWS = 12
# What a ring must measure, in units of its widest gap. Each is a little beyond the most that
# chance left in some thousands of samples of surfaces.
_WIDTH = 3.7
_LENGTH_ON_A_CURVE, _LENGTH_OF_A_WALK = 10, 20
# On a curve, the growth from the rows within one step of a loop to those within two: for steps to
# the `NEAREST`, and to all the neighbours that were searched.
_CURVE, _CURVE_FROM_AFAR = 1.1, 1.3
_WALKED = 0.6  # the share of the rows within two such long steps that a walk must visit
_MEASURED = 128  # rows of a loop, that stand for its shape
_SETTLED = 0.92  # the share of a smooth loop's length that is left without every other row
_CHORD = 2.5  # gaps, from which a step leads across the hole by way of outliers
_SAME_GAP = 1.4  # the factor by which a hole's gap may differ with the landmarks
_MOST_NOISE = 0.9  # of a gap's square


class Circuit(NamedTuple):
    """A loop that counts as a ring."""

    loop: Loop
    length: float
    excess: float
    """Its size, over the least that would count."""


@stage("rings")
def circuits(atlas: Atlas) -> list[Circuit]:
    """The loops round the graph's holes and the walks that come home, unless chance made them.

    A walk takes finer steps than the graph does, so it follows a curve that is sampled too sparsely
    for the graph, or that passes close to itself. It replaces a loop that it meets. But one that
    meets several has gone straight over a crossing, and is their sum.
    """
    accepted = _round_holes(atlas, atlas.graph)
    is_walked = np.zeros(len(atlas.graph), bool)
    for walk in sorted(_walked(atlas), key=lambda walk: (-len(walk.loop.nodes), walk.length)):
        nodes = walk.loop.nodes
        met = [i for i, ring in enumerate(accepted) if np.isin(ring.loop.nodes, nodes).any()]
        if len(met) <= 1 and not is_walked[nodes].any():
            excess = max(walk.excess, accepted.pop(met[0]).excess if met else 0)
            accepted.append(walk._replace(excess=excess))
            is_walked[nodes] = True
    return accepted


def _round_holes(atlas: Atlas, graph: Graph) -> list[Circuit]:
    """Outliers in a hole cut it up, so that its shortest loop is a chord through them.

    That loop's steps are far longer than the hole's gap. Then the holes with such small gaps are
    taken from a graph without the rows whose third neighbour is as far away.
    """
    loops = [
        loop
        for loop in loops_round_holes(graph, _FEWEST_ROWS)
        if loop.length >= _LENGTH_ON_A_CURVE * loop.gap
    ]
    gap = max((loop.gap for loop in loops if loop.longest_step > _CHORD * loop.gap), default=0)
    fine, up_to = list[Circuit](), 0.0
    if gap:
        found = atlas.neighborhoods
        thinned = graph.without(found.backend.to_host(found.distances[:, 3] > _CHORD * gap))
        if thinned.edges.nnz < graph.edges.nnz:
            up_to = _SAME_GAP * gap
            fine = [ring for ring in _round_holes(atlas, thinned) if ring.loop.gap <= up_to]
    coarse = (_judge(atlas, loop) for loop in loops if loop.gap > up_to and len(loop.nodes) > 4)
    return fine + [ring for ring in coarse if ring.excess >= 1]


def _judge(atlas: Atlas, loop: Loop) -> Circuit:
    """A loop must be wide, since voids are ragged. A curve has none, so there it may be long."""
    length, (apart, noise) = loop.length / loop.gap, _measure(atlas, loop)
    squared = max((hole.death for hole in holes(apart)), default=0) ** 2
    width = np.sqrt(max(squared - noise, 0) / (1 - noise))
    excess = max(width / _WIDTH, _is_on_a_curve(atlas, loop) * length / _LENGTH_ON_A_CURVE)
    return Circuit(loop, _smooth(length, apart) * loop.gap, excess)


def _is_on_a_curve(atlas: Atlas, loop: Loop) -> bool:
    """Whether a second step from it finds few more rows, and chance could have left its gap."""
    steps = atlas.steps
    near, far = (np.unique(steps[loop.nodes, :k]) for k in (NEAREST + 1, None))
    return bool(
        len(np.unique(steps[near, : NEAREST + 1])) <= _CURVE * len(near)
        and len(np.unique(steps[far])) <= _CURVE_FROM_AFAR * len(far)
        and loop.gap * len(loop.nodes) <= steps.shape[1] * loop.length
    )


def _walked(atlas: Atlas) -> Iterator[Circuit]:
    """A walk must be long, and visit most of the rows near it, unlike one along a grid."""
    steps, labels = atlas.steps, atlas.graph.labels
    for loop in closed_walks(atlas.neighborhoods, _LENGTH_OF_A_WALK):
        if (excess := loop.length / loop.gap / _LENGTH_OF_A_WALK) < 1:
            continue
        near = loop.nodes
        for _ in range(2):
            near = np.unique(steps[near])
            near = near[labels[near] == labels[loop.nodes[0]]]
        if len(loop.nodes) >= _WALKED * len(near):
            yield Circuit(loop, loop.length, excess)


def _measure(atlas: Atlas, loop: Loop) -> tuple[Array, float]:
    """In gaps, the straight distances among some of a loop's rows, and the noise in their squares.

    On a surface the square of the k-th neighbour's distance grows as k does. Noise in many columns
    adds a constant to it.
    """
    backend, nodes = atlas.source.points.backend, loop.nodes[:: -(-len(loop.nodes) // _MEASURED)]
    found = atlas.neighborhoods.nearest(NEAREST)[backend.xp.asarray(nodes)]
    first, last = np.mean(backend.to_host(found.distances[:, 1 :: found.k - 1] / loop.gap) ** 2, 0)
    rows, scale = found.index[None, :, 0], backend.xp.full(1, 1 / loop.gap)
    squared = backend.to_host(found.points.local_distances(rows, scale, np.float64)[0])
    noise = np.clip(first - (last - first) / (found.k - 1), 0, _MOST_NOISE)
    return np.sqrt(squared.clip(min=0)), noise


def _smooth(length: float, apart: Array) -> float:
    """A loop's length at the shortest stride that does not zigzag."""
    lengths, rows = [length], np.arange(len(apart))
    while len(rows := rows[::2]) >= 6:
        lengths.append(apart[rows, np.roll(rows, 1)].sum())
    return float(next((a for a, b in pairwise(lengths) if b >= _SETTLED * a), lengths[-1]))
