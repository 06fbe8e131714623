"""What the distance ratios of a whole ladder say about the dimension."""

import math

import numpy as np

from ssvgpu.estimators.multiscale.ladder import Ladder
from ssvgpu.estimators.multiscale.spectra import STANDARD_ERRORS

# Balls, cubes and Gaussians reach this share of their dimension, and corners, unequal axes and
# heavy tails leave them no less than the second.
ROUND_SHARE = 0.87
LEAST_SHARE = 0.55
# A rung whose dimension is below this has jumped from one cluster to the next.
JUMPED = 0.7
# Noise makes the dimension fall faster than this for each doubling, and unequal axes slower.
NOISY_SLOPE = -0.07
# At this rise for each doubling, curvature has added as much as the edge has taken away.
CURVED_SLOPE = 0.03
# The interval of an estimate from ratios alone, as factors on its two readings.
_BELOW, _ABOVE = 0.8, 1.3


def least_share(ladder: Ladder, order: int) -> float:
    """The share of its dimension that a convex body shows at the least.

    Corners matter only as far as the finest neighbourhoods reach across the body.
    """
    finest = ladder.rungs[0]
    reach = math.pow(finest.k / finest.n_rows, 1 / order)
    return max(1 - 0.6 * reach, LEAST_SHARE)


def fills(ladder: Ladder, order: int, least: float) -> bool:
    """Whether the data could fill that many dimensions, and not just curl up inside them.

    Both corners and curling lower the dimension by ratios, but with curling it rises with scale.
    """
    share, trend = ladder.fine_dimension / order, ladder.trend()
    return share > ROUND_SHARE or (share > least and trend.slope < STANDARD_ERRORS * trend.error)


def ratio_estimate(ladder: Ladder) -> tuple[float, float, float]:
    """The dimension in the limit of fine scales, between the ends of its interval."""
    ladder = Ladder(tuple(r for r in ladder.rungs if r.dimension > JUMPED) or ladder.rungs[:1])
    trend, flat = ladder.trend(), ladder.trend(flat=True)
    uncurled = flat.start * math.exp(-max(flat.slope, 0))
    dimensions = np.array([rung.dimension for rung in ladder.rungs])
    if trend.slope < NOISY_SLOPE and len(dimensions) > 4:
        level = int(abs(np.diff(np.log(dimensions))).argmin())  # past the noise, it levels off
        middle = float(dimensions[level : level + 2].min())
    elif trend.slope > 0:
        curved = min(trend.slope / CURVED_SLOPE, 1)
        middle = trend.start ** (1 - curved) * uncurled**curved
    else:  # on to the nearest neighbours, two doublings below the finest rung
        middle = trend.start * math.exp(-2 * trend.slope)
    low = _BELOW * min(middle, uncurled * uncurled / flat.start)
    # Unequal axes hide more dimensions, the more the edge hides.
    return low, middle, _ABOVE * max(middle, trend.start) * math.sqrt(trend.start / flat.start)
