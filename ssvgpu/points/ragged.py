"""The error for rows of unequal length."""

import numpy as np
from numpy.typing import ArrayLike


def refuse_ragged(lengths: ArrayLike) -> None:
    """Raise `ValueError` unless all rows are as long as the first."""
    sizes = np.asarray(lengths)
    odd = np.flatnonzero(sizes != sizes[:1])
    if len(odd):
        raise ValueError(
            f"X is ragged: {len(odd):,} row(s) differ from the {sizes[0]} values of row 0, the "
            f"first being row {odd[0]} with {sizes[odd[0]]}. Give every row the same length."
        ) from None
