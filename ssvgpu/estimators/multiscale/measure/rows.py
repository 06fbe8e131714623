"""The measurements that one row's own neighbours allow."""

from typing import NamedTuple

import numpy as np

from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.measure.local import log_spectra, spectra
from ssvgpu.estimators.multiscale.measure.scales import thinned
from ssvgpu.estimators.multiscale.ratios import INNER
from ssvgpu.neighbors import Neighborhoods


class RowTable(NamedTuple):
    """Like `Table`, with rows in place of the groups."""

    n_rows: int
    n_columns: int
    scale_sizes: tuple[int, ...]
    log_ratios: Floats
    """Shape (rows, scales)."""
    spectrum_size: int
    log_spectra: Floats
    """Shape (rows, 2, components): of the nearest neighbours, and of as many from all found."""


def measure_rows(wide: Neighborhoods, k: int) -> RowTable:
    """Measure each test point's k nearest neighbours, and all of them."""
    backend, xp, fine = wide.backend, wide.backend.xp, wide.nearest(k)
    sizes = (max(fine.k // INNER, INNER), fine.k, wide.k)
    ends = wide.distances[:, xp.asarray(np.array([[size // INNER, size] for size in sizes]))]
    logs = np.log(backend.to_host(ends).clip(np.finfo(float).tiny))
    both = xp.stack([spectra(found) for found in (fine, thinned(wide, k))], axis=1)
    shape = len(wide.points), wide.points.n_columns
    return RowTable(
        *shape, sizes, logs[..., 1] - logs[..., 0], fine.k, log_spectra(backend.to_host(both))
    )
