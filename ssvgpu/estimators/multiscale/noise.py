"""The level of the noise, where it can be told from the signal."""

import math

from ssvgpu.estimators.multiscale.evidence import Evidence
from ssvgpu.estimators.multiscale.readings import Answer


def noise_level(evidence: Evidence, answer: Answer) -> float | None:
    """The deviation of the noise, unless a collapse at a radius that small belies it."""
    deviation = _noise_floor(evidence, answer)
    radii = [rung.radius for order, rung in evidence.collapses if order in rung.gaps.strong]
    return deviation if deviation and 2 * deviation < min(radii, default=math.inf) else None


def _noise_floor(evidence: Evidence, answer: Answer) -> float | None:
    """The level of the part of the overall spectrum that is only noise."""
    hull = evidence.hull
    if not hull.has_room_for_noise:
        return None
    if answer.verdict != "resolved":
        return hull.deviation(evidence.plain_order) if evidence.plain_order else None
    # Noise follows the signal directly, or else makes up most of the spectrum.
    orders = range(answer.dimension, max(answer.high, hull.rank // 2) + 1)
    white = next(filter(hull.is_white, orders), None)
    if white and evidence.is_noise(white, answer.high):
        return hull.deviation(white)
    if hull.spans_rows:
        return None
    if uneven := hull.uneven_deviation(answer.dimension):
        return uneven
    order = hull.noise_order()
    is_noise = order is not None and order <= answer.high and evidence.is_noise(order, order)
    return hull.deviation(order) if order and is_noise else None
