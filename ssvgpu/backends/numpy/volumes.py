"""Simplex volumes, by the methods that the kernels of the same names describe.

Sets lie on the fastest axis, so one gather fetches a distance for a whole batch of them, and
every step of a factorisation is one long vector operation.
"""

from math import isqrt

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends.base import Array, batches
from ssvgpu.backends.numpy import threads

_SETS = 32  # that are factorised together, with simplices of order 10
_SIMPLICES = 1024  # of each of them


def simplex_volumes(squared: Array, vertices: NDArray[np.int32]) -> Array:
    """See `Backend.simplex_volumes`."""
    n_sets, n, _ = squared.shape
    order, n_simplices = len(vertices) - 1, vertices.shape[1]
    parts = list(batches(n_simplices, _SIMPLICES))

    def means(sets: slice) -> Array:
        halves = np.multiply(squared[sets].reshape(-1, n * n).T, 0.5, order="C")
        return (
            np.sum([_volume_sums(halves, vertices[:, part]) for part in parts], axis=0).T
            / n_simplices
        )

    out = np.empty((n_sets, order), np.float32)
    return threads.fill(out, means, min(2 * _SETS, 10 * _SETS // order))


def _volume_sums(halves: Array, vertices: Array) -> Array:
    """Sum the volumes of all leading faces, by a Cholesky factorisation a column at a time."""
    order, n_sets = len(vertices) - 1, halves.shape[1]
    pairs = vertices[:, None].astype(np.intp) * isqrt(len(halves)) + vertices
    to_apex = halves.take(pairs[0, 1:], axis=0).reshape(order, -1)
    factor = np.empty((order, *to_apex.shape), np.float32)
    heights = np.empty_like(to_apex)
    for j in range(order):
        column = factor[j, j:]
        np.add(to_apex[j:], to_apex[j], out=column)
        column[1:] -= halves.take(pairs[j + 1, j + 2 :], axis=0).reshape(column[1:].shape)
        if j:
            column -= np.einsum("mix,mx->ix", factor[:j, j:], factor[:j, j])
        # A flat simplex divides by zero here, and fmax turns the NaN that follows into height 0.
        column[1:] /= np.sqrt(np.fmax(column[0], 0), out=heights[j])
    for j in range(1, order):
        heights[j] *= heights[j - 1]
    return np.ones(pairs.shape[-1], np.float32) @ heights.reshape(order, -1, n_sets)


def large_simplex_volumes(squared: Array, omitted: NDArray[np.int32]) -> Array:
    """See `Backend.large_simplex_volumes`."""
    n_sets, n, _ = squared.shape
    smallest = n - len(omitted) + 1
    triples = omitted.astype(np.intp)
    entries = triples[:, [0, 0, 0, 1, 1, 2]] * n + triples[:, [0, 1, 2, 1, 2, 2]]

    def log_means(sets: slice) -> Array:
        try:
            log_heights, normals = _heights(squared[sets])
        except np.linalg.LinAlgError:
            return np.nan
        known = normals[:, : smallest - 2]
        inverse = np.moveaxis(known.mT @ known, 0, -1).copy()
        normals = np.moveaxis(normals, 0, -1)
        means = []
        for size, table in enumerate(entries, smallest):
            normal = normals[size - 2, :size].copy()
            inverse[:size, :size] += normal[:, None] * normal
            minors = _determinants(*inverse.reshape(n * n, -1).take(table, axis=0))
            means.append(np.sqrt(np.fmax(minors, 0)).mean(axis=0))
        return log_heights.cumsum(axis=1)[:, smallest - 2 :] + np.log(means).T

    out = np.empty((n_sets, len(omitted)))
    return threads.fill(
        out, log_means, min(_SETS * _SIMPLICES // omitted.shape[2], _SETS, 2**20 // n**2)
    )


def _heights(squared: Array) -> tuple[Array, Array]:
    """For points 1, 2, ...: the log height above the earlier points, and its unit normal.

    A normal is given as an affine combination of the points, so its entries sum to zero.
    """
    to_first = squared[:, 0, 1:]
    factor = np.linalg.cholesky(
        0.5 * (to_first[:, None] + to_first[..., None] - squared[:, 1:, 1:])
    )
    inverse = _invert_lower(factor)
    normals = np.concatenate([-inverse.sum(axis=2, keepdims=True), inverse], axis=2)
    return np.log(np.diagonal(factor, axis1=1, axis2=2)), normals


def _invert_lower(factor: Array) -> Array:
    """Invert lower triangular matrices by halves, which leaves the work to matrix products."""
    half = factor.shape[-1] // 2
    if half < 4:
        return np.tril(np.linalg.inv(factor))
    inverse = np.zeros_like(factor)
    inverse[:, :half, :half] = top = _invert_lower(factor[:, :half, :half])
    inverse[:, half:, half:] = bottom = _invert_lower(factor[:, half:, half:])
    inverse[:, half:, :half] = -bottom @ (factor[:, half:, :half] @ top)
    return inverse


def _determinants(aa: Array, ab: Array, ac: Array, bb: Array, bc: Array, cc: Array) -> Array:
    """Determinants of symmetric 3 x 3 matrices, by elimination: cofactors would cancel."""
    b_over_a = ab / aa
    bb -= b_over_a * ab
    bc -= b_over_a * ac
    cc -= ac / aa * ac
    return aa * (bb * cc - bc * bc)
