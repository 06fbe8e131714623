"""Answers, in plain numbers."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias

from ssvgpu.optional import require
from ssvgpu.text import as_html, as_table

Verdict: TypeAlias = Literal["resolved", "scale-dependent", "ambiguous", "undersampled"]

_FRAME_COLUMNS = ("verdict", "lower_bound", "noise", "n_points", "value", "standard_error")
_FAR = 1.4  # the factor between the answer and the finest scale that calls for an explanation


@dataclass(frozen=True)
class Scale:
    """The dimension at one radius.

    Attributes
    ----------
    radius : float
        The median distance to the farthest neighbour, in the data's units.
    dimension : float
        The method's estimate at that radius.
    n_neighbors, n_rows : int
        The size of the neighbourhoods, and of the subsample that they were taken from.
    """

    radius: float
    dimension: float
    n_neighbors: int
    n_rows: int


@dataclass(frozen=True, kw_only=True, repr=False)
class Estimate:
    """The intrinsic dimension of a data set, and how it was found.

    Attributes
    ----------
    dimension : int or float
        The estimate, whole for the SSV methods. ``int(result)`` rounds it.
    value : float
        A continuous estimate, for comparing layers and checkpoints. ``float(result)`` is this.
    standard_error : float or None
        How much ``value`` would move with another sample of as many rows, apart from any bias.
        SSV1, SSV2, CD and GCD give none.
    probabilities : dict of int to float
        The default method's probability of each dimension, without those below 1 in 10,000.
    interval : (low, high) or None
        A 90% interval, with both ends included. The default method's allows for its bias, and
        only it gives a verdict and the noise. Any other's is for sampling error alone.
    verdict : {"resolved", "scale-dependent", "ambiguous", "undersampled"} or None
        Whether the data show one dimension, show none, fit two readings, or are too few to give
        more than a lower bound. `advice` says what to report.
    alternative : int or None
        The dimension by the less likely reading, if the verdict is ambiguous.
    scales : tuple of Scale
        The dimension at each radius, from fine to coarse: multiscale, CD and GRIDE.
    noise : float or None
        The standard deviation of the noise in one column, where it can be told from the signal.
    leading_share : float or None
        The share of the variance in the first principal component, from the default method. Far
        outliers are left out of it, and so are the gaps between clusters that lie very far apart.
    lower_bound : bool
        True if the search ran out, at ``max_dimension`` or for lack of rows, so that the data
        have at least this dimension.
    method, metric, backend, knn : str
        What was used, with every ``"auto"`` resolved.
    n_points : int
        The number of distinct rows.
    n_duplicates : int
        The number of rows dropped because they repeat an earlier one.
    near_copies : float
        The share of the test points that had near copies, which were then set aside.
    n_queries : int
        The number of test points behind the decision.
    q : tuple of float
        For the SSV methods, ``q[d - 1]`` is the mean simplex volume at test dimension d, over that
        in a d-ball. The curve ends at the first value below ``1 - tolerance``, or 0.95. For SSV2
        and the default it is the least ratio over the simplex sizes, among 12 neighbours.
    q_wide : tuple of float
        The same for SSV2's larger neighbourhoods if its third stage ran, and otherwise empty.
        It starts as ``q`` does, since the first two stages use only the smaller ones.
    """

    dimension: float
    value: float = math.nan
    standard_error: float | None = None
    probabilities: dict[int, float] = field(default_factory=dict, hash=False)
    interval: tuple[float, float] | None = None
    verdict: Verdict | None = None
    alternative: int | None = None
    scales: tuple[Scale, ...] = ()
    noise: float | None = None
    leading_share: float | None = None
    lower_bound: bool = False
    method: str
    metric: str
    backend: str
    knn: str
    n_points: int
    n_duplicates: int
    near_copies: float = 0.0
    n_queries: int
    q: tuple[float, ...] = ()
    q_wide: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if math.isnan(self.value):  # most methods' dimension is continuous already
            object.__setattr__(self, "value", float(self.dimension))

    def __float__(self) -> float:
        return self.value

    def __int__(self) -> int:
        return round(self.dimension)

    @property
    def advice(self) -> str:
        """A few sentences on what to report, and why."""
        return " ".join([self._what_to_report(), *self._remarks()])

    def _what_to_report(self) -> str:
        if self.lower_bound:
            return (
                f"Report a dimension of at least {self.dimension}: measuring more takes more rows, "
                "or a higher max_dimension if one was set."
            )
        if self.interval is None or self.verdict is None:
            return (
                f"Report a dimension of {self.dimension:.4g}, and name the method ({self.method})."
            )
        low, high = self.interval
        if self.verdict == "resolved":
            return f"Report a dimension of {self.dimension} (90% interval {low} to {high})."
        if self.alternative is not None:
            fewer, more = sorted([int(self), self.alternative])
            both = (
                f"Two readings fit the data: a dimension of {self.dimension}, or else "
                f"{self.alternative} (90% interval {low} to {high}). Report both."
            )
            if more == fewer + 1:
                return both
            return (
                f"{both} It is {fewer} if the shorter directions are only noise or bends, and "
                f"{more} if they count. If parts of the data may differ in dimension, try stratify."
            )
        if self.noise is not None:
            return (
                f"Report about {self.dimension} dimensions ({low} to {high}) above noise of "
                f"{self.noise:.2g}, which hides all finer scales."
            )
        return (
            f"The data show no single dimension. Report about {self.dimension} ({low} to {high}) "
            f"for {self.n_points:,} rows, and compare only samples of that size."
        )

    def _remarks(self) -> Iterator[str]:
        """Why the default's answer is not what the variance, or the distances alone, suggest."""
        if self.leading_share is None or self.lower_bound:
            return
        is_alone = self.dimension == 1 and self.noise is not None
        if self.leading_share > (0.9 if is_alone else max(0.5, 1.5 / self.dimension)):
            others = "and the rest were taken for noise" if is_alone else "but others count too"
            yield (
                f"One direction holds {min(self.leading_share, 0.99):.0%} of the variance, "
                f"{others}. If the columns differ in their units, standardise them."
            )
        finest = self.scales[0].dimension
        start = f"Distances at the finest scale alone suggest {finest:.3g},"
        if finest > _FAR * self.value:
            cause = "noise fills" if self.noise else "bends or noise fill"
            yield f"{start} because {cause} further directions at that scale."
        elif finest < self.value / _FAR:
            yield f"{start} which short axes, heavy tails or clusters make too low."

    def to_dict(self) -> dict[str, Any]:
        """All the attributes and the advice, as values that JSON can hold. Its keys are text."""
        probabilities = {str(p): share for p, share in self.probabilities.items()}
        fields = asdict(self) | {"probabilities": probabilities, "advice": self.advice}
        return {
            k: list(value) if isinstance(value, tuple) else value for k, value in fields.items()
        }

    def plot(self, ax: Any = None) -> Any:
        """Draw what the answer rests on, and return the Matplotlib ``Axes``.

        That is `ssvgpu.plot.scales`, or for SSV1 and SSV2 `ssvgpu.plot.q_curve`. A method with
        neither shows its dimension and interval.
        """
        from ssvgpu import plot

        if self.scales or self.q:
            return (plot.scales if self.scales else plot.q_curve)(self, ax)
        return plot.comparison({self.method: self}, ax)

    def summary(self) -> list[tuple[str, str]]:
        """What a reader wants to know, as pairs of a label and a text."""
        repeats = f", and {self.n_duplicates:,} repeats" if self.n_duplicates else ""
        error = f" +/- {self.standard_error:.2f}" if self.standard_error is not None else ""
        is_between = abs(self.value - self.dimension) > 0.005
        rows = [
            ("dimension", f"{'at least ' * self.lower_bound}{self.dimension:.4g}"),
            ("or else", self.alternative),
            ("continuous value", is_between and f"{self.value:.2f}{error}"),
            ("90% interval", self.interval and "{:.4g} to {:.4g}".format(*self.interval)),
            ("verdict", self.verdict),
            ("noise", self.noise and f"{self.noise:.2g} in each column"),
            ("rows", f"{self.n_points:,} distinct{repeats}"),
            ("near copies", self.near_copies and f"{self.near_copies:.0%} of the rows, set aside"),
            ("method", f"{self.method}, {self.metric}, on {self.backend}"),
        ]
        return [(label, str(text)) for label, text in rows if text]

    def _repr_html_(self) -> str:
        return as_html(self.summary(), caption=self.advice)

    def __repr__(self) -> str:
        bound = (
            f">={self.dimension} (a lower bound)" if self.lower_bound else f"={self.dimension:.5g}"
        )
        trust = (
            f", interval=({self.interval[0]:.4g}, {self.interval[1]:.4g})" if self.interval else ""
        )
        trust += f", verdict={self.verdict!r}" if self.verdict else ""
        dropped = f", n_duplicates={self.n_duplicates}" if self.n_duplicates else ""
        return (
            f"Estimate(dimension{bound}{trust}, method={self.method!r}, n_points={self.n_points}"
            f"{dropped}, backend={self.backend!r}, knn={self.knn!r})"
        )


