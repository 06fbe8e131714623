"""The phases of PROCLUS: candidates, the climb among them, and the refinement."""

from functools import cache, lru_cache
from types import ModuleType
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ssvgpu.backends import Array, Backend, batches

_PATIENCE = 20  # rounds without a better solution
_TIGHT = 0.25  # of the median offset in a uniform column
_TIE = 1 + 1e-13  # sums that are taken in another order differ by less
_BAD_SHARE = 0.1  # of the mean size, below which a cluster's medoid is replaced


class Solution(NamedTuple):
    """Medoids, and the cost and the sizes of their clusters."""

    cost: float
    medoids: Array
    attributes: Array
    """A row of flags for each medoid."""
    sizes: Array


class MedoidSearch:
    """Medoids among some points, with ``total`` attributes between them."""

    def __init__(self, backend: Backend, columns: Array, total: int) -> None:
        self._backend, self._xp, self._columns, self.total = backend, backend.xp, columns, total
        # A round changes few medoids, so most of what it needs is known from the one before.
        self._locality = lru_cache(1024)(self._measure_locality)
        self._offset_in = lru_cache(max(backend.batch_bytes // columns[0].nbytes, 1))(
            self._measure_offset_in
        )

    def _offsets(self, medoid: int, points: slice = slice(None)) -> Array:
        offsets = self._columns[:, points] - self._columns[:, medoid, None]
        return self._xp.abs(offsets, out=offsets)

    def candidates(self, rng: np.random.Generator, n_sampled: int, count: int) -> Array:
        """Rows of a random sample, each as far as can be from those before it."""
        rows = rng.permutation(self._columns.shape[1])[:n_sampled]
        points = self._backend.to_host(self._columns[:, self._xp.asarray(rows)]).T.copy()
        chosen, apart = [0], np.full(len(rows), np.inf)
        while len(chosen) < min(count, len(rows)):
            np.minimum(apart, cdist(points[chosen[-1], None], points, "cityblock")[0], out=apart)
            apart[chosen[-1]] = -1
            chosen.append(int(apart.argmax()))
        return rows[chosen]

    def climb(self, candidates: Array, k: int, rng: np.random.Generator) -> Solution:
        """Replace the best solution's bad medoids, until that has not helped for a while."""
        points = self._backend.to_host(self._columns[:, self._xp.asarray(candidates)]).T
        apart = cdist(points, points, "cityblock") + np.diag(np.full(len(points), np.inf))

        @cache
        def solve(*places: int) -> Solution:
            nearest = apart[list(places)][:, places].argmin(axis=1) if k > 1 else None
            return self._solve(candidates[list(places)], nearest)

        places, n_failed = rng.permutation(len(candidates))[:k], 0
        best = solve(*places)
        while n_failed < _PATIENCE and len(candidates) > k:
            is_bad = best.sizes < _BAD_SHARE * best.sizes.mean()
            is_bad[best.sizes.argmin()] = True
            is_unused = np.ones(len(candidates), bool)
            is_unused[places] = False
            trial, fresh = places.copy(), rng.permutation(is_unused.nonzero()[0])[: is_bad.sum()]
            trial[is_bad.nonzero()[0][: len(fresh)]], n_failed = fresh, n_failed + 1
            if (solution := solve(*trial)).cost < best.cost:
                best, places, n_failed = solution, trial, 0
        return best

    def _measure_locality(self, medoid: int, other: int | None) -> Array:
        """The mean offsets of the points that are no farther from a medoid than another is."""
        (d, n), sums, count = self._columns.shape, 0, 0
        radius = np.inf if other is None else self._offsets(medoid, slice(other, other + 1)).sum()
        for part in batches(n, self._backend.batch_bytes // (512 * d)):  # which stay in cache
            is_near = ((offsets := self._offsets(medoid, part)).sum(axis=0) <= radius * _TIE) * 1.0
            sums, count = sums + offsets @ is_near, count + is_near.sum()
        return self._backend.to_host(sums / count)

    def _solve(self, medoids: Array, nearest: Array | None) -> Solution:
        xp, others = self._xp, [None] if nearest is None else medoids[nearest].tolist()
        attributes = _choose(
            np.array(list(map(self._locality, medoids.tolist(), others))), self.total
        )
        members = _nearest(xp, self._segmental(medoids, attributes))
        owners, axes = map(xp.asarray, attributes.nonzero())
        sizes, values, flags = members.sum(axis=1), self._columns[axes], members[owners]
        values -= (xp.einsum("ij,ij->i", values, flags) / sizes[owners].clip(min=1))[:, None]
        sums = self._backend.to_host(xp.einsum("ij,ij->i", xp.abs(values, out=values), flags))
        cost = sums @ (1 / attributes.sum(axis=1))[attributes.nonzero()[0]] / members.shape[1]
        return Solution(float(cost), medoids, attributes, self._backend.to_host(sizes))

    def _segmental(self, medoids: Array, attributes: Array) -> Array:
        """Each point's mean offset from each medoid, in that medoid's attributes."""
        return self._xp.stack(list(map(self._offset_in, medoids.tolist(), map(bytes, attributes))))

    def _measure_offset_in(self, medoid: int, flags: bytes) -> Array:
        offsets = self._columns[self._xp.asarray(np.frombuffer(flags, bool).nonzero()[0])]
        offsets -= offsets[:, medoid, None].copy()
        return self._xp.abs(offsets, out=offsets).sum(axis=0) / len(offsets)

    def refine(
        self, medoids: Array, attributes: Array, widths: Array | None
    ) -> tuple[Array, Array, Array]:
        """Medoids and attributes by the clusters in place of the localities, and the labels.

        Given the columns' widths, the attributes are not counted out but go by those.
        """
        xp, host = self._xp, self._backend.to_host
        members = _nearest(xp, self._segmental(medoids, attributes))
        if widths is not None:
            medoids, attributes = self._by_tightness(medoids, members, widths)
        else:
            sums = [
                self._offsets(m) @ own for m, own in zip(medoids.tolist(), members, strict=True)
            ]
            attributes = _choose(host(xp.stack(sums)), self.total)  # standardised, sums do as means
        distances = self._segmental(medoids, attributes)
        apart = distances[:, xp.asarray(medoids)] + xp.diag(xp.full(len(medoids), np.inf))
        is_inside = (distances <= apart.min(axis=1, keepdims=True)).any(axis=0)
        return medoids, attributes, host(xp.where(is_inside, distances.argmin(axis=0), -1))

    def _by_tightness(self, medoids: Array, members: Array, widths: Array) -> tuple[Array, Array]:
        """Each cluster's tight attributes, at least two, and its most central row in those."""
        xp, medoids, attributes = self._xp, medoids.copy(), []
        for i, own in enumerate(members):
            rows = xp.flatnonzero(own) if bool(own.any()) else xp.asarray(medoids[i : i + 1])
            offsets = self._columns[:, rows]
            offsets = abs(offsets - xp.median(offsets, axis=1, keepdims=True))
            shares = xp.median(offsets, axis=1) / xp.asarray(widths / 4)
            is_tight = (shares < _TIGHT) | (xp.argsort(xp.argsort(shares)) < 2)
            medoids[i] = int(rows[offsets[is_tight].sum(axis=0).argmin()])
            attributes.append(self._backend.to_host(is_tight))
        return medoids, np.array(attributes)


def _choose(spreads: Array, total: int) -> Array:
    """Flags on each medoid's two lowest standardised spreads, then on the lowest of the rest."""
    scores = spreads - spreads.mean(axis=1, keepdims=True)
    scores /= np.sqrt((scores**2).sum(axis=1, keepdims=True)).clip(min=1e-300)
    scores[np.arange(len(scores))[:, None], scores.argsort(axis=1, kind="stable")[:, :2]] = -np.inf
    flags = np.zeros(scores.shape, bool)
    flags.ravel()[scores.argsort(axis=None, kind="stable")[:total]] = True
    return flags


def _nearest(xp: ModuleType, distances: Array) -> Array:
    """For each medoid, a one for each point that is nearest to it. Ties go to the first."""
    is_nearest = distances == distances.min(axis=0)
    if int(xp.count_nonzero(is_nearest)) > distances.shape[1]:
        is_nearest &= xp.cumsum(is_nearest, axis=0) == 1
    return is_nearest.astype(np.float64)
