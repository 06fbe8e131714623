"""Measuring the data sets that the default method is fitted to, one table for each."""

from typing import NamedTuple

import networks
import numpy as np
import training_data
from composed import count, log_uniform, one_of, squeezed

from ssvgpu.estimators.multiscale.measure import measure
from ssvgpu.estimators.multiscale.measure.rows import RowTable, measure_rows
from ssvgpu.estimators.multiscale.table import Table
from ssvgpu.neighbors import Search, with_source
from ssvgpu.points import TooFewRowsError

_ROWS = 12  # of each data set, for `local_dimension`
_NATURAL_SIZES = ((30, 120), (60, 500), (400, 2000))  # the ranges of a natural run's subsets


class Example(NamedTuple):
    """One data set's measurements, and its true dimension."""

    family: str
    source: str
    """Examples from one source are alike, so validation takes all of them or none."""
    dimensions: np.ndarray
    """Those of some random rows, or zeros if there is no true one."""
    table: Table
    rows: RowTable
    """The measurements of the same rows."""


def _examples(
    family: str, source: str, X: np.ndarray, dimension: int | np.ndarray, rng: np.random.Generator
) -> list[Example]:
    dimensions = np.broadcast_to(dimension, len(X))
    if rng.random() < 0.06:  # near copies, too few to be set aside
        copied = rng.integers(len(X), size=int(len(X) * rng.uniform(0.002, 0.015)))
        copied = copied.repeat(count(rng, 1, 3))
        changes = rng.standard_normal((len(copied), X.shape[1])) * X[:200].astype(float).std(axis=0)
        X = np.vstack([X, X[copied] + log_uniform(rng, 1e-8, 1e-3) * changes])
        dimensions = np.append(dimensions, dimensions[copied])

    def work(search: Search) -> Example:
        n, k = len(search.points), one_of(rng, [16, 32, 64], [1, 4, 1])
        queries = rng.choice(search.points.distinct, min(_ROWS, n), replace=False)
        rows = measure_rows(search.neighborhoods(queries, min(4 * k, n - 1)), k)
        return Example(family, source, dimensions[queries], measure(search, None, rng), rows)

    try:
        return [with_source(X, work, "euclidean", "numpy", "builtin", False)]
    except TooFewRowsError:  # rounding has merged rows
        return []


def simulated(family: str, number: int) -> list[Example]:
    """The example from one draw of a family in `training_data`."""
    rng = np.random.default_rng([number, *family.encode()])
    X, dimension = training_data.draw(getattr(training_data, family), rng)
    return _examples(family, f"{family} {number}", X, dimension, rng)


def from_network(run: networks.Run) -> list[Example]:
    """An example from each layer of a run, and more from fewer rows, changed as users might."""
    rng, examples = np.random.default_rng([run.seed, 1]), []
    family = "networks" if run.dimension else "natural"
    for X in networks.embeddings(run).values():
        examples += _examples(family, str(run), X, run.dimension, rng)
        for sizes in [(one_of(rng, [40, 300], [1, 3]), 1200)] if run.dimension else _NATURAL_SIZES:
            size = count(rng, sizes[0], min(len(X), sizes[1]))
            some = X[:size] if run.kind == "tokens" else rng.permutation(X)[:size]
            if not run.dimension and rng.random() < 0.3:
                some = squeezed(rng, some - some.mean(axis=0))
            examples += _examples(family, str(run), _changed(rng, some), run.dimension, rng)
    return examples


def _changed(rng: np.random.Generator, X: np.ndarray) -> np.ndarray:
    """As it is, normalised, with a few outsized columns, or in half precision."""
    gains = np.where(rng.random(X.shape[1]) < 3 / X.shape[1], log_uniform(rng, 5, 100), 1)
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    return one_of(
        rng, [X, unit, X * gains, (100 * X / abs(X).max()).astype(np.float16)], [2, 1, 1, 1]
    )
