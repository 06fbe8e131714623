"""CLIQUE."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.parameters import check_flag
from ssvgpu.subspace.base import Found, SubspaceClustering
from ssvgpu.subspace.cluster import Cluster
from ssvgpu.subspace.grid import Grid, GridCluster
from ssvgpu.subspace.lattice import Lattice, Level
from ssvgpu.subspace.table import Table


class CLIQUE(SubspaceClustering):
    """Connected dense cells of a grid, in every subspace (Agrawal et al. 1998).

    Its clusters are of the kind `GridCluster`. They overlap, and come in order of their attributes'
    number.

    Parameters
    ----------
    xi : int, default=10
        The number of equal intervals in each attribute's range, from 2 to 1,000.
    tau : float, default=0.05
        A cell is dense if it holds more than this share of the rows.
    prune : bool, default=False
        Whether to drop, at each level, the subspaces whose dense cells cover few rows, by minimum
        description length. That is faster, and may lose clusters.
    max_candidates : int, default=1,000,000
        The most cells that all levels together may join. Beyond it the search is refused.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> X, labels, attributes = datasets.planted_clusters(2000, dimensions=[3])
    >>> cluster = CLIQUE(tau=0.2).fit(X).clusters_[-1]
    >>> [cluster.attributes] == attributes, cluster.boxes.shape
    (True, (1, 3, 2))
    """

    _kind: ClassVar[type[Cluster]] = GridCluster

    xi: int = 10
    tau: float = 0.05
    prune: bool = False
    max_candidates: int = 1_000_000

    def _find(self, table: Table) -> Iterator[Found]:
        grid, prune = Grid(table, self.xi, self.tau), check_flag("prune", self.prune)
        lattice = Lattice(table.n_attributes, self.max_candidates, "Raise tau", grid.xi)
        if not prune:
            lattice.probe(lambda attributes: len(grid.dense_units(attributes)) > 0)

        def are_dense(some: Level) -> Array:
            return grid.is_dense(grid.count(some.items))

        level, dense = lattice.first(), []
        while len(level):
            if prune:  # which takes the whole level, and leaves fewer units than `sift` would see
                counts = grid.count(level.items)
                level, counts = level[is_dense := grid.is_dense(counts)], counts[is_dense]
                level = level[_cover_enough(level.items // grid.xi, counts)]
            else:
                level = level[lattice.sift(level, are_dense, grid.batch)]
            dense.append(level)
            level = lattice.above(level)
        for level in dense:
            yield from grid.clusters(level.items, level.subsets)


def _cover_enough(subspaces: Array, counts: Array) -> Array:
    """Which dense units lie in the subspaces before the cheapest cut, in order of coverage."""
    if not len(counts):
        return np.zeros(0, bool)
    owners = np.unique(subspaces, axis=0, return_inverse=True)[1].ravel()
    coverage = np.bincount(owners, counts)
    order = np.argsort(-coverage, kind="stable")
    kept, dropped = _code_lengths(coverage[order]), _code_lengths(coverage[order[::-1]])
    costs = kept + np.append(dropped[-2::-1], 0)
    # Of cuts that cost the same but for rounding, the last keeps most.
    return np.isin(owners, order[: np.flatnonzero(costs <= costs.min() + 1e-9)[-1] + 1])


def _code_lengths(values: Array) -> Array:
    """The bits that it takes to give the first 1, 2, ... values by their mean and their offsets."""
    means = np.ceil(values.cumsum() / np.arange(1, len(values) + 1))
    lengths = np.log2(means)
    for mean in np.unique(means):
        ends = np.flatnonzero(means == mean)
        lengths[ends] += np.log2(abs(values[: ends[-1] + 1] - mean).clip(min=1)).cumsum()[ends]
    return lengths
