"""The Apriori step (Agrawal and Srikant 1994), over attributes or over the intervals of a grid."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Self

import numpy as np

from ssvgpu.backends import Array, batches
from ssvgpu.parameters import check_integer
from ssvgpu.progress import counting

_PROBES = 12


@dataclass(frozen=True)
class Level:
    """Sets of k items, in lexicographic order, on the host."""

    items: Array
    """Of shape (sets, k), rising along each row."""
    subsets: Array
    """For each of those, the position in the level below of the set without it."""

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, part: slice | Array) -> Self:
        return type(self)(self.items[part], self.subsets[part])


class Lattice:
    """Climbs from single items, and refuses a level that would take the candidates past a limit.

    Each attribute has ``width`` items in a row, of which a set holds at most one.
    """

    def __init__(self, n_attributes: int, limit: object, remedy: str, width: int = 1) -> None:
        self._n_items, self._width, self._remedy = n_attributes * width, width, remedy
        self._limit, self._n_joined = check_integer("max_candidates", limit, 1), 0

    def probe(self, passes: Callable[[Array], bool]) -> None:
        """Refuse at once if subspaces so large that the limit cannot hold them all seem to pass.

        A subspace passes only if its subsets do, so the search would find that out much later.
        """
        d, rng = self._n_items // self._width, np.random.default_rng(0)
        counts = accumulate(math.comb(d, size) for size in range(1, d + 1))
        size, count = next(((i, n) for i, n in enumerate(counts, 1) if n > self._limit), (0, 0))
        if size and all(passes(np.sort(rng.permutation(d)[:size])) for _ in range(_PROBES)):
            self._check(count, size)

    def first(self) -> Level:
        """The single items."""
        self._n_joined = self._check(self._n_items, 1)
        items = np.arange(self._n_items)[:, None]
        return Level(items, np.zeros_like(items))

    def sift(self, level: Level, test: Callable[[Level], Array], size: int) -> Array:
        """Which sets pass a test, so many at a time. It gives up once they join to too many."""
        passed, n_settled, settled = np.zeros(len(level), bool), 0, 0
        with counting(len(level)) as report:
            for part in batches(len(level), size):
                passed[part] = test(level[part])
                latest = level[settled : part.stop][passed[settled : part.stop]]
                first, stop = self._partners(latest)
                self._check(n_settled + (stop - first).sum(), level.items.shape[1] + 1)
                # Only the sets with the latest prefix can gain partners.
                prefixes = level.subsets[:, -1]
                n_settled += (stop - first)[latest.subsets[:, -1] < prefixes[part.stop - 1]].sum()
                settled += np.searchsorted(prefixes[settled : part.stop], prefixes[part.stop - 1])
                report(part.stop)
        return passed

    def above(self, level: Level) -> Level:
        """The sets with one more item, all of whose subsets are in a level."""
        (first, stop), keys = self._partners(level), self._keys(level)
        counts = stop - first
        self._n_joined = self._check(int(counts.sum()), level.items.shape[1] + 1)
        a = np.repeat(np.arange(len(level)), counts)
        b = np.arange(len(a)) + np.repeat(stop - counts.cumsum(), counts)
        wanted = level.subsets[a, :-1] * self._n_items + level.items[b, -1:]
        found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        whole = (keys[found] == wanted).all(axis=1)
        a, b = a[whole], b[whole]
        items = np.column_stack([level.items[a], level.items[b, -1]])
        return Level(items, np.column_stack([found[whole], b, a]))

    def _keys(self, level: Level) -> Array:
        return level.subsets[:, -1] * self._n_items + level.items[:, -1]

    def _partners(self, level: Level) -> tuple[Array, Array]:
        """For each set, the span of those with the same prefix and a later last attribute."""
        keys = self._keys(level)
        first, stop = (
            np.searchsorted(keys, (keys // n + 1) * n) for n in (self._width, self._n_items)
        )
        return first, stop

    def _check(self, count: int, size: int) -> int:
        if (total := self._n_joined + count) > self._limit:
            raise ValueError(
                f"The search would take {total:,} or more candidates by {size} attribute(s), and "
                f"max_candidates is {self._limit:,}. {self._remedy}, or raise max_candidates."
            )
        return total
