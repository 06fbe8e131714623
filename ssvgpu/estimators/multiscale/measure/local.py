"""Measuring neighbourhoods: how their radii grow, their spectra, and their simplices' volumes."""

from collections import defaultdict
from typing import Any

import numpy as np

from ssvgpu.backends import Array
from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.measure.scales import SHAPE_QUERIES, K, Scales, thinned
from ssvgpu.estimators.multiscale.ratios import INNER, log_ratios
from ssvgpu.estimators.multiscale.table import N_COMPONENTS, by_group
from ssvgpu.estimators.simplices import Simplices
from ssvgpu.neighbors import Neighborhoods

# Local variances below this share of the largest may be rounding, and count as equal.
_FLOOR = 1e-8
# SSV2's smaller neighbourhoods and largest simplices. Fewer simplices will do for a mean over many.
_VOLUME_K, _VOLUME_ORDER, _N_SIMPLICES = 12, 10, 260


def _ratio_scales(scales: Scales) -> list[tuple[Neighborhoods, int, list[int]]]:
    """Each search, its number of rows, and the sizes at which its distances are read."""
    n = len(scales.points)
    plan = [
        (scales.fine, n, (4, 8, 16, 32)),
        (scales.wide, n, (64, 128)),
        (scales.subsample, len(scales.subsample), (4, 8, 32)),
        (scales.coarse, scales.n_coarse, (32, 128)),
    ]
    return [(found, n_rows, [min(k, found.k) for k in sizes]) for found, n_rows, sizes in plan]


def _spectrum_sets(scales: Scales) -> list[Neighborhoods]:
    """Each kind of neighbourhood to decompose. The cost grows with the cube of their size."""
    fine, wide, coarse = scales.fine, scales.wide, scales.coarse
    plan = [
        (fine.nearest(8), SHAPE_QUERIES),
        (fine.nearest(16), SHAPE_QUERIES),
        (fine, 192),
        (wide.nearest(64), 48),
        (wide, 24),
        (thinned(wide, K), 64),
        (scales.subsample[::-1], 96),
        (coarse.nearest(K), 48),
        (thinned(coarse, K), 48),
    ]
    return [found[: min(count, len(wide))] for found, count in plan]


def spectra(found: Neighborhoods) -> Array:
    """Each neighbourhood's leading principal variances."""
    return found.map(Neighborhoods.spectra)[:, :N_COMPONENTS]


def log_spectra(variances: Floats) -> Floats:
    """The logs of the results of `spectra`, over the largest of each."""
    largest = variances[..., :1].clip(np.finfo(float).tiny)
    return np.asarray(np.log((variances / largest).clip(_FLOOR)))


def measure(scales: Scales, rng: np.random.Generator) -> dict[str, Array]:
    """A few statistics for each test point, on the back end."""
    xp, results = scales.points.backend.xp, {}
    for i, (found, _, sizes) in enumerate(_ratio_scales(scales)):
        ranks = np.array([[k // INNER, k] for k in sizes])
        results[f"distances {i}"] = found.distances[:, xp.asarray(ranks)]

    by_size: defaultdict[int, dict[int, Neighborhoods]] = defaultdict(dict)
    for i, found in enumerate(_spectrum_sets(scales)):
        by_size[found.k][i] = found
    for kinds in by_size.values():  # all the spectra of one size in one launch
        values, start = spectra(Neighborhoods.join(list(kinds.values()))), 0
        for i, found in kinds.items():
            results[f"spectra {i}"], start = values[start : start + len(found)], start + len(found)

    small = scales.fine[:SHAPE_QUERIES].nearest(_VOLUME_K)
    simplices = Simplices(_N_SIMPLICES, int(rng.integers(2**63)))
    return results | {"volumes": simplices.volumes(small, min(_VOLUME_ORDER, small.k))}


def summarise(scales: Scales, results: dict[str, Floats]) -> dict[str, Any]:
    """The fields of `Table` that follow from the results of `measure`."""
    plan, sets = _ratio_scales(scales), _spectrum_sets(scales)
    ends = [pair for i in range(len(plan)) for pair in results[f"distances {i}"].swapaxes(0, 1)]
    ratios = [log_ratios(*pair.T) for pair in ends]
    quartiles = np.array([np.quantile(pair[:, 1], [0.25, 0.5, 0.75]) for pair in ends])
    logs = [padded(log_spectra(results[f"spectra {i}"])) for i in range(len(sets))]
    return {
        "scale_sizes": np.array([(k, n_rows) for _, n_rows, sizes in plan for k in sizes]),
        "radii": np.array([scales.points.in_user_units(median) for median in quartiles[:, 1]]),
        "log_ratios": np.stack([by_group(values) for values in ratios], axis=1),
        "ratio_spreads": np.array([values.std() for values in ratios]),
        "radius_spreads": np.log(quartiles[:, 2]) - np.log(quartiles[:, 0]),
        "spectrum_sizes": np.array([found.k for found in sets]),
        "log_spectra": np.stack([by_group(values) for values in logs], axis=1),
        "gap_spreads": np.array([np.diff(values).std(axis=0) for values in logs]),
        "volumes": by_group(results["volumes"]),
    }


def padded(logs: Floats) -> Floats:
    """The results of `log_spectra` at one length: beyond the columns, variances are zero."""
    missing = N_COMPONENTS - logs.shape[1]
    return np.pad(logs, ((0, 0), (0, missing)), constant_values=np.log(_FLOOR))
