"""The generalised correlation dimension."""

from typing import Any

import numpy as np

from ssvgpu.estimators.classical.pairs import PairEstimator, Pairs
from ssvgpu.parameters import check_integer

_MAX_DIMENSION = 1000


class GCD(PairEstimator):
    """The power of the bandwidth that keeps a kernel sum level (Hein and Audibert 2005).

    They average the sum over subsamples of a half, a third and so on of the rows. Over all such
    subsamples that average is the sum for all rows, which is taken here.

    Parameters
    ----------
    n_subsamples : int, default=5
        The number of sample sizes, each of which sets a bandwidth.
    n_queries, metric, backend, knn, random_state, progress
        As in `ssvgpu.estimate`.
    """

    method = "gcd"

    n_subsamples: int = 5

    def _check(self) -> None:
        check_integer("n_subsamples", self.n_subsamples, 2, 100)

    def _read(self, pairs: Pairs) -> dict[str, Any]:
        if len(pairs.distances) < 20 or np.ptp(np.quantile(pairs.nearest, [0.2, 0.8])) < 1e-9:
            raise pairs.too_few_values("GCD")
        parts = np.arange(1, min(self.n_subsamples, pairs.n_rows // 3) + 1)
        sizes = np.ceil(pairs.n_rows / parts)
        dimensions = np.arange(1, _MAX_DIMENSION + 1)[:, None]
        growth = np.log(pairs.n_rows / sizes * np.log(sizes) / np.log(pairs.n_rows))
        widths = pairs.nearest.mean() * np.exp(growth / dimensions)  # Wissel (2017), equation 3.56

        # The kernel is 1 - (distance / width)^2 within the width.
        moments = np.append(0, (pairs.counts * pairs.distances**2).cumsum())
        inside = moments[np.searchsorted(pairs.distances, widths, "right")]
        levels = np.log(pairs.within(widths) - inside / widths**2) - dimensions * np.log(widths)

        # Weighted least squares for each dimension. Its log widths are the growth over it.
        growth -= np.average(growth, weights=1 / parts)
        slopes = levels @ (growth / parts) / (growth @ (growth / parts)) * dimensions[:, 0]
        best = int(np.nanargmin(abs(slopes)))
        # The continuous value is where a line to the next slope of the other sign crosses zero.
        beside = (i for i in (best - 1, best + 1) if 0 <= i < len(slopes))
        other = next((i for i in beside if slopes[i] * slopes[best] < 0), None)
        step = (
            0 if other is None else (other - best) * slopes[best] / (slopes[best] - slopes[other])
        )
        return {"dimension": best + 1, "value": float(best + 1 + step)}
