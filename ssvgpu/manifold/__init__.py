"""From a dimension to an embedding: rings, the number of coordinates, Isomap and MDS."""

from ssvgpu.manifold.base import Embedding
from ssvgpu.manifold.dimension import embedding_dimension
from ssvgpu.manifold.isomap import Isomap
from ssvgpu.manifold.mds import ClassicalMDS
from ssvgpu.manifold.rings import Ring, find_rings

__all__ = ["ClassicalMDS", "Embedding", "Isomap", "Ring", "embedding_dimension", "find_rings"]
