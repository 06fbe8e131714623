"""The ways in which data can show a dimension, tried from the most telling to the least."""

from typing import NamedTuple

from ssvgpu.estimators.multiscale import quadrics
from ssvgpu.estimators.multiscale.evidence import Evidence
from ssvgpu.estimators.multiscale.growth import (
    CURVED_SLOPE,
    JUMPED,
    LEAST_SHARE,
    ROUND_SHARE,
    fills,
    least_share,
    ratio_estimate,
)
from ssvgpu.estimators.multiscale.ladder import FINE_SIZES, WIDE_SIZES, Ladder
from ssvgpu.estimators.multiscale.spectra import STRONG, n_orders
from ssvgpu.result import Verdict

# A gap this far beyond chance, just before a collapse, leaves the collapse one order in doubt.
# The edge of a cube opens less than the first, and its surface more. Where the data are known to
# curve, less will do, since the mean curvature is apt to pass for a tangent direction.
_SHOULDER, _CURVED_SHOULDER = 0.5, 0.3
# A local gap counts as sharper than the hull's by this much, which is about its scatter.
_SHARPER = 0.1
# Below this gap the noise is over 0.3 times as wide as the signal, and may as well be signal.
_CLEAR_OF_NOISE = 2.5
# Data that show less than this share of their hull's dimension fill it only in name.
_FAINTEST = 0.25
# From this dimension on, nearly all of a body lies at its surface, which has one fewer.
_ALL_SURFACE = 10


class Answer(NamedTuple):
    """A dimension between the ends of its interval."""

    dimension: int
    low: int
    high: int
    verdict: Verdict = "resolved"


def read(evidence: Evidence) -> Answer:
    """The first reading that holds."""
    for reading in (_curved, _curled, _flat, _flat_with_noise, _nearly_flat, _full):
        if answer := reading(evidence):
            return answer
    return _unresolved(evidence)


def _curved(evidence: Evidence) -> Answer | None:
    """A collapse that is sharper nearby than overall: the tangent space turns."""
    for order, rung in evidence.collapses:
        gaps, is_strong = rung.gaps, order in rung.gaps.strong
        gap = gaps.excess(order) if is_strong else gaps.mean[order]
        is_sharper = gap > evidence.hull.gap(order) + _SHARPER
        if is_sharper and (is_strong or order > evidence.least_order):
            shoulder = _SHOULDER if is_strong else _CURVED_SHOULDER
            return _at_collapse(order, evidence.ladder, evidence.by_ratios, shoulder)
    return None


def _curled(evidence: Evidence) -> Answer | None:
    """The data satisfy equations inside their hull, and the ratios bear out what they leave."""
    order = evidence.exact_order or evidence.hull.noise_order() or evidence.hull.rank
    if any(rung.dimension < JUMPED for rung in evidence.ladder.rungs):  # few clusters satisfy many
        return None
    dimension = order - evidence.constraints(order)
    if not (0 < dimension < order and evidence.uses(dimension)):
        return None
    ladder = evidence.denoised(order)  # too low a dimension there means more, unseen equations
    if ladder is None or ladder.fine_dimension < ROUND_SHARE * dimension:
        return None
    return Answer(dimension, dimension - (dimension >= _ALL_SURFACE), dimension)


def _flat(evidence: Evidence) -> Answer | None:
    """The data lie in a subspace, exactly or but for rounding, and fill it."""
    return _filled(evidence, evidence.exact_order) if evidence.exact_order else None


def _flat_with_noise(evidence: Evidence) -> Answer | None:
    """The data fill their leading components, and the others have no structure."""
    hull, order = evidence.hull, evidence.hull.noise_order()
    if order is None or not (order == evidence.plain_order or evidence.uses(order)):
        return None
    answer = _filled(evidence, order)
    if answer is None or not evidence.is_noise(order, order):
        return None
    if hull.gap(order) < _CLEAR_OF_NOISE:
        return answer._replace(high=hull.rank, verdict="scale-dependent")
    return answer


def _nearly_flat(evidence: Evidence) -> Answer | None:
    """A collapse that is as sharp overall, at an order that distance ratios bear out."""
    hull, ladder = evidence.hull, evidence.ladder
    for order in evidence.rivals(hull.rank):
        if any(order == nearby for nearby, _ in evidence.collapses):
            holds = hull.gap(order) > 2 * hull.gap(order + 1)
        else:  # it must be plain, or of an order too high for the fine rungs
            is_excused = hull.gap(order) > STRONG or order > n_orders(FINE_SIZES[-1])
            holds = is_excused and fills(evidence.clear, order, least_share(ladder, order))
        if holds:
            dimension, low, high, _ = _at_collapse(order, ladder, evidence.by_ratios)
            finest = evidence.clear.rungs[0]  # the interval takes in what its ratios say
            low = max(min(low, round(finest.dimension)), 1)
            return Answer(dimension, low, max(high, round(finest.flat_dimension)))
    return None


def _full(evidence: Evidence) -> Answer | None:
    """The data fill all of their columns, few of which are negligible."""
    hull = evidence.hull
    if hull.spans_rows or evidence.plain_order or not evidence.uses(hull.rank):
        return None
    answer = _filled(evidence, hull.rank)
    # Axes that are much shorter than the others may be noise.
    long_axes = min((order for order in hull.kinks if hull.gap(order) > STRONG), default=None)
    if answer is None or long_axes is None:
        return answer
    verdict = answer.verdict if 2 * long_axes >= hull.rank else "scale-dependent"
    return answer._replace(low=min(answer.low, long_axes), verdict=verdict)


def _unresolved(evidence: Evidence) -> Answer:
    """No collapse stands out, and distance ratios are all there is."""
    hull = evidence.hull
    most = max(hull.n_columns if hull.spans_rows else hull.rank, 1)
    low, middle, high = ratio_estimate(evidence.ladder)
    order = evidence.plain_order
    if order and middle > order and (denoised := evidence.denoised(order)):
        low, middle = (min(value, order) for value in ratio_estimate(denoised)[:2])
    # No neighbourhood could have shown a collapse of so high an order.
    if middle > min(len(evidence.search.points) / 3, n_orders(WIDE_SIZES[-1])):
        bound = max(min(round(max(low, LEAST_SHARE * middle)), hull.rank), 1)
        return Answer(bound, bound, max(most, bound), "undersampled")
    low, middle, high = (min(max(round(value), 1), most) for value in (low, middle, high))
    return Answer(middle, low, high, "scale-dependent")


def _filled(evidence: Evidence, order: int) -> Answer | None:
    """The answer if the data fill that many leading components."""
    fine = evidence.ladder.fine_dimension
    ladder = evidence.denoised(order) if fine > _FAINTEST * order else None
    if ladder is None or evidence.constraints(order) > 1:
        return None
    is_doubtful = evidence.rivals(order) or not evidence.uses(order)
    if not fills(ladder, order, ROUND_SHARE if is_doubtful else least_share(ladder, order)):
        return None
    answer = _at_collapse(order, ladder, max(ladder.trend().start, fine))
    if len(evidence.search.points) >= quadrics.rows_needed(min(order, quadrics.MAX_ORDER)):
        return answer
    # With so few rows, curling shows at best as a dimension that rises with scale.
    trend = evidence.ladder.trend()
    rises = trend.slope > max(2 * trend.error, CURVED_SLOPE)
    low = min(answer.low, round(ladder.rungs[0].flat_dimension))
    return answer._replace(low=low, verdict="scale-dependent" if rises else "resolved")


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
