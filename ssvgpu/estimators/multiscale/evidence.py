"""The questions that the readings put to the ladder and the hull."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ssvgpu.estimators.multiscale import quadrics
from ssvgpu.estimators.multiscale.growth import (
    JUMPED,
    LEAST_SHARE,
    NOISY_SLOPE,
    fills,
    least_share,
    ratio_estimate,
)
from ssvgpu.estimators.multiscale.hull import Hull
from ssvgpu.estimators.multiscale.ladder import Ladder, Rung
from ssvgpu.estimators.multiscale.spectra import STRONG
from ssvgpu.neighbors import Search
from ssvgpu.points import Points, TooFewRowsError

# Curvature leaves the true dimension at least this share of the one by distance ratios.
_NEAR = 0.8
# Axes 300 times shorter than the rest are rounding, as in a column with a large offset.
_NEGLIGIBLE = 2 * math.log(300)
# Noise adds at least this share of its components to the dimension by ratios.
_NOISE_SHARE = 0.75
# The whitened subsample's size, and its test points.
_WHITENED_ELEMENTS, _WHITENED_ROWS, _WHITENED_QUERIES = 2**20, 2048, 1024


@dataclass
class Evidence:
    """The measurements of one data set, and what follows from them."""

    search: Search
    ladder: Ladder
    hull: Hull
    rng: np.random.Generator
    _whitened: dict[int, Ladder | None] = field(default_factory=dict)
    _equations: dict[int, int] = field(default_factory=dict)

    @cached_property
    def exact_order(self) -> int | None:
        """The dimension of the hull, if nothing but rounding lies outside it."""
        hull = self.hull
        exact = (order for order in self.rivals(hull.rank) if hull.gap(order) > _NEGLIGIBLE)
        return min(exact, default=None if hull.has_room_for_noise else hull.rank)

    @cached_property
    def plain_order(self) -> int | None:
        """The dimension of the hull, if white noise lies outside it, and beyond doubt."""
        hull, order = self.hull, self.hull.noise_order()
        if order is None or 2 * order >= hull.rank or not hull.is_white(order):
            return None
        return order if hull.gap(order) > STRONG or self.uses(order) else None

    @cached_property
    def by_ratios(self) -> float:
        """The dimension by distance ratios alone."""
        return ratio_estimate(self.ladder)[1]

    @cached_property
    def clear(self) -> Ladder:
        """The rungs that noise does not inflate."""
        is_noisy = self.ladder.trend().slope < NOISY_SLOPE
        return self.ladder.coarser_than(2 * self.hull.noise_reach) if is_noisy else self.ladder

    @property
    def least_order(self) -> float:
        """The order below which a collapse leaves out directions that count, and are not noise."""
        return _NEAR * self.clear.rungs[0].flat_dimension

    @cached_property
    def collapses(self) -> list[tuple[int, Rung]]:
        """Orders at which local volumes collapse, finest rung first.

        A collapse must be strong, or else significant and seen again on the next or previous rung.
        """
        rungs, found = self.ladder.rungs, []
        for i, rung in enumerate(rungs):
            has_jumped = any(other.dimension < JUMPED for other in rungs[i : i + 2])
            if has_jumped or (i > 1 and not rung.is_local):
                break
            strong = rung.gaps.strong
            for order in sorted(strong | (rung.gaps.peaks() if rung.is_local else set())):
                beside = (other.gaps for other in rungs[max(i - 1, 0) : i + 2] if other is not rung)
                lasts = order in strong or any(order in g.peaks(0) | g.strong for g in beside)
                if not lasts or order == self.hull.rank:
                    continue
                if order in strong:
                    is_filled = fills(self.ladder, order, LEAST_SHARE)
                else:
                    is_filled = fills(self.clear, order, least_share(self.ladder, order))
                if is_filled:
                    found.append((order, rung))
        return found

    def uses(self, order: int) -> bool:
        """Whether the data, as they are, spread out over enough of that many dimensions."""
        return self.ladder.fine_dimension > LEAST_SHARE * order

    def rivals(self, order: int) -> list[int]:
        """Collapses, nearby or overall, below an order but high enough to be the dimension."""
        orders = {*self.hull.kinks, *(nearby for nearby, _ in self.collapses)}
        return sorted(p for p in orders if self.least_order < p < order)

    def constraints(self, order: int) -> int:
        """How many equations the leading components satisfy, as far as the rows can show."""
        if order not in self._equations:
            hull, count = self.hull, 0
            if 1 < order <= quadrics.MAX_ORDER and len(hull.centred) >= quadrics.rows_needed(order):
                white = hull.whitened(order, quadrics.rows_wanted(order))
                count = quadrics.count_constraints(hull.backend, white)
            self._equations[order] = count
        return self._equations[order]

    def denoised(self, order: int) -> Ladder | None:
        """The whitened ladder beyond twice the noise's reach, within which anything fills space."""
        ladder = self._whitened_ladder(order)
        return ladder and ladder.coarser_than(2 * self.hull.whitened_noise(order))

    def is_noise(self, order: int, dimension: int) -> bool:
        """Whether each of the components just after an order adds a dimension, as noise does."""
        if self.hull.spans_rows:  # so few rows fill any space
            return True
        if self.constraints(self.hull.rank) > self.constraints(order):
            return False
        wider = min(2 * order + 8, self.hull.rank)
        ladder = self._whitened_ladder(wider)
        expected = min(dimension, self.ladder.fine_dimension) + wider - order
        return ladder is not None and ladder.fine_dimension > _NOISE_SHARE * expected

    def _whitened_ladder(self, order: int) -> Ladder | None:
        """The ladder of the leading components at equal variance, if they tell rows apart."""
        if order not in self._whitened:
            rows = self.hull.whitened(order, max(_WHITENED_ELEMENTS // order, _WHITENED_ROWS))
            try:
                points = Points.check(rows.astype(np.float32), self.hull.backend, "euclidean")
            except TooFewRowsError:
                self._whitened[order] = None
            else:
                search = Search(points, self.search.engine)
                self._whitened[order] = Ladder.climb(search, _WHITENED_QUERIES, self.rng)
        return self._whitened[order]
