"""Loops in the data that cannot be contracted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvgpu.manifold.atlas import Atlas, with_atlas
from ssvgpu.manifold.circuits import circuits


@dataclass(frozen=True, repr=False, eq=False)
class Ring:
    """A closed path through the data that goes round a hole.

    Attributes
    ----------
    rows : ndarray of int
        Row numbers in order round the ring, each once, on the host. The last is next to the first.
    length : float
        In the data's units: the sum of the steps from row to row, or of longer strides where noise
        makes those zigzag.
    confidence : float
        From 0.5, for a ring that is only just accepted, to 1. It rises with the ring's size over
        the widest gap that a path round its hole must cross, and is no probability.
    """

    rows: NDArray[np.int64]
    length: float
    confidence: float

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"Ring({len(self)} rows, length={self.length:.4g}, confidence={self.confidence:.2f})"

    def to_dict(self) -> dict[str, Any]:
        """The attributes, as values that JSON can hold."""
        return {"rows": self.rows.tolist(), "length": self.length, "confidence": self.confidence}


def find_rings(
    X: Any,
    *,
    metric: str = "euclidean",
    backend: str = "auto",
    knn: str = "auto",
    progress: bool | str = "auto",
) -> list[Ring]:
    """One ring for each independent loop in the data, after Zhao et al. (2005).

    Loops that can be contracted, or that chance could have left in the sample, do not count. Of
    all that go round one hole, a shortest is returned. Nothing in it is random.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        As in `ssvgpu.estimate`. Every row is searched.
    metric, backend, knn, progress
        As in `ssvgpu.estimate`.

    Returns
    -------
    list of Ring
        The longest comes first.

    Examples
    --------
    >>> from ssvgpu import datasets
    >>> [round(ring.length) for ring in find_rings(datasets.torus(4000).X)]
    [10, 7]
    """
    return with_atlas(X, _rings, metric, backend, knn, progress)


def _rings(atlas: Atlas) -> list[Ring]:
    points = atlas.source.points
    distinct, rings = points.backend.to_host(points.distinct), []
    for loop, length, excess in circuits(atlas):
        nodes = np.roll(loop.nodes, -loop.nodes.argmin())
        rows = distinct[nodes if nodes[1] < nodes[-1] else np.roll(nodes[::-1], 1)]
        rings.append(Ring(rows, points.in_user_units(float(length)), float(1 - 0.5 / excess)))
    return sorted(rings, key=lambda ring: -ring.length)
