"""Telling a table's coordinates from its ids, row numbers and labels."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvgpu.points import MIN_POINTS

_TAGS = (
    "id|ids|idx|index|key|uid|uuid|row|no|nr|num|number|name|label|labels|class|classes|target"
    "|category|cluster|group|split|fold|timestamp"
)
_COUNTS = 0.9  # the share of whole columns from which a table is one of counts or pixels
_SHEET_CELLS = 2**24
_PANDAS_INDEX = r"unnamed: \d+|__index_level_\d+__|level_0"


def is_named_as_tag(name: str) -> bool:
    """Whether a name alone says that a column is no coordinate."""
    return re.fullmatch(f"{_TAGS}|{_PANDAS_INDEX}", name.strip().lower()) is not None


def _ends_as_tag(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return re.search(rf"[\W_]({_TAGS})\W*$", words) is not None


def ends_in_totals(table: Any) -> bool:
    """Whether a table of a spreadsheet's size ends in the sums or means of most of its columns."""
    if not MIN_POINTS < table.shape[0] <= _SHEET_CELLS // table.shape[1]:
        return False
    rows = table[:]
    sums, last = rows[:-1].sum(axis=0), rows[-1]
    telling = (np.ptp(rows, axis=0) > 0) & (last != 0)
    slack = 1e-3 * rows[:-1].std(axis=0)
    matches = ((abs(last - value) <= slack) & telling for value in (sums, sums / (len(rows) - 1)))
    return any(match.sum() > max(telling.sum() / 2, 1) for match in matches)


class ColumnSurvey:
    """What the values in each numeric column look like, over all the blocks of all the shards."""

    def __init__(self, n_columns: int) -> None:
        self._is_whole, self._is_even = np.ones((2, n_columns), bool)
        self._low, self._high = np.full(n_columns, np.inf), np.full(n_columns, -np.inf)
        self._is_unique, self._n_rows = np.ones(n_columns, bool), 0

    def add(self, block: NDArray[Any]) -> None:
        """Take some consecutive rows into account."""
        self._n_rows += len(block)
        self._low = np.minimum(self._low, block.min(axis=0))
        self._high = np.maximum(self._high, block.max(axis=0))
        whole = block[:, self._is_whole]
        self._is_whole[self._is_whole] = (whole == np.rint(whole)).all(axis=0)
        steps = np.diff(block[:, self._is_even], axis=0)
        self._is_even[self._is_even] = np.isclose(steps, steps[:1], 1e-4, 0).all(axis=0)
        self._is_unique &= self._is_whole
        ranked = np.sort(block[:, self._is_unique], axis=0)
        self._is_unique[self._is_unique] = (ranked[1:] != ranked[:-1]).all(axis=0)

    def judge(self, names: Sequence[str]) -> tuple[dict[int, str], dict[int, str]]:
        """The columns that are plainly no coordinates, and those in doubt, each with the reason."""
        if self._n_rows < MIN_POINTS:  # too few to judge by, and to estimate from
            return {}, {}
        spans, plain, doubtful = self._high - self._low, {}, {}
        for i in np.flatnonzero(self._is_whole).tolist():
            if spans[i] and (self._is_even[i] or (self._is_unique[i] and spans[i] < self._n_rows)):
                plain[i] = "row numbers"
            elif _ends_as_tag(names[i]):
                plain[i] = "ids or labels"

        rest = [i for i in np.flatnonzero(spans).tolist() if i not in plain]
        are_counts = self._is_whole[rest].sum() >= _COUNTS * len(rest)
        usual = np.median(spans[rest]) if rest else 0
        for i in rest:
            if self._is_even[i]:
                doubtful[i] = "rises in even steps, as a time does"
            elif self._is_whole[i] and not are_counts:
                doubtful[i] = "holds only whole numbers, as labels and ids do"
            elif self._is_unique[i] and spans[i] > 8 * usual:
                doubtful[i] = "has a large whole number for each row, as ids do"
            elif self._is_whole[i] and i in (rest[0], rest[-1]) and self._is_label(i, usual):
                doubtful[i] = "holds a few small whole numbers, as labels do"
        return plain, doubtful

    def _is_label(self, i: int, usual_span: float) -> bool:
        return bool(self._low[i] in (-1, 0, 1) and 8 * (self._high[i] - self._low[i]) < usual_span)