class Estimates(dict[Hashable, Estimate]):
    """A dictionary of estimates, by method, class or layer. It prints as a table."""

    def _rows(self) -> list[tuple[str, ...]]:
        rows: list[tuple[str, ...]] = [("", "dimension", "90% interval", "test points", "verdict")]
        for name, e in self.items():
            interval = "{:.4g} to {:.4g}".format(*e.interval) if e.interval else ""
            dimension = f"{'>= ' * e.lower_bound}{e.dimension:.4g}"
            rows.append((str(name), dimension, interval, str(e.n_queries), e.verdict or ""))
        return rows

    def __repr__(self) -> str:
        return as_table(self._rows())

    def _repr_html_(self) -> str:
        return as_html(self._rows(), has_header=True)

    def plot(self, ax: Any = None) -> Any:
        """Draw `ssvgpu.plot.comparison`, and return the Matplotlib ``Axes``."""
        from ssvgpu import plot

        return plot.comparison(self, ax)

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Each estimate's `Estimate.to_dict`, under its name as text."""
        return {str(name): result.to_dict() for name, result in self.items()}

    def to_frame(self) -> Any:
        """A pandas data frame with a row for each estimate."""
        pandas = require("pandas", "to_frame()", "pip install pandas")
        rows = (
            {
                "dimension": e.dimension,
                **dict(zip(("low", "high"), e.interval or (None, None), strict=True)),
                **{name: getattr(e, name) for name in _FRAME_COLUMNS},
            }
            for e in self.values()
        )
        columns = ["dimension", "low", "high", *_FRAME_COLUMNS]
        return pandas.DataFrame(rows, index=list(self), columns=columns)
