"""The layout of a text table, from its first lines: separator, decimal mark, title and header."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple, Self

from ssvgpu.io.errors import Refusal

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "-", "?"]
_SAMPLE_LINES = 100
_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|inf)", re.ASCII)
_WHOLE = re.compile(r"\d+")
# Digits with grouping, a currency, a percent sign or a typographic minus.
_DRESSED_NUMBER = re.compile(r"[^\w]*\d[\d.,' \xa0\u202f]*([eE]\W?\d+)?[^\w]*")


class _Line(NamedTuple):
    number: int
    """From 1. Where a quoted cell spans lines, the last of them."""
    cells: list[str]

    @property
    def n_numbers(self) -> int:
        return sum(map(_is_number, self.cells))

    def fills(self, width: int) -> bool:
        """Whether it has cells enough for a header, as a title has not."""
        return 2 * sum(map(bool, self.cells)) > width and len(self.cells) >= width - 1


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


@dataclass(frozen=True)
class Layout:
    """How to read a text table."""

    separator: str
    decimal: str
    n_skipped: int
    """The lines before the first row of data."""
    names: list[str] | None
    kinds: list[str]
    """For each column: "numbers", "text", "formatted numbers" or "empty"."""

    @classmethod
    def of(cls, file: Path) -> Self:
        """Take the separator that yields the most numbers, and find where they start."""
        with file.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
            text = list(islice(stream, _SAMPLE_LINES))
        if "\0" in "".join(text):
            raise Refusal("It is not UTF-8 text. If it is UTF-16, save it again as 'CSV UTF-8'.")
        readings = {separator: _split(text, separator) for separator in ";\t|, "}
        separator = max(readings, key=lambda s: sum(line.n_numbers for line in readings[s]))
        lines = readings[separator]
        if not (numeric := [line for line in lines if line.n_numbers]):
            raise Refusal("It holds no columns of numbers." if lines else "It has no rows.")
        width = Counter(len(line.cells) for line in numeric).most_common(1)[0][0]
        body = [line.cells for line in numeric if len(line.cells) == width]
        body = body[len(body) > 1 :]
        kinds = [_kind(column) for column in zip(*body, strict=True)]

        start = _first_numbers(lines, kinds)
        start += _is_header(lines[start].cells, body, kinds)
        headers = [
            [""] * (width - len(line.cells)) + line.cells[:width]  # R gives row names no header
            for line in lines[:start]
            if line.fills(width)
        ]
        cells = [cell for row in body for cell in row if _is_number(cell)]
        decimal = max(".,", key=lambda mark: sum(mark in cell for cell in cells))
        n_skipped = lines[start - 1].number if start else 0
        return cls(separator, decimal, n_skipped, headers[0] if headers else None, kinds)


def _split(text: list[str], separator: str) -> list[_Line]:
    reader = csv.reader(text, delimiter=separator)
    lines = (_Line(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    try:
        return [line for line in lines if any(line.cells)]
    except csv.Error:  # with the wrong separator, a long line is one cell, and too large
        return []


def _kind(cells: tuple[str, ...]) -> str:
    present = [cell for cell in cells if cell not in MISSING]
    if not present:
        return "empty"
    if 2 * sum(map(_is_number, present)) > len(present):
        return "numbers"
    is_dressed = 2 * sum(bool(_DRESSED_NUMBER.fullmatch(cell)) for cell in present) > len(present)
    is_date = all(re.fullmatch(r"\d+\.\d+\.\d{2}(\d\d)?", cell) for cell in present)
    return "formatted numbers" if is_dressed and not is_date else "text"


def _first_numbers(lines: list[_Line], kinds: list[str]) -> int:
    """The first line with numbers that is no title, such as "seed,7", nor a header with a few."""
    half, is_past_header = kinds.count("numbers") / 2, False
    for i, line in enumerate(lines):
        n, is_full = line.n_numbers, len(line.cells) == len(kinds)
        if n and (
            is_past_header or n == sum(map(bool, line.cells)) or (n >= half and (n > 1 or is_full))
        ):
            return i
        is_past_header |= is_full and line.fills(len(kinds))
    return next(i for i, line in enumerate(lines) if line.n_numbers)


def _is_header(cells: list[str], body: list[list[str]], kinds: list[str]) -> bool:
    """Whether the first line that is mostly numbers names the columns, as 0, 1, 2 or by years."""
    columns = [i for i, cell in enumerate(cells[: len(kinds)]) if _is_number(cell)]
    if not all(_WHOLE.fullmatch(cells[i]) for i in columns):
        return False
    steps = [int(cells[b]) - int(cells[a]) for a, b in pairwise(columns)]
    has_fractions = any(not _WHOLE.fullmatch(row[i].lstrip("+-")) for row in body for i in columns)
    is_count = int(cells[columns[0]]) <= 1 and set(steps) <= {1}
    if has_fractions:
        return is_count or (len(steps) > 1 and min(steps) > 0)
    return is_count and len(steps) > 1
