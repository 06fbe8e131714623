"""Smallest enclosing balls, by the method that ``kernels/ball_radii.cu`` describes."""

import numpy as np

from ssvgpu.backends.base import BALL_STEPS_PER_POINT, BALL_TOLERANCE, Array
from ssvgpu.backends.numpy import threads

_PIECE = 2**18  # weights that take a step together


def ball_radii(squared: Array, smallest: int) -> Array:
    """See `Backend.ball_radii`."""
    n_sets, n, _ = squared.shape
    sizes = np.arange(smallest, n + 1)
    out = np.empty((n_sets, len(sizes)), np.float32)
    return threads.fill(out, lambda sets: _solve(squared[sets], sizes), _PIECE // (n * len(sizes)))


def _solve(squared: Array, sizes: Array) -> Array:
    """Step every size of every set at once, a problem a row, and drop problems as they finish."""
    n_sets, n, _ = squared.shape
    table = squared.reshape(-1, n)
    first_row = np.repeat(np.arange(n_sets) * n, len(sizes))
    last = np.tile(sizes - 1, n_sets)
    problem = np.arange(len(last))
    radii = np.empty(len(last), np.float32)

    gradient = 0.5 * (table[first_row] + table[first_row + last])
    gradient[np.arange(n) > last[:, None]] = -np.inf
    weights = np.zeros_like(gradient)
    weights[:, 0] = weights[problem, last] = 0.5
    # maximum(gradient, barred) hides the points without weight from the search for the nearest.
    barred = np.where(weights > 0, np.float32(0), np.float32(np.inf))
    radius = 0.25 * table[first_row, last]

    line = problem * n
    for _ in range(BALL_STEPS_PER_POINT * n):
        far = gradient.argmax(axis=1)
        farthest = gradient.take(line + far)
        unsolved = farthest > np.float32(2 + BALL_TOLERANCE) * radius
        if 4 * np.count_nonzero(unsolved) < 3 * len(problem):
            radii[problem] = radius
            state = (problem, first_row, gradient, weights, barred, radius, far, farthest, unsolved)
            problem, first_row, gradient, weights, barred, radius, far, farthest, unsolved = (
                array[unsolved] for array in state
            )
            line = line[: len(problem)]
            if not len(problem):
                break

        near = np.maximum(gradient, barred).argmin(axis=1)
        at_far, at_near = line + far, line + near
        change = table.take(first_row + far, axis=0)
        slope, span = farthest - gradient.take(at_near), change.take(at_near)
        available = weights.take(at_near)
        moved = np.fmin(available, slope / (2 * span)) * unsolved

        radius += moved * (slope - moved * span)
        change -= table.take(first_row + near, axis=0)
        change *= moved[:, None]
        gradient += change
        weights.put(at_near, available - moved)
        weights.put(at_far, weights.take(at_far) + moved)
        barred.put(at_far, 0)
        barred.put(at_near[moved == available], np.inf)

    radii[problem] = radius
    return radii.reshape(n_sets, -1)
