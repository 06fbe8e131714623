"""A dimension for each row: the decision on the whole data, updated by the row's neighbours."""

from typing import NamedTuple

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.estimators.multiscale.decide import probabilities_of
from ssvgpu.estimators.multiscale.decide.rows import decide_rows
from ssvgpu.estimators.multiscale.measure import measure
from ssvgpu.estimators.multiscale.measure.copies import Copies, without_copies
from ssvgpu.estimators.multiscale.measure.rows import measure_rows
from ssvgpu.neighbors import Neighborhoods, Search, Source, all_rows, choose_engine
from ssvgpu.parameters import check_integer
from ssvgpu.points import Points

DEFAULT_NEIGHBORS = 32
_WIDER = 4  # the coarse scale takes every fourth of four times as many neighbours


class RowDimensions(NamedTuple):
    """A dimension for each distinct row."""

    values: Array
    is_whole: Array
    """Whether it is one whole number that is likelier than not, or else a mean over several."""
    neighborhoods: Neighborhoods


def check_neighbors(n_neighbors: int = DEFAULT_NEIGHBORS) -> int:
    """The size of the finer neighbourhoods, or an error."""
    return check_integer("n_neighbors", n_neighbors, 16, 256)


def row_dimensions(origin: Source | Neighborhoods, k: int) -> RowDimensions:
    """Measure every row's neighbours, and the data as a whole if they have coordinates."""
    wide, points, prior = _search(origin, k), origin.points, None
    if isinstance(points, Points):
        engine = (
            origin.engine
            if isinstance(origin, Search)
            else choose_engine("auto", points.backend, points.n_columns)
        )
        prior = probabilities_of(measure(Search(points, engine), None, np.random.default_rng(0)))
    values, is_whole = map(points.backend.xp.asarray, decide_rows(measure_rows(wide, k), prior))
    return RowDimensions(values, is_whole, wide.nearest(k))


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
