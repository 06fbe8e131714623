"""What the network sees: a table's measurements, relative to each candidate dimension p.

"The gap after p" and "this estimate over p" mean the same for any p, so one small function can
score every candidate. A gap is the log of the ratio of two successive variances. Every feature
changes smoothly with the measurements, and is bounded or grows like a logarithm.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.measure.rows import RowTable
from ssvgpu.estimators.multiscale.measure.shared import sizes_for
from ssvgpu.estimators.multiscale.measure.whitened import K
from ssvgpu.estimators.multiscale.ratios import ball_dimension
from ssvgpu.estimators.multiscale.table import Table
from ssvgpu.estimators.simplices import least_ratios

Ints: TypeAlias = NDArray[np.int64]
Columns: TypeAlias = Iterator[ArrayLike]
"""Features that broadcast to the shape (versions of the table, candidates)."""

# Larger sizes count as these, since the network was fitted to none.
MAX_FITTED_DIMENSION, MAX_FITTED_ROWS = 320, 150_000


class Features(NamedTuple):
    """The network's input."""

    relative: NDArray[np.float32]
    """Shape (versions of the table, candidates, features)."""
    overall: NDArray[np.float32]
    """Those that are the same for every candidate, with shape (versions, 1, features)."""

    @classmethod
    def of(cls, columns: list[ArrayLike], n_versions: int, n_candidates: int) -> "Features":
        """Sort features into the two kinds. The overall ones are those without an axis for p."""
        kinds: dict[bool, list[ArrayLike]] = {True: [], False: []}
        for column in columns:
            kinds[isinstance(column, _Overall)].append(column)
        relative = np.empty((len(kinds[False]), n_versions, n_candidates), np.float32)
        overall = np.empty((len(kinds[True]), n_versions), np.float32)
        for out, kind in ((relative, False), (overall, True)):
            for i, column in enumerate(kinds[kind]):
                out[i] = column
        return cls(relative.transpose(1, 2, 0), overall.T[:, None])


class _Overall(np.ndarray):
    """Marks a feature that does not depend on the candidate."""


def _overall(*values: ArrayLike) -> Columns:
    return (np.asarray(value, float).view(_Overall) for value in values)


def _soft(log_ratio: ArrayLike) -> Floats:
    """Resolves ratios near 1 finely, and compresses the large ones."""
    return np.asarray(np.arcsinh(4 * np.asarray(log_ratio)) / 2)


def _versus(dimensions: ArrayLike, p: Ints) -> Floats:
    """Some estimates, one for each version of the table, over each candidate."""
    return _soft(np.log(np.asarray(dimensions)[..., None] / p).clip(-4, 4))


def _at(values: Floats, orders: Ints) -> Floats:
    """The last axis's entries at some orders, which count from 1. Beyond its ends they are 0."""
    is_inside = (orders >= 1) & (orders <= values.shape[-1])
    return np.asarray(values[..., np.where(is_inside, orders - 1, 0)] * is_inside)


def tail_means(values: Floats) -> Floats:
    """The mean of each value and all those after it."""
    return np.asarray(values[::-1].cumsum()[::-1] / np.arange(len(values), 0, -1))


def _width(table: Table) -> int:
    """The number of columns. Where the data lie in a subspace, many more would change nothing."""
    rank = len(table.variances)
    return min(table.n_columns, 2 * rank + 8) if rank < table.n_pca_rows - 1 else table.n_columns


def _candidate(n_rows: int, n_columns: int, p: Ints) -> Columns:
    yield from (np.log(p.clip(max=MAX_FITTED_DIMENSION)) / 2, 1 / p, p == 1)
    yield from (p == n_columns, p == n_columns - 1, _versus(n_columns, p))
    yield np.log(p / n_rows).clip(-4, 1)
    yield from _overall(math.log(min(n_rows, MAX_FITTED_ROWS) / 1000) / 2, 10 / n_rows)


def _spectrum(logs: Floats, p: Ints, floor: float, reach: int = 1) -> Columns:
    """The gaps around p, the largest before and after it, and the variance at it and beyond.

    Gaps much smaller than the floor, as sampling alone makes them, all look alike.
    """
    gaps = np.log1p((logs[..., :-1] - logs[..., 1:]).clip(0) / floor)
    yield from (_at(gaps, p + step) for step in range(-reach, reach + 1))
    yield _at(np.maximum.accumulate(gaps, axis=-1), p - 1)
    yield _at(np.maximum.accumulate(gaps[..., ::-1], axis=-1)[..., ::-1], p + 1)
    yield np.arcsinh(logs[..., (p - 1).clip(max=logs.shape[-1] - 1)])
    tails = np.exp(logs[..., ::-1]).cumsum(axis=-1)[..., ::-1]
    yield np.arcsinh(np.log(_at(tails, p + 1) / tails[..., :1] + 1e-9))


def _n_judged(size: int) -> int:
    """How many of the variances of so many points say anything. The last fall off by chance."""
    return size - 1 - size // 8


