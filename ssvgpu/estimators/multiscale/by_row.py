"""The default method's reading of each row's own neighbourhood."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.estimators.multiscale.copies import Copies, without_copies
from ssvgpu.estimators.multiscale.ratios import INNER, ball_dimension
from ssvgpu.estimators.multiscale.spectra import chance_gap, local_gaps, n_orders
from ssvgpu.neighbors import Neighborhoods, Search, Source, all_rows
from ssvgpu.parameters import check_integer

DEFAULT_NEIGHBORS = 32
_WIDER = 4  # the coarse scale takes every fourth of four times as many neighbours
# One neighbourhood's gaps scatter about as much as their mean, so its collapse must be plainer
# than a whole rung's.
_PLAIN = 2.0
# A collapse of an order this far above the dimension by ratios is the hull of a curled manifold.
_HULL = 1.3


class RowDimensions(NamedTuple):
    """A dimension for each distinct row."""

    values: Array
    is_collapse: Array
    """Whether it is the order of a collapse, and not a dimension by ratios."""
    neighborhoods: Neighborhoods


def check_neighbors(n_neighbors: int = DEFAULT_NEIGHBORS) -> int:
    """The size of the finer neighbourhoods, or an error."""
    return check_integer("n_neighbors", n_neighbors, 16, 256)


def row_dimensions(origin: Source | Neighborhoods, k: int) -> RowDimensions:
    """The first plain collapse at the fine scale, or else at the coarse one, or else the ratios."""
    wide = _search(origin, k)
    points, xp, fine = wide.points, wide.backend.xp, wide.nearest(min(k, wide.k))

    logs = xp.log(fine.distances.clip(np.finfo(float).tiny))
    values = ball_dimension(logs[:, -1] - logs[:, fine.k // INNER], fine.k, len(points), xp)
    values, is_collapse = values.clip(max=points.n_columns), xp.zeros(len(fine), bool)
    most, step = _HULL * values + 1, wide.k // fine.k
    coarse = replace(wide, index=wide.index[:, ::step], distances=wide.distances[:, ::step])
    for found in (coarse, fine) if step > 1 else (fine,):
        gaps = local_gaps(found)[:, : n_orders(found.k)]
        is_plain = gaps > xp.asarray(_PLAIN + 2 * chance_gap(found.k, np.arange(gaps.shape[1]) + 1))
        order = (is_plain.cumsum(axis=1) == 0).sum(axis=1) + 1
        holds = is_plain.any(axis=1) & (order < most)
        values, is_collapse = xp.where(holds, order, values), is_collapse | holds
    return RowDimensions(values, is_collapse, fine)


def _search(origin: Source | Neighborhoods, k: int) -> Neighborhoods:
    """Every row's neighbours for the coarse scale, among rows that are not near copies."""
    if isinstance(origin, Neighborhoods):
        return all_rows(origin, max(k, min(_WIDER * k, origin.k)))
    rows = origin.points.distinct
    if isinstance(origin, Search):
        sample = origin.neighborhoods(rows[:: len(rows) // 256 + 1], min(256, len(rows) - 1))
        if (copies := Copies.among(sample)).are_common:
            origin = without_copies(origin, copies, np.random.default_rng(0))
    return origin.neighborhoods(rows, min(_WIDER * k, len(origin.points) - 1))
