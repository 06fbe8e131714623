"""Classical scaling (Torgerson 1952), from landmarks (de Silva and Tenenbaum 2004)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from ssvgpu.backends import Array, Backend
from ssvgpu.stages import stage

MOST_EXACT = 20_000  # rows of a square float64 matrix, which then takes 3.2 GB
_FEW_AXES = 40  # rows for each axis, from which iterating is faster than a full decomposition
_NEGLIGIBLE = 1e-13  # of the largest eigenvalue


def leading_axes(backend: Backend, matrix: Array, count: int) -> tuple[Array, Array]:
    """The roots of a symmetric matrix's largest eigenvalues, and their vectors, on the host.

    An axis whose eigenvalue is negative, lost in rounding or not there at all is zero, with a root
    of 1. The matrix stays on its device, even while ARPACK steers the iteration.
    """
    xp, host, n = backend.xp, backend.to_host, len(matrix)
    if n <= max(_FEW_AXES * count, 256):
        values, vectors = (host(part[..., -count:]) for part in xp.linalg.eigh(matrix))
    else:
        # ARPACK's tolerance is relative, so eigenvalues near zero must be moved away from it.
        shift = float(abs(matrix[0]).sum()) or 1

        def times(vector: Array) -> Array:
            x = xp.asarray(vector)
            return host(backend.in_pieces(lambda part: matrix[part] @ x, n, 1)) + shift * vector

        operator, start = LinearOperator((n, n), times, dtype=float), np.sin(np.arange(n) ** 2)
        values, vectors = eigsh(operator, count, which="LA", v0=start, tol=1e-13)
        values -= shift
    missing = count - len(values)
    values = np.pad(values[::-1], (0, missing))
    vectors = np.pad(vectors[:, ::-1], ((0, 0), (0, missing)))
    is_real = values > _NEGLIGIBLE * values[0]
    return np.sqrt(np.where(is_real, values, 1)), vectors * is_real


@dataclass(frozen=True)
class Scaling:
    """The affine map from squared distances to the landmarks to coordinates. It is on the host."""

    axes: Array
    origin: Array

    @classmethod
    @stage("embedding")
    def of(cls, backend: Backend, distances: Array, weights: Array, count: int) -> Self:
        """From the distances among landmarks that each stand for so many rows."""
        xp, weights = backend.xp, weights / weights.sum()
        shares, gram = xp.asarray(weights), backend.adopt(distances) ** 2
        means = gram @ shares
        gram -= means
        gram -= (means - means @ shares)[:, None]
        gram *= -0.5 * xp.sqrt(shares)
        gram *= xp.sqrt(shares)[:, None]
        roots, vectors = leading_axes(backend, gram, count)
        axes = -0.5 * np.sqrt(weights)[:, None] * vectors / roots
        # Their sums are zero but for rounding, which a short axis magnifies.
        axes -= weights[:, None] * axes.sum(axis=0)
        return cls(axes, backend.to_host(means) @ axes)

    @stage("embedding")
    def place(self, backend: Backend, distances: Array) -> Array:
        """The coordinates of points, from a row of distances to the landmarks for each."""
        axes, origin = backend.xp.asarray(self.axes), backend.xp.asarray(self.origin)

        def piece(part: slice) -> Array:
            return backend.adopt(distances[part]) ** 2 @ axes - origin

        return backend.in_pieces(piece, len(distances), 8 * len(axes))
