"""From a `RowTable` to a dimension for each row."""

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import NumpyBackend
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.decide import network, reading
from ssvgpu.estimators.multiscale.decide.features import Ints, row_features
from ssvgpu.estimators.multiscale.measure.rows import RowTable

_ALL_UP_TO, _STEP, _MOST = 24, 1.12, 1024
_LIKELY = 0.1  # the probability for the whole data from which a dimension is a candidate
_BYTES = 1024  # that scoring one candidate takes


def row_candidates(n_columns: int, prior: Floats | None) -> tuple[Ints, Floats]:
    """The candidates, and the log of the width that each takes in the logarithm of the dimension.

    One row cannot tell high dimensions apart, so those are thinned, but for any that are likely.
    """
    most = min(n_columns, _MOST) if prior is None else len(prior)
    likely = np.empty(0, int) if prior is None else np.flatnonzero(prior > _LIKELY) + 1
    spaced = np.round(_ALL_UP_TO * _STEP ** np.arange(40)).astype(int)
    wanted = [np.arange(1, _ALL_UP_TO), spaced, likely - 1, likely, likely + 1, [most]]
    p = np.unique(np.concatenate(wanted).clip(1, most))
    edges = np.concatenate([[0.5], (p[1:] + p[:-1]) / 2, [most + 0.5]])
    return p, np.log(np.diff(edges) / p)


def decide_rows(rows: RowTable, prior: Floats | None) -> tuple[Floats, NDArray[np.bool_]]:
    """Each row's dimension, and whether that is a whole number which is likelier than not."""
    p, log_widths = row_candidates(rows.n_columns, prior)
    typical = np.median(rows.log_ratios, axis=0)

    def decide(part: slice) -> Floats:
        some = rows._replace(log_ratios=rows.log_ratios[part], log_spectra=rows.log_spectra[part])
        chances = network.probabilities("row", row_features(some, typical, p, prior), log_widths)
        is_whole = chances.max(axis=1) > 0.5
        values = np.where(is_whole, p[chances.argmax(axis=1)], reading.values(p, chances))
        return np.column_stack([values, is_whole])

    found = NumpyBackend().in_pieces(decide, len(rows.log_ratios), _BYTES * len(p) // 4)
    return found[:, 0], found[:, 1] > 0
