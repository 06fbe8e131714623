"""Exact nearest neighbours, from any search engine."""

from ssvgpu.neighbors.engines import choose_engine
from ssvgpu.neighbors.neighborhoods import Neighborhoods
from ssvgpu.neighbors.search import Search

__all__ = ["Neighborhoods", "Search", "choose_engine"]
