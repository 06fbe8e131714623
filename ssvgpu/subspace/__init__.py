"""Subspace clustering: which attributes matter, and for which rows."""

from ssvgpu.subspace.base import SubspaceClustering
from ssvgpu.subspace.clique import CLIQUE
from ssvgpu.subspace.cluster import Cluster
from ssvgpu.subspace.dish import DiSH
from ssvgpu.subspace.enclus import ENCLUS, Subspace
from ssvgpu.subspace.fires import FIRES
from ssvgpu.subspace.grid import GridCluster
from ssvgpu.subspace.predecon import PreDeCon
from ssvgpu.subspace.proclus import PROCLUS
from ssvgpu.subspace.subclu import SUBCLU

__all__ = [
    "CLIQUE",
    "ENCLUS",
    "FIRES",
    "PROCLUS",
    "SUBCLU",
    "Cluster",
    "DiSH",
    "GridCluster",
    "PreDeCon",
    "Subspace",
    "SubspaceClustering",
]
