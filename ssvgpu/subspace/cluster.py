"""`Cluster`: some rows, and the attributes in which they are alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvgpu.api import estimate
from ssvgpu.result import Estimate
from ssvgpu.storage import take_rows
from ssvgpu.subspace import bitsets


@dataclass(frozen=True, repr=False, eq=False)
class Cluster:
    """Some rows, and the attributes in which they are alike.

    Attributes
    ----------
    rows : ndarray of int
        Rising row numbers, on the host. ``len(cluster)`` counts them.
    attributes : tuple of int
        Rising column numbers.
    names : tuple of str or None
        Those columns' names, if X had any.
    """

    attributes: tuple[int, ...]
    names: tuple[str, ...] | None
    _members: NDArray[Any]
    """Row numbers, or a bit set: a lattice may have many large clusters that are never read."""
    _data: Any

    @cached_property
    def rows(self) -> NDArray[np.int64]:
        return self._unpack()

    def _unpack(self) -> NDArray[np.int64]:
        return bitsets.members(self._members) if self._is_packed else self._members

    @property
    def _is_packed(self) -> bool:
        return bool(self._members.dtype == np.uint64)

    def __len__(self) -> int:
        return int(bitsets.count(np, self._members)) if self._is_packed else len(self._members)

    def __repr__(self) -> str:
        return f"Cluster({len(self):,} rows, attributes={self.names or self.attributes})"

    def estimate(self, method: str = "auto", **options: Any) -> Estimate:
        """The intrinsic dimension of its rows in all of X's columns, by `ssvgpu.estimate`."""
        return estimate(take_rows(self._data, self.rows), method, **options)

    def to_dict(self) -> dict[str, Any]:
        """The attributes, as values that JSON can hold."""
        names = self.names and list(self.names)
        return {"attributes": list(self.attributes), "names": names, "rows": self.rows.tolist()}
