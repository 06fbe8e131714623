"""Sets of rows as words of 64 bits along an array's last axis, on any back end."""

from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import Array


def pack(xp: ModuleType, flags: Array) -> Array:
    """The sets of the positions that are true."""
    if spare := -flags.shape[-1] % 64:
        flags = xp.concatenate([flags, xp.zeros((*flags.shape[:-1], spare), bool)], axis=-1)
    words = xp.packbits(flags.reshape(-1), bitorder="little").view(np.uint64)
    return words.reshape(*flags.shape[:-1], flags.shape[-1] // 64)


def count(xp: ModuleType, sets: Array) -> Array:
    """The size of each set."""
    return xp.bitwise_count(sets).sum(axis=-1, dtype=np.int32)


def members(words: Array) -> NDArray[np.int64]:
    """The rising members of one set on the host."""
    return np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))


def of_rows(xp: ModuleType, rows: Array, n_rows: int) -> Array:
    """The set of some rows, whose numbers are on the host."""
    flags = xp.zeros(n_rows, bool)
    flags[xp.asarray(rows)] = True
    return pack(xp, flags)


def compact(rows: Array) -> Array:
    """Rising rows on the host, as a set if that is smaller."""
    return rows if 64 * len(rows) <= rows[-1] else of_rows(np, rows, rows[-1] + 1)
