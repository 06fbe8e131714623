"""The steps of the default method, from the checked points to the fields of `Estimate`."""

from typing import Any

import numpy as np

from ssvgpu.estimators.multiscale.copies import without_copies
from ssvgpu.estimators.multiscale.evidence import Evidence
from ssvgpu.estimators.multiscale.hull import Hull
from ssvgpu.estimators.multiscale.ladder import Ladder
from ssvgpu.estimators.multiscale.noise import noise_level
from ssvgpu.estimators.multiscale.readings import Answer, read
from ssvgpu.neighbors import Survey
from ssvgpu.result import Scale


def decide(
    survey: Survey, *, n_queries: int, max_dimension: int, rng: np.random.Generator
) -> dict[str, Any]:
    """Measure the data, without their near copies, and read the measurements."""
    search = survey.search
    ladder = Ladder.climb(search, n_queries, rng)
    copies = ladder.near_copies()
    if copies.are_common:
        search = without_copies(search, copies, rng)
        ladder = Ladder.climb(search, n_queries, rng)

    subsample = Hull.draw(search.points, rng)
    held = search.points.holding(subsample, *ladder.rows_to_decompose)
    evidence = Evidence(search, ladder.reading(held), Hull.of(held, subsample), rng)
    answer = read(evidence)
    noise = noise_level(evidence, answer)
    if answer.dimension > max_dimension:
        answer = Answer(max_dimension, min(answer.low, max_dimension), answer.high, "undersampled")

    in_user_units = search.points.in_user_units
    return {
        "dimension": answer.dimension,
        "interval": (answer.low, answer.high),
        "verdict": answer.verdict,
        "lower_bound": answer.verdict == "undersampled",
        "noise": noise and in_user_units(noise),
        "scales": tuple(
            Scale(in_user_units(rung.radius), rung.dimension, rung.k, rung.n_rows)
            for rung in ladder.rungs
        ),
        "near_copies": copies.share if copies.are_common else 0.0,
        "n_queries": len(ladder.rungs[0].neighborhoods),
    }
