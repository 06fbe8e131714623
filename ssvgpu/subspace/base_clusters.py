"""The base clusters of FIRES: DBSCAN's in single attributes, without small ones and split."""

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.subspace import bitsets
from ssvgpu.subspace.ranges import Job, Ranges

_MOST_BASES = 4096  # whose similarities are held as a matrix


class BaseClusters:
    """Their attributes, their rows as bit sets, and the rows that pairs share."""

    def __init__(self, ranges: Ranges, min_samples: int) -> None:
        table = ranges.table
        self._table, self._backend, rows = table, table.backend, np.arange(table.n_rows)
        jobs = [Job(rows, np.array([a]), a, a) for a in range(table.n_attributes)]
        found = ranges.dbscan(jobs, min_samples)
        clusters = [(a, rows) for a, own in enumerate(found) for rows in own]
        sizes = np.array([len(rows) for _, rows in clusters])
        clusters = [(a, rows) for a, rows in clusters if 4 * len(rows) * len(sizes) >= sizes.sum()]
        self.attributes = np.array([a for a, _ in clusters], np.int64)
        _check_bases(len(clusters))
        if clusters:
            xp = table.backend.xp
            self._bits = xp.stack([bitsets.of_rows(xp, rows, table.n_rows) for _, rows in clusters])
            self.shared = np.stack([self._overlaps(bits) for bits in self._bits])
            self._split(least=2 / 3 * self.shared.diagonal().mean())

    def _overlaps(self, bits: Array) -> Array:
        return self._backend.to_host(bitsets.count(self._backend.xp, self._bits & bits))

    def most_similar(self, k: int) -> Array:
        """For each, the others that share most rows with it. Of equals, the smaller come first."""
        by_size = np.argsort(self.shared.diagonal(), kind="stable")
        unlike = -self.shared
        np.fill_diagonal(unlike, 1)
        k = min(k, len(unlike) - 1)
        order = (
            unlike[:, by_size].argmin(axis=1)[:, None]
            if k == 1
            else np.argsort(unlike[:, by_size], kind="stable")
        )
        return by_size[order[:, :k]]

    def _split(self, least: float) -> None:
        """Part the first that has many rows both in and outside its best partner, and repeat."""
        xp = self._backend.xp
        while len(self.shared) > 1:
            partners = self.most_similar(1)[:, 0]
            inside = self.shared[np.arange(len(partners)), partners]
            can_split = np.minimum(inside, self.shared.diagonal() - inside) >= least
            if not can_split.any():
                return
            _check_bases(len(partners) + 1)
            i = int(can_split.argmax())
            outside = self._bits[i] & ~self._bits[int(partners[i])]
            self._bits[i] ^= outside
            self._bits = xp.concatenate([self._bits, outside[None]])
            self.attributes = np.append(self.attributes, self.attributes[i])
            self.shared = np.pad(self.shared, (0, 1))
            for j in (i, -1):
                self.shared[j] = self.shared[:, j] = self._overlaps(self._bits[j])

    def common(self, members: tuple[int, ...]) -> tuple[int, Array]:
        """How many rows are in all of some, and how many in all but each one in turn."""
        xp, sets = self._backend.xp, self._bits[self._backend.xp.asarray(members)]
        missed, missed_twice = ~sets[0], xp.zeros_like(sets[0])
        for bits in sets[1:]:
            missed_twice |= missed & ~bits
            missed |= ~bits
        together = int(bitsets.count(xp, ~missed))
        return together, together + self._backend.to_host(bitsets.count(xp, ~(missed_twice | sets)))

    def union(self, members: list[int]) -> Array:
        """The rows in any of some."""
        sets = self._backend.to_host(self._bits[self._backend.xp.asarray(members)])
        return bitsets.members(np.bitwise_or.reduce(sets))

    def extent(self, i: int) -> float:
        """The range of one's rows in its attribute."""
        values = self._table.columns[int(self.attributes[i])][
            self._backend.xp.asarray(self.union([i]))
        ]
        return float(values.max() - values.min())


def _check_bases(count: int) -> None:
    if count > _MOST_BASES:
        raise ValueError(
            f"There are {count:,} base clusters, and FIRES takes at most {_MOST_BASES:,}. "
            "Raise min_samples."
        )
