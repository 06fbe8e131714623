"""The ways in which data can show a dimension, tried from the most telling to the least."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ssvgpu.estimators.multiscale.growth import (
    LEAST_SHARE,
    NOISY_SLOPE,
    ROUND_SHARE,
    fills,
    least_share,
    ratio_estimate,
)
from ssvgpu.estimators.multiscale.hull import Hull
from ssvgpu.estimators.multiscale.ladder import Ladder
from ssvgpu.estimators.multiscale.spectra import STRONG, Gaps, n_orders
from ssvgpu.neighbors import Search
from ssvgpu.points import Points, TooFewRowsError
from ssvgpu.result import Verdict

# A gap this far beyond chance, just before a collapse, leaves the collapse one order in doubt.
# The edge of a cube opens less than the first, and its surface more. Where the data are known to
# curve, less will do, since the mean curvature is apt to pass for a tangent direction.
_SHOULDER, _CURVED_SHOULDER = 0.45, 0.3
# Curvature leaves the true dimension at least this share of the one by distance ratios.
_NEAR = 0.8
# Axes 300 times shorter than the rest are rounding, as in a column with a large offset.
_NEGLIGIBLE = 2 * math.log(300)
# From this dimension on, nearly all of a body lies at its surface, which has one fewer.
_ALL_SURFACE = 10
# The whitened subsample's size, and its test points.
_WHITENED_ELEMENTS, _WHITENED_ROWS, _WHITENED_QUERIES = 2**20, 2048, 1024


class Answer(NamedTuple):
    """A dimension between the ends of its interval."""

    dimension: int
    low: int
    high: int
    verdict: Verdict = "resolved"


@dataclass
class Evidence:
    """The measurements of one data set."""

    search: Search
    ladder: Ladder
    hull: Hull
    rng: np.random.Generator
    _whitened: dict[int, Ladder | None] = field(default_factory=dict)

    def answer(self) -> Answer:
        """The first reading that holds."""
        return (
            self._curved()
            or self._flat()
            or self._flat_with_noise()
            or self._nearly_flat()
            or self._full()
            or self._unresolved()
        )

    def noise(self, answer: Answer) -> float | None:
        """The deviation of the noise, from the part of the overall spectrum that is only noise."""
        hull = self.hull
        if answer.verdict != "resolved" or not hull.has_room_for_noise:
            return None
        # Noise follows the signal directly, or else makes up most of the spectrum.
        orders = range(answer.dimension, max(answer.high, hull.rank // 2) + 1)
        white = next(filter(hull.is_white, orders), None)
        if white and self._is_noise(white, answer.high):
            return hull.deviation(white)
        if hull.spans_rows:
            return None
        if uneven := hull.uneven_deviation(answer.dimension):
            return uneven
        order = hull.noise_order()
        is_noise = order is not None and order <= answer.high and self._is_noise(order, order)
        return hull.deviation(order) if order and is_noise else None

    def _curved(self) -> Answer | None:
        """A collapse that is sharper nearby than overall: the tangent space turns."""
        for order, gaps in self._collapses:
            is_strong = order in gaps.strong
            gap = gaps.excess(order) if is_strong else gaps.mean[order]
            if gap > self.hull.gap(order) + 0.1 and (is_strong or order > self._least_order):
                shoulder = _SHOULDER if is_strong else _CURVED_SHOULDER
                return _at_collapse(order, self.ladder, self._by_ratios, shoulder)
        return None

    def _flat(self) -> Answer | None:
        """The data lie in a subspace, exactly or but for rounding, and fill it."""
        hull = self.hull
        exact = [order for order in self._rivals(hull.rank) if hull.gap(order) > _NEGLIGIBLE]
        if not exact and hull.has_room_for_noise:
            return None
        return self._filled(min(exact, default=hull.rank))

    def _flat_with_noise(self) -> Answer | None:
        """The data fill their leading components, and the others have no structure."""
        hull, order = self.hull, self.hull.noise_order()
        if order is None:
            return None
        is_plain = hull.gap(order) > STRONG and hull.is_white(order) and 2 * order < hull.rank
        if not (is_plain or self._uses(order)):
            return None
        # Within twice the noise's own reach, anything would fill the space.
        answer = self._filled(order, beyond=2 * hull.whitened_noise(order))
        return answer if answer and self._is_noise(order, order) else None

    def _nearly_flat(self) -> Answer | None:
        """A collapse that is as sharp overall, at an order that distance ratios bear out."""
        hull, ladder = self.hull, self.ladder
        for order in self._rivals(hull.rank):
            if any(order == nearby for nearby, _ in self._collapses):
                holds = hull.gap(order) > 2 * hull.gap(order + 1)
            else:  # it must be plain, or of an order too high for the fine rungs
                is_excused = hull.gap(order) > STRONG or order > n_orders(32)
                holds = is_excused and fills(self._clear, order, LEAST_SHARE)
            if holds:
                answer = _at_collapse(order, ladder, self._by_ratios)
                return answer._replace(high=max(order, round(self._clear.rungs[0].flat_dimension)))
        return None

    def _full(self) -> Answer | None:
        """The data fill all of their columns, few of which are negligible."""
        hull = self.hull
        answer = self._filled(hull.rank) if self._uses(hull.rank) and not hull.spans_rows else None
        short_axes = [order for order in hull.kinks if hull.gap(order) > STRONG]  # or noise
        return answer and answer._replace(low=min([answer.low, *short_axes]))

    def _unresolved(self) -> Answer:
        """No collapse stands out, and distance ratios are all there is."""
        hull = self.hull
        most = max(hull.n_columns if hull.spans_rows else hull.rank, 1)
        low, middle, high = ratio_estimate(self.ladder)
        # No neighbourhood could have shown a collapse of so high an order.
        if middle > min(len(self.search.points) / 3, n_orders(256)):
            bound = max(min(round(max(low, LEAST_SHARE * middle)), hull.rank), 1)
            return Answer(bound, bound, max(most, bound), "undersampled")
        low, middle, high = (min(max(round(value), 1), most) for value in (low, middle, high))
        return Answer(middle, low, high, "scale-dependent")

    @cached_property
    def _by_ratios(self) -> float:
        return ratio_estimate(self.ladder)[1]

    @cached_property
    def _clear(self) -> Ladder:
        """The rungs that noise does not inflate."""
        is_noisy = self.ladder.trend().slope < NOISY_SLOPE
        return self.ladder.coarser_than(2 * self.hull.noise_reach) if is_noisy else self.ladder

    @property
    def _least_order(self) -> float:
        """The order below which a collapse leaves out directions that count, and are not noise."""
        return _NEAR * self._clear.rungs[0].flat_dimension

    @cached_property
    def _collapses(self) -> list[tuple[int, Gaps]]:
        """Orders at which local volumes collapse, finest rung first.

        A collapse must be strong, or else significant and seen again on the next or previous rung.
        """
        rungs, found = self.ladder.rungs, []
        for i, rung in enumerate(rungs):
            if i > 1 and not rung.is_local:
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
                    is_filled = fills(self._clear, order, least_share(self.ladder, order))
                if is_filled:
                    found.append((order, rung.gaps))
        return found

    def _uses(self, order: int) -> bool:
        """Whether the data, as they are, spread out over enough of that many dimensions."""
        return self.ladder.fine_dimension > LEAST_SHARE * order

    def _rivals(self, order: int) -> list[int]:
        """Collapses, nearby or overall, below an order but high enough to be the dimension."""
        orders = {*self.hull.kinks, *(nearby for nearby, _ in self._collapses)}
        return sorted(p for p in orders if self._least_order < p < order)

    def _filled(self, order: int, beyond: float = 0) -> Answer | None:
        """The answer if the data fill that many leading components, at radii beyond a given one."""
        ladder = self._whitened_ladder(order)
        if ladder is None:
            return None
        ladder = ladder.coarser_than(beyond)
        is_doubtful = self._rivals(order) or not self._uses(order)
        if not fills(ladder, order, ROUND_SHARE if is_doubtful else least_share(ladder, order)):
            return None
        return _at_collapse(order, ladder, max(ladder.trend().start, self.ladder.fine_dimension))

    def _is_noise(self, order: int, dimension: int) -> bool:
        """Whether each of the components just after an order adds a dimension, as noise does."""
        if self.hull.spans_rows:  # so few rows fill any space
            return True
        wider = min(2 * order + 8, self.hull.rank)
        ladder = self._whitened_ladder(wider)
        expected = min(dimension, self.ladder.fine_dimension) + wider - order
        return ladder is not None and ladder.fine_dimension > 0.75 * expected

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


def _at_collapse(
    order: int, ladder: Ladder, by_ratios: float, shoulder: float = _SHOULDER
) -> Answer:
    """The answer for a collapse. If it begins an order earlier, distance ratios choose."""
    has_shoulder = any(
        rung.gaps.has_step(order - 1, shoulder)
        for rung in ladder.rungs
        if 3 * order < rung.k < rung.n_rows / 3
    )
    low = order - (has_shoulder or order >= _ALL_SURFACE)
    return Answer(order - (has_shoulder and by_ratios < order - 0.5), low, order)
