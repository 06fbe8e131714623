"""Figures, sized for a paper's column. Each function takes a Matplotlib ``Axes`` and returns it."""

from ssvgpu.plot.embeddings import embedding, residual_variance
from ssvgpu.plot.estimates import comparison, profile, q_curve, scales
from ssvgpu.plot.points import local
from ssvgpu.plot.timings import times

__all__ = [
    "comparison",
    "embedding",
    "local",
    "profile",
    "q_curve",
    "residual_variance",
    "scales",
    "times",
]
