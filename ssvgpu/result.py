"""`Estimate`: the answer, in plain numbers."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True, repr=False)
class Estimate:
    """The intrinsic dimension of a data set, and how it was found.

    Attributes
    ----------
    dimension : int
        The estimate. ``int(result)`` gives it too.
    lower_bound : bool
        True if the search ran out, at ``max_dimension`` or for lack of rows, so that the data
        have at least this dimension.
    method, metric, backend, knn : str
        What was used, with every ``"auto"`` resolved.
    n_points : int
        The number of distinct rows.
    n_duplicates : int
        The number of rows dropped because they repeat an earlier one.
    n_queries : int
        The number of test points behind the decision.
    q : tuple of float
        ``q[d - 1]`` is the mean simplex volume at test dimension d, over that expected in a
        d-ball. The curve ends at the first value below ``1 - tolerance``. For SSV2 it is the
        least ratio over the simplex sizes, in the smaller neighbourhoods.
    q_wide : tuple of float
        The same for SSV2's larger neighbourhoods if its third stage ran, and otherwise empty.
        It starts as ``q`` does, since the first two stages use only the smaller ones.
    """

    dimension: int
    lower_bound: bool = False
    method: str
    metric: str
    backend: str
    knn: str
    n_points: int
    n_duplicates: int
    n_queries: int
    q: tuple[float, ...] = ()
    q_wide: tuple[float, ...] = ()

    def __int__(self) -> int:
        return round(self.dimension)

    def to_dict(self) -> dict[str, Any]:
        """All the attributes, as values that JSON can hold."""
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(self).items()
        }

    def __repr__(self) -> str:
        bound = f">={self.dimension} (a lower bound)" if self.lower_bound else f"={self.dimension}"
        dropped = f", n_duplicates={self.n_duplicates}" if self.n_duplicates else ""
        return (
            f"Estimate(dimension{bound}, method={self.method!r}, n_points={self.n_points}"
            f"{dropped}, backend={self.backend!r}, knn={self.knn!r})"
        )