def _by_ratios(log_ratios: Floats, sizes: ArrayLike) -> list[Floats]:
    pairs = zip(log_ratios.T, np.asarray(sizes).tolist(), strict=True)
    return [ball_dimension(ratios, k, n_rows).clip(0.05) for ratios, (k, n_rows) in pairs]


def _ratios(table: Table, p: Ints) -> Columns:
    dimensions = _by_ratios(table.log_ratios, table.scale_sizes)
    yield from (_versus(dimension, p) for dimension in dimensions)
    yield from (_versus(dimension, p) ** 2 for dimension in dimensions[:2])
    yield from _overall(
        *(_soft(np.log(d / dimensions[2])) for d in dimensions[:2] + dimensions[3:])
    )
    means = table.log_ratios.T.clip(1e-6)
    for i in (1, 3, 5, 10):  # how much the dimension and the density vary from place to place
        spreads = np.array([table.ratio_spreads[i], table.radius_spreads[i]])[:, None]
        yield from _overall(*np.log(spreads / means[i] + 0.03).clip(max=4))


def _local_spectra(table: Table, p: Ints) -> Columns:
    for i, size in enumerate(table.spectrum_sizes.tolist()):
        logs = table.log_spectra[:, i, : _n_judged(size)]
        yield from _spectrum(logs, p, floor=0.15)
        # Where only some neighbourhoods have a gap, the data mix dimensions.
        steadiness = -np.diff(logs) / (table.gap_spreads[i, : logs.shape[1] - 1] + 0.05)
        yield _at(np.arcsinh(steadiness), p)


def volume_ratios(volumes: Floats, p: Ints) -> Floats:
    """The q of SSV2: the least ratio of the simplices' volume to that in a p-ball."""
    return np.asarray(least_ratios(volumes, p, np.where(p <= 2, 1, 2)))


def _volumes(table: Table, p: Ints) -> Columns:
    both = volume_ratios(table.volumes, np.append(p, p + 1).clip(max=MAX_FITTED_DIMENSION))
    yield from np.split(np.arcsinh(4 * np.log(both + 1e-3)) / 2, 2, axis=1)


def _by_sharing(share: Floats, k: int, n_rows: int) -> Floats:
    """About the dimension of a cube in which so many of k neighbours are shared."""
    beyond_chance = (share - k / n_rows) / (1 - k / n_rows)
    return np.asarray((1 / beyond_chance.clip(0.005, 0.9) - 1) / 0.41)


def _shared(table: Table, p: Ints) -> Columns:
    *shares, mutual = table.shared.T
    n = table.n_subsample
    dimensions = [_by_sharing(s, k, n) for s, k in zip(shares, sizes_for(n), strict=True)]
    yield from (_versus(dimension, p) for dimension in dimensions)
    yield from _overall(
        10 * (mutual - 0.85), *(3 * np.log(d / dimensions[0]) for d in dimensions[1:])
    )
    yield from _overall(math.log(n / 1000))


