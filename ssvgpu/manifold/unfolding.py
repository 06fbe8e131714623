"""Isomap of a connected graph (Tenenbaum, de Silva and Langford 2000)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ssvgpu.backends import Array, Backend
from ssvgpu.manifold import paths
from ssvgpu.manifold.scaling import Scaling


@dataclass(frozen=True)
class Unfolding:
    """The landmarks, their distances along the graph to every node, and the scaling of those."""

    landmarks: Array
    geodesics: Array
    scaling: Scaling

    @classmethod
    def of(cls, backend: Backend, edges: csr_array, n_landmarks: int, n_axes: int) -> Self:
        """Landmarks weigh as much as their cells hold, so they stand for the exact problem."""
        if n_landmarks >= (n := edges.shape[0]):
            landmarks, weights = np.arange(n), np.ones(n)
        else:
            landmarks, owners, _ = paths.cells(edges, n_landmarks)
            weights = np.bincount(owners)
        geodesics = paths.geodesics(edges, landmarks)
        among = geodesics if len(landmarks) == n else geodesics[:, landmarks]
        return cls(landmarks, geodesics, Scaling.of(backend, among, weights, n_axes))

    def coordinates(self, backend: Backend) -> Array:
        """Those of the nodes."""
        return self.scaling.place(backend, self.geodesics.T)
