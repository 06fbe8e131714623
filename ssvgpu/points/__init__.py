"""The user's data, checked, on a back end, and with repeated rows set aside."""

from ssvgpu.points.arrays import as_matrix
from ssvgpu.points.cloud import Points
from ssvgpu.points.precomputed import DistanceMatrix, Graph
from ssvgpu.points.space import MIN_POINTS, Space, TooFewRowsError

__all__ = [
    "MIN_POINTS",
    "DistanceMatrix",
    "Graph",
    "Points",
    "Space",
    "TooFewRowsError",
    "as_matrix",
]
