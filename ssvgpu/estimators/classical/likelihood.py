"""The likelihood of the ratio of two neighbours' distances, which three methods share."""

import math

import numpy as np
from scipy.optimize import brentq

from ssvgpu.estimators.ball import Floats


def ratio_likelihood(logs: Floats, inner: int, outer: int) -> float:
    """The likeliest dimension d, given the logs of the outer over the inner rank's distance.

    The inverse ratio to the power d has a Beta(inner, outer - inner) distribution.
    """
    logs = logs[logs > 0]
    if not len(logs):
        return math.inf
    mean, between = float(logs.mean()), outer - inner - 1

    def score(d: float) -> float:
        return float(1 / d - inner * mean + between * (logs / np.expm1(d * logs)).mean())

    # Since 0 < x / (e^x - 1) < 1, the root lies between these.
    low, high = 1 / (inner * mean), (1 + between) / (inner * mean)
    return float(brentq(score, low / 2, high * 2, rtol=1e-8)) if between else low
