"""Whether a first line of numbers names the columns, as pandas' 0, 1, 2 or wavelengths do."""

import numpy as np
from numpy.typing import NDArray


def names_columns(line: NDArray[np.float64], body: NDArray[np.float64]) -> bool:
    """Judge a line's numbers by those below them, where NaN stands for any other cell."""
    steps, below = np.diff(line), body[~np.isnan(body).any(axis=1)]
    if len(below) < 2:
        return False
    if line[0] in (0, 1) and (line == np.rint(line)).all():
        # Numbering may start again, or skip a column that was dropped.
        is_onward, is_next = (steps > 0) | ((line[1:] == 0) & (line[:-1] > 0)), steps == 1
        has_fractions = (below != np.rint(below)).mean() > 0.5
        is_long = len(line) > 2 or (len(line) == 2 and line[0] == 0)
        if is_onward.all() and 2 * is_next.sum() >= len(steps) and (has_fractions or is_long):
            return True
    if not len(steps) or not ((steps > 0).all() or (steps < 0).all()):
        return False
    low, high = below.min(axis=0), below.max(axis=0)
    is_far = np.maximum(low - line, line - high) > high - low
    return bool(is_far.mean() > 0.5 or (len(steps) > 3 and np.allclose(steps, steps[0], 0.02, 0)))
