"""From a `Table` to an answer, in plain NumPy. Everything follows from one set of probabilities."""

import math
from typing import Any

import numpy as np

from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.decide import network, reading
from ssvgpu.estimators.multiscale.decide.features import Ints, features, volume_ratios
from ssvgpu.estimators.multiscale.decide.noise import noise_level
from ssvgpu.estimators.multiscale.ratios import ball_dimension
from ssvgpu.estimators.multiscale.table import N_GROUPS, Table
from ssvgpu.estimators.sampling import first_below
from ssvgpu.result import Scale, Verdict

_MAX_CANDIDATE = 1024  # unless the rank is higher. Distance ratios cannot tell more apart.
_RESOLVED = 0.1  # an answer is resolved if its interval lies within this share of it
_LISTED = 1e-4  # the least probability in `Estimate.probabilities`
_Q_THRESHOLD = 0.95  # where the q curve ends, as for SSV2
# The groups of test points share their rows, and the global PCA is not resampled, so the scatter
# of the groups falls short of that between samples. docs/accuracy.md has the comparison.
_ERROR_FACTOR = 1.5


def candidates_for(table: Table) -> Ints:
    """The dimensions that the data could have."""
    most = min(table.n_columns, max(_MAX_CANDIDATE, len(table.variances) + 1))
    return np.arange(1, max(most, 1) + 1)


def probabilities_of(table: Table) -> Floats:
    """The probability of each of the `candidates_for` a table."""
    p, whole = candidates_for(table), table.averaged(np.ones((1, N_GROUPS)))
    return np.asarray(network.probabilities("data", features(whole, p), -np.log(p))[0])


def decide(table: Table, max_dimension: int) -> dict[str, Any]:
    """The default method's fields of `Estimate`."""
    p, chances = candidates_for(table), probabilities_of(table)
    found = reading.readings(p, chances)
    dimension, (low, high) = found[0].dimension, reading.interval(p, chances, found)
    verdict, noise = _verdict(table, found, low, high), noise_level(table, dimension)
    if verdict == "undersampled":
        dimension, high = min(low, len(table.variances)), max(table.n_columns, high)
    if dimension > max_dimension:
        dimension, verdict = min(low, max_dimension), "undersampled"
    listed = np.flatnonzero(chances > _LISTED)
    if verdict == "undersampled":
        low, value, error = min(low, dimension), float(dimension), None
    else:
        value = float(reading.values(p, chances[None])[0])
        error = _standard_error(table, p[listed], value)
    shares = chances[listed] / chances[listed].sum()
    return {
        "dimension": dimension,
        "value": value,
        "standard_error": error,
        "probabilities": dict(zip(p[listed].tolist(), shares.tolist(), strict=True)),
        "interval": (low, high),
        "verdict": verdict,
        "alternative": found[1].dimension if verdict == "ambiguous" else None,
        "lower_bound": verdict == "undersampled",
        "noise": noise,
        "leading_share": float(table.variances[0] / table.variances.sum()),
        "scales": _scales(table),
        "q": _q_curve(table),
        "near_copies": table.near_copies,
        "n_queries": table.n_queries,
    }


def _verdict(table: Table, found: list[reading.Reading], low: int, high: int) -> Verdict:
    dimension = found[0].dimension
    # So few rows span no more dimensions than this, whatever the data have.
    if dimension >= len(table.variances) >= table.n_pca_rows - 1 < table.n_columns:
        return "undersampled"
    if max(dimension - low, high - dimension) <= _RESOLVED * dimension:
        return "resolved"
    if len(found) > 1:
        return "ambiguous"
    return "undersampled" if 2 * dimension > table.n_rows else "scale-dependent"


def _standard_error(table: Table, p: Ints, value: float) -> float:
    """By the jackknife: decide again without each group of test points in turn."""
    versions = features(table.averaged(1 - np.eye(N_GROUPS)), p)
    again = reading.values(p, network.probabilities("data", versions, -np.log(p)), start=value)
    return _ERROR_FACTOR * math.sqrt(N_GROUPS - 1) * float(again.std())


def _scales(table: Table) -> tuple[Scale, ...]:
    """The dimension by distance ratios, from 8 neighbours on and at ever larger radii."""
    scales: list[Scale] = []
    ratios, sizes = table.log_ratios.mean(axis=0), table.scale_sizes.tolist()
    for radius, ratio, (k, n_rows) in zip(table.radii.tolist(), ratios, sizes, strict=True):
        last = scales[-1].n_neighbors / scales[-1].n_rows if scales else 0
        if k >= 8 and k / n_rows > 1.5 * last:
            scales.append(Scale(radius, float(ball_dimension(ratio, k, n_rows)), k, n_rows))
    return tuple(scales)


def _q_curve(table: Table) -> tuple[float, ...]:
    q = volume_ratios(table.volumes.mean(axis=0), candidates_for(table))
    return tuple(q[: first_below(q, _Q_THRESHOLD) + 1].tolist())
