"""Figures, sized for a paper's column. Each function takes a Matplotlib ``Axes`` and returns it."""

from ssvgpu.plot.embeddings import embedding, residual_variance
from ssvgpu.plot.estimates import comparison, profile, q_curve, scales
from ssvgpu.plot.points import local
from ssvgpu.plot.subspaces import clusters, hierarchy
from ssvgpu.plot.timings import times

__all__ = [
    "clusters",
    "comparison",
    "embedding",
    "hierarchy",
    "local",
    "profile",
    "q_curve",
    "residual_variance",
    "scales",
    "times",
]
