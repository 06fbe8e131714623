"""The fitted function that scores candidates: a few small neural networks, run by NumPy."""

from functools import cache
from importlib.resources import files

import numpy as np
from scipy.special import softmax

from ssvgpu.estimators.ball import Floats
from ssvgpu.estimators.multiscale.decide.features import Features

WEIGHTS = "weights.npz"
"""Written by ``benchmarks/fit_default.py``. Each array's first axis runs over the networks."""


@cache
def _weights() -> dict[str, Floats]:
    with (files(__package__) / WEIGHTS).open("rb") as file, np.load(file) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}


def scores(name: str, features: Features) -> Floats:
    """The scores by the networks of that name, with shape (networks, versions, candidates)."""
    first, overall, bias, second, second_bias, last = (
        _weights()[f"{name} {part}"]
        for part in ("relative", "overall", "bias", "second", "second bias", "last")
    )
    n_versions, n_candidates, _ = features.relative.shape
    hidden = features.relative.reshape(n_versions * n_candidates, -1) @ first
    hidden = hidden.reshape(len(first), n_versions, n_candidates, -1)
    hidden += (features.overall[:, 0] @ overall + bias)[:, :, None]
    hidden = _activation(hidden).reshape(len(first), n_versions * n_candidates, -1)
    out = _activation(hidden @ second + second_bias) @ last
    return np.asarray(out.reshape(-1, n_versions, n_candidates), float)


def probabilities(name: str, features: Features, log_widths: Floats) -> Floats:
    """The networks' mean probabilities, with shape (versions, candidates).

    A score is a log density over the log of the dimension, of which each candidate takes a width.
    """
    return np.asarray(softmax(scores(name, features) + log_widths, axis=2).mean(axis=0))


def _activation(x: Floats) -> Floats:
    """SiLU, which is smooth, so that the answer is too."""
    x *= 0.5
    x += x * np.tanh(x)
    return x
