"""All the default method's work on the points. It is the same for any data, and fills a `Table`."""

import numpy as np

from ssvgpu.backends import Array, Backend
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.measure import local, whitened
from ssvgpu.estimators.multiscale.measure.copies import Copies, without_copies
from ssvgpu.estimators.multiscale.measure.pca import GlobalPCA, sample_size
from ssvgpu.estimators.multiscale.measure.scales import Scales, search_all_rows
from ssvgpu.estimators.multiscale.measure.shared import shared_neighbors
from ssvgpu.estimators.multiscale.table import Table, by_group
from ssvgpu.neighbors import Search

# The rows among which every row's neighbours are found, which takes time quadratic in them.
_SUBSAMPLE = 3072


def measure(search: Search, n_queries: int | None, rng: np.random.Generator) -> Table:
    """Measure the data, without their near copies if those are common."""
    return _measure(search, n_queries, rng, near_copies=None)


def _measure(
    search: Search, n_queries: int | None, rng: np.random.Generator, near_copies: float | None
) -> Table:
    points, backend = search.points, search.points.backend
    chosen = rng.choice(len(points), sample_size(points), replace=False)
    sample = points.distinct[backend.xp.asarray(chosen)]
    subsample = sample[:_SUBSAMPLE]
    fine, wide = search_all_rows(search, subsample, n_queries, rng)
    if near_copies is None and (copies := Copies.among(wide)).are_common:
        return _measure(without_copies(search, copies, rng), n_queries, rng, copies.share)

    scales = Scales.complete(search, fine, wide, sample, len(subsample), n_queries)
    pca = GlobalPCA.of(scales.points, sample)
    on_device = {
        **local.measure(scales, rng),
        **whitened.measure(pca),
        "shared": shared_neighbors(backend.xp, *scales.graph),
    }
    found = _download(backend, on_device)
    return Table(
        n_rows=len(points),
        n_queries=len(scales.fine),
        near_copies=near_copies or 0.0,
        n_subsample=len(subsample),
        shared=by_group(found["shared"][0]),
        n_pca_rows=pca.n_rows,
        n_columns=pca.n_columns,
        variances=pca.variances,
        pca_unit=points.in_user_units(pca.unit),
        **local.summarise(scales, found),
        **whitened.summarise(pca, found),
    )


def _download(backend: Backend, arrays: dict[str, Array]) -> dict[str, Floats]:
    """Bring float64 arrays to the host, with one wait for all."""
    flat = backend.to_host(backend.xp.concatenate([a.reshape(-1) for a in arrays.values()]))
    parts = np.split(flat, np.cumsum([a.size for a in arrays.values()])[:-1])
    return {
        name: part.reshape(a.shape) for (name, a), part in zip(arrays.items(), parts, strict=True)
    }
