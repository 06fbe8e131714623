"""The intrinsic dimension of some of an atlas's nodes."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.estimators import MLE, MultiscaleSSV
from ssvgpu.manifold.atlas import Atlas
from ssvgpu.manifold.scaling import Scaling
from ssvgpu.neighbors import Lookup, Search, Survey, choose_engine
from ssvgpu.parameters import fixed_sample
from ssvgpu.points import DistanceMatrix, Points

_LANDMARKS = 512
_EUCLIDEAN = 1e-3  # the most by which distances may differ from those of their scaled points
# A coordinate too few loses data, and one too many costs little. So one more dimension is taken
# from this probability on.
_ONE_MORE = 0.25


def estimator_on(atlas: Atlas, seed: int) -> Callable[[Array], int]:
    """It takes rising nodes. Only points let it see past noise, so distances are scaled to some."""
    source = atlas.source
    if isinstance(source, Lookup):
        source = _as_points(source.points) or source

    def dimension(nodes: Array) -> int:
        rows = source.points.distinct[source.points.backend.xp.asarray(nodes)]
        if not isinstance(source, Search):
            some = Lookup(replace(cast(DistanceMatrix, source.points), distinct=rows))
            return max(int(MLE().prepare(seed)(Survey(some, seed))), 1)
        search = Search(replace(source.points, distinct=rows), source.engine)
        estimate = MultiscaleSSV().prepare(seed)(Survey(search, seed))
        return int(estimate) + (estimate.probabilities.get(int(estimate) + 1, 0) > _ONE_MORE)

    return dimension


def _as_points(space: DistanceMatrix) -> Search | None:
    """A search of points that have these distances, if there are such."""
    backend, xp = space.backend, space.backend.xp
    chosen = xp.asarray(fixed_sample(len(space), _LANDMARKS))
    apart = space.between(space.distinct[:, None], space.distinct[chosen])
    apart /= apart.max()
    scaling = Scaling.of(backend, apart[chosen], np.ones(len(chosen)), len(chosen) - 1)
    Y = scaling.place(backend, apart)[:, : int(scaling.axes.any(axis=0).sum())]
    first = xp.sqrt(((Y[chosen] - Y[chosen[:1]]) ** 2).sum(axis=1))
    if float(abs(first - apart[chosen, 0]).mean()) > _EUCLIDEAN:
        return None
    return Search(Points.as_given(Y, backend, "euclidean"), choose_engine("builtin", backend))
