"""Telling a table's coordinates from its ids, row numbers and labels."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssvgpu.points import MIN_POINTS

_TAGS = "ids?|idx|index|u?uid|name|labels?|class(es)?|target|category|cluster|split|timestamp"
_WEAK_TAGS = "key|row|no|nr|num|number|group|fold"  # which count only for whole numbers
_COUNTS = 0.9  # the share of whole columns from which a table is one of counts or pixels
_SHEET_CELLS, _SUMMARY_ROWS = 2**22, 4
_PANDAS_INDEX = r"unnamed: \d+|__index_level_\d+__|level_0"


def is_named_as_tag(name: str) -> bool:
    """Whether a name alone says that a column is no coordinate."""
    return re.fullmatch(f"{_TAGS}|{_PANDAS_INDEX}", name.strip().lower()) is not None


def _hints_at_tag(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    pattern = rf"(^|[\W_])({_TAGS}|{_WEAK_TAGS})\W*$|^(id|idx|index|label)[\W_]"
    return re.search(pattern, words) is not None


def _odd_names(names: Sequence[str]) -> set[int]:
    """The columns whose names break the others' pattern, as y does in px0, px1, ..., y."""
    stems = [re.sub(r"\d+", "0", name) for name in names]
    [(usual, count)] = Counter(stems).most_common(1)
    is_pattern = count >= max(4, 0.7 * len(names))
    return {i for i, stem in enumerate(stems) if is_pattern and stem != usual}


def ends_in_totals(table: Any) -> bool:
    """Whether a table of a spreadsheet's size ends in the sums or means of most of its columns."""
    if not MIN_POINTS < table.shape[0] <= _SHEET_CELLS // table.shape[1]:
        return False
    rows = table[:]
    for i in range(-min(_SUMMARY_ROWS, len(rows) - MIN_POINTS), 0):
        above, row = rows[:i], rows[i]
        sums, spreads = above.sum(axis=0), above.std(axis=0)
        telling = (spreads > 0) & (row != 0)
        for value in (sums, sums / len(above)):
            if ((abs(row - value) <= 1e-3 * spreads) & telling).sum() > max(telling.sum() / 2, 1):
                return True
    return False


class ColumnSurvey:
    """What the values in each numeric column look like, over all the blocks of all the shards."""

    def __init__(self, n_columns: int) -> None:
        self._is_whole, self._is_even = np.ones((2, n_columns), bool)
        self._low, self._high = np.full(n_columns, np.inf), np.full(n_columns, -np.inf)
        self._is_unique, self._is_rising = np.ones((2, n_columns), bool)
        self._n_rows = self._longest = 0

    def add(self, block: NDArray[Any]) -> None:
        """Take some consecutive rows into account."""
        self._n_rows, self._longest = self._n_rows + len(block), max(self._longest, len(block))
        self._low = np.minimum(self._low, block.min(axis=0))
        self._high = np.maximum(self._high, block.max(axis=0))
        whole = block[:, self._is_whole]
        self._is_whole[self._is_whole] = (whole == np.rint(whole)).all(axis=0)
        steps = np.diff(block[:, self._is_even], axis=0)
        self._is_even[self._is_even] = np.isclose(steps, steps[:1], 1e-4, 0).all(axis=0)
        self._is_unique &= self._is_whole
        self._is_rising &= self._is_whole
        rising = block[:, self._is_rising]
        self._is_rising[self._is_rising] = (rising[1:] > rising[:-1]).all(axis=0)
        ranked = np.sort(block[:, self._is_unique], axis=0)
        self._is_unique[self._is_unique] = (ranked[1:] != ranked[:-1]).all(axis=0)

    def judge(self, names: Sequence[str]) -> tuple[dict[int, str], dict[int, str]]:
        """The columns that are plainly no coordinates, and those in doubt, each with the reason."""
        if self._n_rows < MIN_POINTS:  # too few to judge by, and to estimate from
            return {}, {}
        if self._longest < MIN_POINTS:  # the steps within a few rows mean nothing
            self._is_even[:] = self._is_unique[:] = self._is_rising[:] = False
        spans, plain, doubtful = self._high - self._low, {}, {}
        for i in np.flatnonzero(self._is_whole).tolist():
            if spans[i] and (self._is_even[i] or (self._is_unique[i] and spans[i] < self._n_rows)):
                plain[i] = "row numbers"
            elif _hints_at_tag(names[i]):
                plain[i] = "ids or labels"

        rest = [i for i in np.flatnonzero(spans).tolist() if i not in plain]
        are_counts = self._is_whole[rest].sum() >= _COUNTS * len(rest)
        usual = np.median(spans[rest]) if rest else 0
        odd = _odd_names(names)
        for i in rest:
            is_outermost = i in (rest[0], rest[-1])
            if self._is_even[i]:
                doubtful[i] = "rises in even steps, as a time does"
            elif self._is_whole[i] and not are_counts:
                doubtful[i] = "holds only whole numbers, as labels and ids do"
            elif self._is_rising[i]:
                doubtful[i] = "rises from row to row, as an index does"
            elif self._is_whole[i] and spans[i] > usual * (
                8 if self._is_unique[i] or is_outermost else 1000
            ):
                doubtful[i] = "has a large whole number for each row, as ids do"
            elif self._is_whole[i] and is_outermost and self._is_label(i, usual):
                doubtful[i] = "holds a few small whole numbers, as labels do"
            elif i in odd:
                doubtful[i] = "is named unlike the others"
        return plain, doubtful

    def _is_label(self, i: int, usual_span: float) -> bool:
        return bool(self._low[i] in (-1, 0, 1) and 8 * (self._high[i] - self._low[i]) < usual_span)
