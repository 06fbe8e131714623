"""`Request`: whose neighbours to find, how many, and among which rows."""

from dataclasses import dataclass

from ssvgpu.backends import Array


@dataclass(frozen=True)
class Request:
    """The k nearest other rows of each query."""

    queries: Array
    """Different row numbers. They need not be in the pool."""
    k: int
    """Less than the size of the pool."""
    pool: Array
    """The rising numbers of the distinct rows that can be neighbours."""
