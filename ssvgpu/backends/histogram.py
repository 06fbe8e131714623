"""The histogram of squared distances, in array code for either back end."""

from types import ModuleType
from typing import Any

import numpy as np

# A squared distance falls into the bin that its float32 bits name, without the last twelve. That
# makes the bins a 4,000th of a distance wide.
SHIFT = 12
EDGES = (np.arange(0x7F800000 >> SHIFT, dtype=np.int32) << SHIFT).view(np.float32)


def histogram(xp: ModuleType, squared: Any) -> Any:
    """The count in each bin."""
    bits = squared.astype(np.float32).clip(0, EDGES[-1]).view(np.int32)
    counts = xp.zeros(len(EDGES), np.uint64)  # CuPy's `bincount` would wait for the device
    xp.add.at(counts, bits.reshape(-1) >> SHIFT, np.uint64(1))
    return counts.astype(np.int64)
