"""Range queries that measure a chunk of a window with vector instructions, and stop early."""

from typing import TypeAlias

import numpy as np

from ssvgpu.backends.base import Array, batches
from ssvgpu.backends.numpy import threads
from ssvgpu.backends.numpy.jit import compiled, compiled_sum
from ssvgpu.backends.ranges import Windows

_CHUNK = 128
_POINTS = 512  # in a task
_NO_WEIGHTS = np.empty((0, 0))
_Search: TypeAlias = tuple[Array, Array, Array, float, Array]  # `Windows`, as Numba takes them


def _flat(windows: Windows) -> _Search:
    points, starts, stops, radius, weights = windows
    weights = _NO_WEIGHTS if weights is None else np.ascontiguousarray(weights.T)
    return points, starts, stops, radius**2, weights


def are_dense(windows: Windows, enough: int) -> Array:
    """See `Backend.are_dense`."""
    out, flat = (windows.stops - windows.starts).sum(axis=0) >= enough, _flat(windows)
    chosen = np.flatnonzero(out)
    parts = batches(len(chosen), _POINTS if threads.n_threads() > 1 else len(chosen))
    threads.run(lambda part: _are_dense(flat, chosen[part], enough, out), parts)
    return out


def spreads(windows: Windows) -> Array:
    """See `Backend.spreads`."""
    out, flat = np.zeros(windows.points.shape[::-1]), _flat(windows)
    threads.run(lambda part: _spreads(flat, part.start, part.stop, out), batches(len(out), _POINTS))
    return out.T


def expand(windows: Windows, cores: Array) -> Array:
    """See `Backend.expand`."""
    return _expand(_flat(windows), cores)


@compiled
def _measure(points: Array, i: int, first: int, limit: float, line: Array) -> int:
    """Fill a line with the squared distances to the points from one on, and count the near ones."""
    for j in range(len(line)):
        line[j] = 0
    for axis in range(len(points)):
        x = points[axis, i]
        for j in range(len(line)):
            step = points[axis, np.uint64(first + j)] - x
            line[j] += step * step
    count = 0
    for j in range(len(line)):
        count += line[j] <= limit
    return count


@compiled
def _weigh(points: Array, weights: Array, i: int, j: int) -> float:
    """The larger of the squared distances under two points' weights."""
    own = other = 0.0
    for axis in range(len(points)):
        squared = (points[axis, i] - points[axis, j]) ** 2
        own, other = own + weights[i, axis] * squared, other + weights[j, axis] * squared
    return max(own, other)


@compiled
def _are_dense(search: _Search, chosen: Array, enough: int, out: Array) -> None:
    points, starts, stops, limit, weights = search
    buffer = np.empty(_CHUNK)
    for i in chosen:
        count = 0
        for span in range(len(starts)):
            first, stop = starts[span, i], stops[span, i]
            while first < stop and count < enough:
                line = buffer[: stop - first]
                n_near = _measure(points, i, first, limit, line)
                if n_near and len(weights):
                    for j in range(len(line)):
                        if line[j] <= limit:
                            n_near -= _weigh(points, weights, i, first + j) > limit
                count, first = count + n_near, first + _CHUNK
        out[i] = count >= enough


@compiled
def _spreads(search: _Search, low: int, high: int, out: Array) -> None:
    (points, starts, stops, limit, _), buffer = search, np.empty(_CHUNK)
    for i in range(low, high):
        count = 0
        for span in range(len(starts)):
            for first in range(starts[span, i], stops[span, i], _CHUNK):
                line = buffer[: stops[span, i] - first]
                n_near = _measure(points, i, first, limit, line)
                if n_near:
                    _add_squares(points, i, first, limit, line, out[i])
                count += n_near
        out[i] /= count


@compiled_sum
def _add_squares(points: Array, i: int, first: int, limit: float, line: Array, sums: Array) -> None:
    for axis in range(len(points)):
        x, total = points[axis, i], 0.0
        for j in range(len(line)):
            step = points[axis, np.uint64(first + j)] - x
            total += step * step if line[j] <= limit else 0.0
        sums[axis] += total


@compiled
def _expand(search: _Search, cores: Array) -> Array:
    """Chunks without a wanted core are skipped, so dense clusters take about linear time."""
    n, buffer = search[0].shape[1], np.empty(_CHUNK)
    labels, is_wanted, waiting = np.full(n, -1), np.zeros(n, np.bool_), np.empty(n + 1, np.int64)
    is_wanted[cores], n_wanted = True, np.bincount(cores // _CHUNK, minlength=n // _CHUNK + 1)
    is_core, n_cores = is_wanted.copy(), n_wanted.copy()
    for label, seed in enumerate(cores):
        waiting[0], done, size = seed, 0, np.int64(is_wanted[seed])
        while done < size:
            stop = size + _near(search, waiting[done], is_wanted, n_wanted, buffer, waiting[size:])
            for j in waiting[size:stop]:  # the seed finds itself
                labels[j], is_wanted[j] = label, False
                n_wanted[j // _CHUNK] -= 1
            done, size = done + 1, stop
    for i in np.flatnonzero(~is_core):
        for j in waiting[: _near(search, i, is_core, n_cores, buffer, waiting)]:
            labels[i] = labels[j] if labels[i] < 0 else min(labels[i], labels[j])
    return labels


@compiled
def _near(
    search: _Search, i: int, is_wanted: Array, n_wanted: Array, buffer: Array, out: Array
) -> int:
    """List the wanted points that are near one, given how many each chunk holds."""
    (points, starts, stops, limit, weights), count = search, 0
    for span in range(len(starts)):
        start, stop = starts[span, i], stops[span, i]
        for chunk in range(start // _CHUNK, (stop - 1) // _CHUNK + 1):
            if n_wanted[chunk]:
                first = max(chunk * _CHUNK, start)
                line = buffer[: min((chunk + 1) * _CHUNK, stop) - first]
                if _measure(points, i, first, limit, line):
                    for j in range(first, first + len(line)):
                        if is_wanted[j] & (line[j - first] <= limit):
                            out[count] = j
                            count += not len(weights) or _weigh(points, weights, i, j) <= limit
    return count
