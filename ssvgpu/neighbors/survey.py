"""`Survey`: test points in a seeded order, whose neighbours every estimator shares."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import Array
from ssvgpu.neighbors.neighborhoods import Neighborhoods
from ssvgpu.neighbors.search import Search
from ssvgpu.neighbors.source import Source

_HEAD = 2**15  # test points that are drawn without shuffling all the rows


class Survey:
    """The neighbourhoods of the first so many test points, each searched as seldom as can be.

    They come from a source, or else are just those that the user has passed.
    """

    def __init__(self, origin: Source | Neighborhoods, seed: int) -> None:
        self.points = origin.points
        self.name = origin.name if isinstance(origin, Source) else "precomputed"
        self._origin, self._seed = origin, seed
        self._parts: list[Neighborhoods] = []

    def __len__(self) -> int:
        """The most test points that can be had."""
        return len(self.points if isinstance(self._origin, Source) else self._origin)

    @property
    def source(self) -> Source:
        """For a method that needs more than neighbourhoods."""
        if not isinstance(self._origin, Source):
            raise ValueError(
                "This method needs more than neighbourhoods. Pass the points themselves, or name "
                "another, such as method='mle'."
            )
        return self._origin

    @property
    def search(self) -> Search:
        """For a method that needs coordinates."""
        if not isinstance(source := self.source, Search):
            raise ValueError(
                "This method needs coordinates, not distances. Pass the points themselves, or name "
                "another, such as method='ssv2' or method='mle'."
            )
        return source

    def queries(self, part: slice) -> Array:
        """The row numbers of some of the test points."""
        return self.points.distinct[self._positions(part)]

    def take(self, n: int, k: int, ahead: int = 0) -> Neighborhoods:
        """The first n test points and k neighbours. A search fetches up to ``ahead`` of them."""
        origin, n = self._origin, min(n, len(self))
        if isinstance(origin, Neighborhoods):
            if k > origin.k:
                raise ValueError(
                    f"This method needs {k} neighbours, and was given {origin.k}. Pass more, or "
                    "lower its n_neighbors or max_dimension."
                )
            return origin.nearest(k)[self._positions(slice(n))]

        usable = next((i for i, part in enumerate(self._parts) if part.k < k), len(self._parts))
        if (known := sum(map(len, self._parts[:usable]))) < n:
            wanted = min(max(k, ahead), len(self.points) - 1)
            self._parts[usable:] = [origin.neighborhoods(self.queries(slice(known, n)), wanted)]
            usable += 1
        parts = [part.nearest(k) for part in self._parts[:usable]]
        return (parts[0] if len(parts) == 1 else Neighborhoods.join(parts))[:n]

    def _positions(self, part: slice) -> Array:
        order = self._head if part.stop <= len(self._head) else self._order
        return self.points.backend.xp.asarray(order[part])

    @cached_property
    def _head(self) -> NDArray[np.int64]:
        return np.random.default_rng(self._seed).choice(len(self), min(len(self), _HEAD), False)

    @cached_property
    def _order(self) -> NDArray[np.int64]:
        rest = np.delete(np.arange(len(self)), self._head)
        return np.append(self._head, np.random.default_rng([self._seed, 1]).permutation(rest))
