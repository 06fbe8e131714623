"""`Request`: whose neighbours to find, how many, and among which rows."""

from dataclasses import dataclass
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import Array
from ssvgpu.points import Points


@dataclass(frozen=True)
class Request:
    """The k nearest other rows of each query."""

    queries: Array
    """Different row numbers, on the back end. They need not be in the pool."""
    k: int
    """Less than the size of the pool."""
    among: NDArray[np.int64] | None = None
    """The pool, as rising positions in `Points.distinct`, on the host. None is all of them."""

    def pool(self, points: Points) -> Array:
        """The numbers of the rows that can be neighbours."""
        if self.among is None:
            return points.distinct
        return points.distinct[points.backend.xp.asarray(self.among)]

    def within(self, span: slice, xp: ModuleType) -> slice | Array:
        """An index that picks the pool's rows out of a span of `Points.distinct`."""
        if self.among is None:
            return slice(None)
        first, stop = np.searchsorted(self.among, [span.start, span.stop])
        return xp.asarray(self.among[first:stop] - span.start)
