"""Where the volumes of simplices collapse.

By the Cauchy-Binet formula, the mean squared volume of all the s-simplices of a set is, up to a
constant, the s-th elementary symmetric polynomial of the eigenvalues of its centred Gram matrix.
So volumes collapse after order p just where the spectrum has a gap after its p-th value, and one
decomposition stands for every simplex of every order. A gap is the log of the ratio of two
successive eigenvalues.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ssvgpu.backends import Array
from ssvgpu.estimators.ball import Floats
from ssvgpu.neighbors import Neighborhoods

# Eigenvalues below this share of the largest are float64 rounding, and count as equal.
FLOOR = 1e-11
# A gap this far beyond chance speaks for itself. The edge of a flat body opens gaps of up to 1.2,
# because a point near the edge has neighbours on one side only.
STRONG = 1.5
# A smaller gap must stand this far above those beside it. Smooth spectra change more slowly.
_PROMINENCE = 1.2
STANDARD_ERRORS = 3
# Beyond this share of the neighbours, the spectrum falls off for lack of points.
REACH = 0.7


def local_gaps(neighborhoods: Neighborhoods) -> Array:
    """The gaps of each set of neighbours. The test point, being off centre, is left out."""
    xp = neighborhoods.backend.xp
    values = neighborhoods.map(Neighborhoods.spectra)
    logs = xp.log(xp.maximum(values, abs(values[:, :1]) * FLOOR + np.finfo(float).tiny))
    return logs[:, :-1] - logs[:, 1:]


def chance_gap(k: int, order: ArrayLike) -> Floats:
    """The usual last gap of k isotropic points in ``order + 1`` dimensions.

    It is the largest that sampling alone makes after that order, and scales as the spacing at the
    lower edge of a Wishart spectrum does.
    """
    root_n, root_p = math.sqrt(k - 1), np.sqrt(np.minimum(np.add(order, 1), k - 1.5))
    return np.asarray(2 * np.cbrt(1 / root_p - 1 / root_n) / (root_n - root_p))


def n_orders(k: int) -> int:
    """The highest order whose gap can be judged among k neighbours."""
    return int(REACH * k) - 1


@dataclass(frozen=True)
class Gaps:
    """The gaps of some neighbourhoods of k points. Orders count from 1."""

    samples: Floats
    """Shape (neighbourhoods, orders)."""
    k: int

    @cached_property
    def mean(self) -> Floats:
        """The mean gap after each order, behind a 0 for order 0."""
        return np.append(0, self.samples.mean(axis=0))

    def excess(self, order: int) -> float:
        """How far the mean gap after an order exceeds chance, or 0 if that cannot be judged."""
        if not 0 < order <= min(n_orders(self.k), len(self.mean) - 1):
            return 0
        return float(self.mean[order] - chance_gap(self.k, order))

    def has_step(self, order: int, excess: float) -> bool:
        """Whether an order's gap exceeds chance by that much, and stands above the one before."""
        is_large = self.excess(order) > excess
        return is_large and bool(self.mean[order] > _PROMINENCE * self.mean[order - 1])

    @cached_property
    def strong(self) -> set[int]:
        """The orders after which the volumes plainly collapse."""
        return {order for order in self._orders(self._is_common) if self.excess(order) > STRONG}

    def peaks(self, standard_errors: float = STANDARD_ERRORS) -> set[int]:
        """The orders at which a cliff in the spectrum ends, by a paired test over neighbourhoods.

        A cliff is one gap that stands above those beside it, or two: the edge of the data narrows
        the last tangent direction, and the mean curvature widens the first normal one.
        """
        padded = np.pad(self.samples, ((0, 0), (2, 1)))
        two_back, before, gap, after = (padded[:, i : padded.shape[1] - 3 + i] for i in range(4))

        def exceeds(first: Floats, second: Floats) -> NDArray[np.bool_]:
            contrast = first - _PROMINENCE * second
            error = contrast.std(axis=0) / math.sqrt(len(contrast))
            return np.asarray(contrast.mean(axis=0) > standard_errors * error)

        is_second_step = exceeds(np.minimum(before, gap), _PROMINENCE * two_back)
        is_second_step[:2] = False
        ends = exceeds(gap, after) & (exceeds(gap, before) | is_second_step) & self._is_common
        ends[-1:] = False  # nothing follows the last gap to compare it with
        found = self._orders(ends)
        return {order for order in found if order + 1 not in found}

    @cached_property
    def _is_common(self) -> NDArray[np.bool_]:
        """Whether four neighbourhoods in five show each gap, as those of mixed data do not."""
        return np.asarray((self.samples > self.mean[1:] / 4).mean(axis=0) > 0.8)

    def _orders(self, chosen: NDArray[np.bool_]) -> set[int]:
        return set((np.flatnonzero(chosen[: n_orders(self.k)]) + 1).tolist())
