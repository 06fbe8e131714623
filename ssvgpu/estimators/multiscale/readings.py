"""The ways in which data can show a dimension, tried from the most telling to the least."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ssvgpu.estimators.multiscale import quadrics
from ssvgpu.estimators.multiscale.growth import (
    CURVED_SLOPE,
    JUMPED,
    LEAST_SHARE,
    NOISY_SLOPE,
    ROUND_SHARE,
    fills,
    least_share,
    ratio_estimate,
)
from ssvgpu.estimators.multiscale.hull import Hull
from ssvgpu.estimators.multiscale.ladder import Ladder, Rung
from ssvgpu.estimators.multiscale.spectra import STRONG, n_orders
from ssvgpu.neighbors import Search
from ssvgpu.points import Points, TooFewRowsError
from ssvgpu.result import Verdict

# A gap this far beyond chance, just before a collapse, leaves the collapse one order in doubt.
# The edge of a cube opens less than the first, and its surface more. Where the data are known to
# curve, less will do, since the mean curvature is apt to pass for a tangent direction.
_SHOULDER, _CURVED_SHOULDER = 0.5, 0.3
# Curvature leaves the true dimension at least this share of the one by distance ratios.
_NEAR = 0.8
# Axes 300 times shorter than the rest are rounding, as in a column with a large offset.
_NEGLIGIBLE = 2 * math.log(300)
# Below this gap the noise is over 0.3 times as wide as the signal, and may as well be signal.
_CLEAR_OF_NOISE = 2.5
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
    _equations: dict[int, int] = field(default_factory=dict)

    def answer(self) -> Answer:
        """The first reading that holds."""
        return (
            self._curved()
            or self._curled()
            or self._flat()
            or self._flat_with_noise()
            or self._nearly_flat()
            or self._full()
            or self._unresolved()
        )

    def noise(self, answer: Answer) -> float | None:
        """The deviation of the noise, unless a collapse at a radius that small belies it."""
        deviation = self._noise_floor(answer)
        radii = [rung.radius for order, rung in self._collapses if order in rung.gaps.strong]
        return deviation if deviation and 2 * deviation < min(radii, default=math.inf) else None

    def _noise_floor(self, answer: Answer) -> float | None:
        """The level of the part of the overall spectrum that is only noise."""
        hull = self.hull
        if not hull.has_room_for_noise:
            return None
        if answer.verdict != "resolved":
            return hull.deviation(self._plain_order) if self._plain_order else None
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
        for order, rung in self._collapses:
            gaps, is_strong = rung.gaps, order in rung.gaps.strong
            gap = gaps.excess(order) if is_strong else gaps.mean[order]
            if gap > self.hull.gap(order) + 0.1 and (is_strong or order > self._least_order):
                shoulder = _SHOULDER if is_strong else _CURVED_SHOULDER
                return _at_collapse(order, self.ladder, self._by_ratios, shoulder)
        return None

    def _curled(self) -> Answer | None:
        """The data satisfy equations inside their hull, and the ratios bear out what they leave."""
        order = self._exact_order or self.hull.noise_order() or self.hull.rank
        if any(rung.dimension < JUMPED for rung in self.ladder.rungs):  # few clusters satisfy many
            return None
        dimension = order - self._constraints(order)
        if not (0 < dimension < order and self._uses(dimension)):
            return None
        ladder = self._denoised(order)  # too low a dimension there means more, unseen equations
        if ladder is None or ladder.fine_dimension < ROUND_SHARE * dimension:
            return None
        return Answer(dimension, dimension - (dimension >= _ALL_SURFACE), dimension)

    def _flat(self) -> Answer | None:
        """The data lie in a subspace, exactly or but for rounding, and fill it."""
        return self._filled(self._exact_order) if self._exact_order else None

    def _flat_with_noise(self) -> Answer | None:
        """The data fill their leading components, and the others have no structure."""
        hull, order = self.hull, self.hull.noise_order()
        if order is None or not (order == self._plain_order or self._uses(order)):
            return None
        answer = self._filled(order)
        if answer is None or not self._is_noise(order, order):
            return None
        if hull.gap(order) < _CLEAR_OF_NOISE:
            return answer._replace(high=hull.rank, verdict="scale-dependent")
        return answer

    def _nearly_flat(self) -> Answer | None:
        """A collapse that is as sharp overall, at an order that distance ratios bear out."""
        hull, ladder = self.hull, self.ladder
        for order in self._rivals(hull.rank):
            if any(order == nearby for nearby, _ in self._collapses):
                holds = hull.gap(order) > 2 * hull.gap(order + 1)
            else:  # it must be plain, or of an order too high for the fine rungs
                is_excused = hull.gap(order) > STRONG or order > n_orders(32)
                holds = is_excused and fills(self._clear, order, least_share(ladder, order))
            if holds:
                dimension, low, high, _ = _at_collapse(order, ladder, self._by_ratios)
                finest = self._clear.rungs[0]  # the interval takes in what its ratios say
                low, high = (
                    min(low, round(finest.dimension)),
                    max(high, round(finest.flat_dimension)),
                )
                return Answer(dimension, max(low, 1), high)
        return None

    def _full(self) -> Answer | None:
        """The data fill all of their columns, few of which are negligible."""
        hull = self.hull
        if hull.spans_rows or self._plain_order or not self._uses(hull.rank):
            return None
        answer = self._filled(hull.rank)
        # Axes that are much shorter than the others may be noise.
        long_axes = min((order for order in hull.kinks if hull.gap(order) > STRONG), default=None)
        if answer is None or long_axes is None:
            return answer
        verdict = answer.verdict if 2 * long_axes >= hull.rank else "scale-dependent"
        return answer._replace(low=min(answer.low, long_axes), verdict=verdict)

    def _unresolved(self) -> Answer:
        """No collapse stands out, and distance ratios are all there is."""
        hull = self.hull
        most = max(hull.n_columns if hull.spans_rows else hull.rank, 1)
        low, middle, high = ratio_estimate(self.ladder)
        order = self._plain_order
        if order and middle > order and (denoised := self._denoised(order)):
            low, middle = (min(value, order) for value in ratio_estimate(denoised)[:2])
        # No neighbourhood could have shown a collapse of so high an order.
        if middle > min(len(self.search.points) / 3, n_orders(256)):
            bound = max(min(round(max(low, LEAST_SHARE * middle)), hull.rank), 1)
            return Answer(bound, bound, max(most, bound), "undersampled")
        low, middle, high = (min(max(round(value), 1), most) for value in (low, middle, high))
        return Answer(middle, low, high, "scale-dependent")

    @cached_property
    def _exact_order(self) -> int | None:
        """The dimension of the hull, if nothing but rounding lies outside it."""
        hull = self.hull
        exact = (order for order in self._rivals(hull.rank) if hull.gap(order) > _NEGLIGIBLE)
        return min(exact, default=None if hull.has_room_for_noise else hull.rank)

    @cached_property
    def _plain_order(self) -> int | None:
        """The dimension of the hull, if white noise lies outside it, and beyond doubt."""
        hull, order = self.hull, self.hull.noise_order()
        is_plain = order and hull.is_white(order) and 2 * order < hull.rank
        return (
            order
            if is_plain and order and (hull.gap(order) > STRONG or self._uses(order))
            else None
        )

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
    def _collapses(self) -> list[tuple[int, Rung]]:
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
                    is_filled = fills(self._clear, order, least_share(self.ladder, order))
                if is_filled:
                    found.append((order, rung))
        return found

    def _uses(self, order: int) -> bool:
        """Whether the data, as they are, spread out over enough of that many dimensions."""
        return self.ladder.fine_dimension > LEAST_SHARE * order

    def _rivals(self, order: int) -> list[int]:
        """Collapses, nearby or overall, below an order but high enough to be the dimension."""
        orders = {*self.hull.kinks, *(nearby for nearby, _ in self._collapses)}
        return sorted(p for p in orders if self._least_order < p < order)

    def _filled(self, order: int) -> Answer | None:
        """The answer if the data fill that many leading components."""
        fine = self.ladder.fine_dimension
        ladder = self._denoised(order) if 4 * fine > order else None
        if ladder is None or self._constraints(order) > 1:
            return None
        is_doubtful = self._rivals(order) or not self._uses(order)
        if not fills(ladder, order, ROUND_SHARE if is_doubtful else least_share(ladder, order)):
            return None
        answer = _at_collapse(order, ladder, max(ladder.trend().start, fine))
        if len(self.search.points) >= quadrics.rows_needed(min(order, quadrics.MAX_ORDER)):
            return answer
        # With so few rows, curling shows at best as a dimension that rises with scale.
        trend = self.ladder.trend()
        rises = trend.slope > max(2 * trend.error, CURVED_SLOPE)
        low = min(answer.low, round(ladder.rungs[0].flat_dimension))
        return answer._replace(low=low, verdict="scale-dependent" if rises else "resolved")

    def _constraints(self, order: int) -> int:
        """How many equations the leading components satisfy, as far as the rows can show."""
        if order not in self._equations:
            hull, count = self.hull, 0
            if 1 < order <= quadrics.MAX_ORDER and len(hull.centred) >= quadrics.rows_needed(order):
                white = hull.whitened(order, quadrics.rows_wanted(order))
                count = quadrics.count_constraints(hull.backend, white)
            self._equations[order] = count
        return self._equations[order]

    def _denoised(self, order: int) -> Ladder | None:
        """The whitened ladder beyond twice the noise's reach, within which anything fills space."""
        ladder = self._whitened_ladder(order)
        return ladder and ladder.coarser_than(2 * self.hull.whitened_noise(order))

    def _is_noise(self, order: int, dimension: int) -> bool:
        """Whether each of the components just after an order adds a dimension, as noise does."""
        if self.hull.spans_rows:  # so few rows fill any space
            return True
        if self._constraints(self.hull.rank) > self._constraints(order):
            return False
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
