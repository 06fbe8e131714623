"""A quick, seeded part of benchmarks/accuracy.py, which fails if accuracy or coverage falls."""

import itertools

import numpy as np
import pytest

from ssvgpu import estimate

# The number of cases, the most mean error, and the least share covered and resolved. Each limit
# is just beyond what the fitted weights reach.
LIMITS = {
    "new-maps": (40, 0.1, 0.85, 0.5),
    "composed": (200, 0.1, 0.88, 0.5),
    "ordinary": (34, 0.05, 0.95, 0.5),
    "standard": (24, 0.03, 0.85, 0.7),
}


@pytest.mark.parametrize("suite", LIMITS)
def test_accuracy_and_coverage(benchmark_module, suite):
    count, most_error, least_covered, least_resolved = LIMITS[suite]
    cases = itertools.islice(benchmark_module("accuracy").SUITES[suite](0), count)
    results = [(estimate(X), truth) for _, X, truth, _ in cases]
    errors = np.array([abs(result.dimension / truth - 1) for result, truth in results])
    is_resolved = np.array([result.verdict == "resolved" for result, _ in results])
    covered = np.mean([r.interval[0] <= truth <= r.interval[1] for r, truth in results])
    assert len(results) == count
    assert errors.clip(max=1).mean() <= most_error  # or 10 for 1 would outweigh all other cases
    assert covered >= least_covered
    assert is_resolved.mean() >= least_resolved
    assert (errors[is_resolved] > 0.2 + 1e-9).sum() <= 1