def _global_pca(table: Table, p: Ints) -> Columns:
    shares = table.variances / table.variances.sum()
    rank, n_rows, n_columns = len(shares), table.n_pca_rows, _width(table)
    logs = np.log(np.append(shares / shares[0], 1e-12))
    yield from _spectrum(logs, p, floor=0.05, reach=2)
    yield np.arcsinh(logs[p.clip(max=rank) - 1] - logs[min(1, rank - 1)])
    yield from (p == rank, p == rank - 1, p == rank - 2, p > rank, _versus(rank, p))
    yield _versus(1 / (shares**2).sum(), p)
    yield _versus(np.exp(-shares @ np.log(shares)), p)
    yield np.arcsinh(5 * _at(np.log(tail_unevenness(table)), p))
    # Noise has variances of one size. Columns in other units, and bends, have not.
    own = logs[:rank]
    means, log_means = tail_means(np.exp(own)), tail_means(own)
    yield from (np.arcsinh(_at(x, p + 1)) for x in (4 * (np.log(means) - log_means), own - own[-1]))
    yield from _overall(rank >= n_columns, rank >= n_columns - 1, _soft(math.log(rank / n_columns)))
    yield from _overall(rank / n_rows, math.log(n_rows / 1000) / 2, np.arcsinh(logs[1]))
    yield from _overall(*np.arcsinh(logs[[rank // 4, rank // 2, 3 * rank // 4, rank - 1]]))


def tail_unevenness(table: Table) -> Floats:
    """After each order, the next variance over the largest that white noise would give there."""
    variances, orders = table.variances, np.arange(1, len(table.variances))
    means = tail_means(variances[1:])
    sides = np.sort([_width(table) - orders, table.n_pca_rows - 1 - orders], axis=0).clip(1)
    edges = (1 + np.sqrt(sides[0] / sides[1])) ** 2  # of the Marchenko-Pastur law
    return np.append(variances[1:] / (edges * means), 1)


def _components(table: Table, p: Ints) -> Columns:
    """How far from normal the principal components are, singly and together."""
    excess = np.arcsinh(20 * (table.deviations - math.sqrt(2 / math.pi)))
    orders = np.arange(1, len(excess) + 1)
    yield from (_at(excess, p), _at(excess, p + 1), _at(excess.cumsum() / orders, p))
    yield _at(tail_means(excess), p + 1)
    yield from _overall(excess[0], excess[:2].mean(), excess[-1], excess.mean())
    roundness = np.log(table.roundness.clip(1e-4, 100)) / 2
    yield from (_at(roundness, p + step) for step in (0, 1, 2))


def _whitened(table: Table, p: Ints) -> Columns:
    orders, n = table.whitened_orders, table.n_whitened
    by_ratios = _by_ratios(table.whitened_ratios, [(min(K, n - 1), n)] * len(orders))
    by_sharing = [_by_sharing(s, sizes_for(n)[0], n) for s in table.whitened_shared[:, :, 0].T]
    distinct, first = np.unique(orders, return_index=True)
    for dimensions in (by_ratios, by_sharing):
        yield from (_versus(dimension, p) for dimension in dimensions)
        yield from _overall(
            *(_soft(np.log(d / r)) for d, r in zip(dimensions, orders, strict=True))
        )
        curves = np.log(np.array(dimensions)[first].T)
        for factor in (1, 2):  # the dimension in the first p components, and in twice as many
            at = np.log(factor * p)
            yield _soft([np.interp(at, np.log(distinct), curve) - np.log(p) for curve in curves])
    yield from (p == orders[-1], p == orders[-1] - 1, _versus(orders[-1], p))

    # How well the first components predict later ones: those beyond p, and those up to it.
    unexplained, last = table.unexplained[first], len(table.deviations)
    sums = np.pad(unexplained.cumsum(axis=1), ((0, 0), (1, 0)))

    def mean(which: Ints, stop: Ints) -> Floats:
        start, stop = distinct[which], stop.clip(max=last)
        total = sums[which, stop] - sums[which, start]
        return np.where(stop > start, 3 * (1 - total / (stop - start).clip(1)), 0)

    above = np.searchsorted(distinct, p).clip(max=len(distinct) - 1)
    yield from (mean(above, 2 * distinct[above]), mean((above - 1).clip(0), p))
    end = np.searchsorted(distinct, orders[-1])
    yield from _overall(mean(end, 2 * orders[-1]), mean(end, np.array(last)))


def _equations(table: Table, p: Ints) -> Columns:
    count = table.n_equations
    left = max(table.whitened_orders[-1] - count, 1)
    yield from ((count > 0) * (p == left), (count > 0) * _versus(left, p))
    yield from _overall(count < 0, count == 1, count > 1)


MEASUREMENTS = {
    "distance ratios": _ratios,
    "local spectra": _local_spectra,
    "simplex volumes": _volumes,
    "shared neighbours": _shared,
    "global spectrum": _global_pca,
    "distributions of the components": _components,
    "whitened components": _whitened,
    "equations": _equations,
}


def features(table: Table, p: Ints, without: str | None = None) -> Features:
    """The features of some candidates, for each version that `Table.averaged` has made.

    One of the `MEASUREMENTS` can be left out, to learn what it adds.
    """
    columns = list(_candidate(table.n_rows, _width(table), p))
    for name, measurement in MEASUREMENTS.items():
        columns += measurement(table, p) if name != without else ()
    return Features.of(columns, len(table.volumes), len(p))


def row_features(rows: RowTable, typical: Floats, p: Ints, prior: Floats | None) -> Features:
    """The features of some candidates, for each of some rows.

    ``typical`` is the median of all rows' log ratios. ``prior`` holds the probabilities of the
    dimensions from 1 for the data as a whole, where those can be had.
    """
    columns = list(_candidate(rows.n_rows, rows.n_columns, p))
    sizes = [(k, rows.n_rows) for k in rows.scale_sizes]
    own, usual = _by_ratios(rows.log_ratios, sizes), _by_ratios(typical[None], sizes)
    columns += [_versus(dimension, p) for dimension in own]
    columns += _overall(*(_soft(np.log(a / b)) for a, b in zip(own, usual, strict=True)))
    for logs in rows.log_spectra.swapaxes(0, 1):
        missing = max(_n_judged(rows.spectrum_size) - logs.shape[1], 0)
        logs = np.pad(logs, ((0, 0), (0, missing)), constant_values=-18.4)
        columns += _spectrum(logs[:, : _n_judged(rows.spectrum_size)], p, floor=0.3)
    columns += _overall(math.log(min(rows.spectrum_size, 64) / 32), prior is None)
    if prior is None:
        columns += [0 * p] * 3
    else:
        dimensions = np.arange(1, len(prior) + 1)
        centre = np.exp(prior @ np.log(dimensions))
        density = np.log(_at(prior, p) * p + 1e-4) / 3
        columns += [density, _versus(centre, p), _versus(centre * own[1] / usual[1], p)]
    return Features.of(columns, len(rows.log_ratios), len(p))
