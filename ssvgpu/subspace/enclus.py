"""ENCLUS."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.parameters import check_choice, check_positive, check_real
from ssvgpu.subspace.base import Found, SubspaceClustering
from ssvgpu.subspace.cluster import Cluster
from ssvgpu.subspace.grid import Grid, GridCluster
from ssvgpu.subspace.lattice import Lattice, Level
from ssvgpu.subspace.table import Table

_BATCH = 256
_LEAST_INTEREST = 0.02  # bits, by default, on top of twice what chance gives


@dataclass(frozen=True)
class Subspace:
    """Attributes that ENCLUS reports.

    Attributes
    ----------
    attributes : tuple of int
        Rising column numbers.
    entropy : float
        That of the rows over the cells of its grid, in bits.
    interest : float
        The sum of the single attributes' entropies, less its own.
    names : tuple of str or None
        The columns' names, if X had any.
    """

    attributes: tuple[int, ...]
    entropy: float
    interest: float
    names: tuple[str, ...] | None = None


class ENCLUS(SubspaceClustering):
    """Subspaces of low entropy and correlated attributes (Cheng, Fu and Zhang 1999).

    It lists them as `Subspace` in ``subspaces_``, and then finds CLIQUE's clusters in each. The
    thresholds that it took are ``omega_`` and ``epsilon_``.

    Parameters
    ----------
    xi, tau
        As in `CLIQUE`.
    omega : float or None, default=None
        A subspace needs an entropy below this, in bits. None takes that of two uniform attributes.
    epsilon : float or None, default=None
        The interest that it must exceed, in bits. None takes twice what chance gives two
        independent attributes, and 0.02 more.
    variant : {"sig", "int"}, default="sig"
        ``"sig"`` reports the smallest subspaces of such interest. ``"int"`` reports all whose
        interest exceeds that of each of their subspaces by ``epsilon``.
    max_candidates : int, default=30,000
        The most subspaces that all levels together may join. Beyond it the search is refused.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> X, labels, attributes = datasets.planted_clusters(2000, dimensions=[2], outliers=0.5)
    >>> [subspace.attributes for subspace in ENCLUS().fit(X).subspaces_] == attributes
    True
    """

    _kind: ClassVar[type[Cluster]] = GridCluster

    xi: int = 10
    tau: float = 0.05
    omega: float | None = None
    epsilon: float | None = None
    variant: str = "sig"
    max_candidates: int = 30_000

    def fit(self, X: Any, y: object = None) -> Self:
        super().fit(X, y)
        self.subspaces_: list[Subspace] = [
            replace(subspace, names=self._names(subspace.attributes))
            for subspace in self.subspaces_
        ]
        return self

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"subspaces": list(map(asdict, self.subspaces_))}

    def _find(self, table: Table) -> Iterator[Found]:
        grid = Grid(table, self.xi, self.tau)
        check_choice("variant", self.variant, ("sig", "int"))
        chance = (grid.xi - 1) ** 2 / (2 * table.n_rows * math.log(2))
        epsilon = 2 * chance + _LEAST_INTEREST if self.epsilon is None else self.epsilon
        self.epsilon_ = check_real("epsilon", epsilon, 0, math.inf)
        self.omega_ = check_positive(
            "omega", 2 * math.log2(grid.xi) if self.omega is None else self.omega
        )
        lattice = Lattice(table.n_attributes, self.max_candidates, "Lower omega")
        lattice.probe(partial(self._is_plainly_extended, grid))
        reported = self._climb(grid, lattice)
        self.subspaces_ = [
            Subspace(tuple(table.kept[attributes].tolist()), float(entropy), float(interest))
            for attributes, entropy, interest in reported
        ]
        for attributes, _, _ in reported:
            units = grid.dense_units(attributes)
            others = [np.delete(units, j, axis=1) for j in range(len(attributes))]
            numbers = np.unique(np.vstack(others), axis=0, return_inverse=True)[1]
            yield from grid.clusters(units, numbers.reshape(len(attributes), -1).T)

    def _is_plainly_extended(self, grid: Grid, attributes: Array) -> bool:
        [entropy] = _entropies(grid, attributes[None])
        singles = _entropies(grid, attributes[:, None])
        is_dull = self.variant == "int" or singles.sum() - entropy <= self.epsilon_
        return bool(entropy < self.omega_ and is_dull)

    def _climb(self, grid: Grid, lattice: Lattice) -> list[tuple[Array, float, float]]:
        """Each subspace to report, with its entropy and its interest."""
        level, reported = lattice.first(), list[tuple[Array, float, float]]()
        singles, below, extended = _entropies(grid, level.items), np.zeros(1), list[Array]()

        def is_extended(some: Level) -> Array:
            entropy = _entropies(grid, some.items)
            interest = singles[some.items].sum(axis=1) - entropy
            gain = interest - (below[some.subsets].max(axis=1) if self.variant == "int" else 0)
            is_low, is_new = entropy < self.omega_, gain > self.epsilon_ + 1e-12  # past rounding
            reported.extend(
                zip(*(x[is_low & is_new] for x in (some.items, entropy, interest)), strict=True)
            )
            goes_on = is_low & (~is_new | (self.variant == "int"))
            extended.append(interest[goes_on])
            return goes_on

        while len(level):
            level = lattice.above(level[lattice.sift(level, is_extended, _BATCH)])
            below = np.concatenate(extended)
            extended.clear()
        return reported


def _entropies(grid: Grid, subspaces: Array) -> Array:
    xp, n = grid.backend.xp, grid.n_rows

    def piece(part: slice) -> Array:
        codes = xp.sort(grid.codes(subspaces[part]), axis=1)
        is_last = xp.ones(codes.shape, bool)
        is_last[:, :-1] = codes[:, :-1] != codes[:, 1:]
        lasts = xp.flatnonzero(is_last)
        shares = xp.diff(lasts, prepend=-1) / n
        return xp.bincount(lasts // n, -shares * xp.log2(shares))

    return grid.backend.to_host(grid.backend.in_pieces(piece, len(subspaces), 16 * n))
