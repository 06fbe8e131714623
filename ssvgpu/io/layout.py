"""The layout of a text table, from its first lines: separator, decimal mark, title and header."""

import csv
import logging
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ssvgpu.io.errors import NoRows, Refusal
from ssvgpu.io.header import names_columns

_SAMPLE_LINES = 100
_MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "-", "?"}
_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|inf)", re.ASCII)
_KINDS = {
    "numbers": _NUMBER,
    "text": re.compile(r"\d+\.\d+\.\d{2}(\d\d)?"),  # dates
    "lists as text": re.compile(r"(tensor\(|array\()?\[\s*-?\d.*", re.DOTALL),
    # With grouping, a currency, a percent sign or a typographic minus.
    "formatted numbers": re.compile(r"\W*\d[\d.,' \xa0\u202f]*([eE]\W?\d+)?\W*"),
}
_log = logging.getLogger("ssvgpu")


class _Line(NamedTuple):
    number: int
    """From 1. Where a quoted cell spans lines, the last of them."""
    cells: list[str]

    @property
    def n_numbers(self) -> int:
        return sum(map(_is_number, self.cells))

    def fills(self, width: int) -> bool:
        """Whether it has cells enough for a header, as a title has not."""
        is_as_wide = len(self.cells) >= width and not any(self.cells[width:])
        return is_as_wide and 2 * (1 + sum(map(bool, self.cells[1:]))) > width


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
    """For each column: "numbers", "text", "formatted numbers", "lists as text" or "empty"."""

    @classmethod
    def of(cls, file: Path) -> Self:
        """Find the separator, the first row of data, and the header above it."""
        with file.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
            # NumPy's `savetxt` marks its header as a comment.
            text = [line.removeprefix("# ") for line in islice(stream, _SAMPLE_LINES)]
        if "\0" in "".join(text):
            raise Refusal("It is not UTF-8 text. If it is UTF-16, save it again as 'CSV UTF-8'.")
        separator, lines = _best_reading(text)
        if not (numeric := [line for line in lines if line.n_numbers]):
            raise Refusal("It holds no columns of numbers.") if len(lines) > 1 else NoRows()
        width = Counter(len(line.cells) for line in numeric).most_common(1)[0][0]
        body = [line.cells for line in numeric if len(line.cells) == width]
        body = body[len(body) > 1 :]
        kinds = [_kind(column) for column in zip(*body, strict=True)]

        start = _first_numbers(lines, kinds)
        names = _text_header(lines[:start], body, kinds)
        is_named = names is not None and 2 * len(set(names)) > width  # and not just grouped
        if not is_named and _is_header(lines[start].cells, body, kinds):
            names, start = lines[start].cells, start + 1
            if [name for name in names if name][:2] != ["0", "1"]:
                _log.warning("%s: Took line %d for the header.", file, lines[start - 1].number)
        if separator == "," and width == 2 and start and not names and "." not in str(body):
            raise Refusal("It may be one column with decimal commas, or two. Give each a header.")
        n_skipped = lines[start - 1].number if start else 0
        return cls(separator, _decimal_mark(body), n_skipped, names, kinds)


def _best_reading(text: list[str]) -> tuple[str, list[_Line]]:
    """The separator that yields the most numbers. Spaces count only where no other does."""
    readings = [(separator, _split(text, separator)) for separator in ";\t|,"]
    separator, lines = max(readings, key=lambda reading: sum(x.n_numbers for x in reading[1]))
    spaced = [] if "[" in "".join(text[1:]) else _split(text, " ")
    if 2 * sum(bool(line.n_numbers) for line in lines) >= len(lines) > 0:
        return separator, lines
    if 2 * sum(2 * line.n_numbers >= sum(map(bool, line.cells)) for line in spaced) <= len(spaced):
        return separator, lines
    if any("" in line.cells[:-1] for line in spaced if line.n_numbers > 1):
        raise Refusal("Its columns are aligned by spaces. Save it with commas or tabs between.")
    return " ", spaced


def _split(text: list[str], separator: str) -> list[_Line]:
    reader = csv.reader(text, delimiter=separator)
    lines = (_Line(reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    try:
        return [line for line in lines if any(line.cells)]
    except csv.Error:  # with the wrong separator, a long line is one cell, and too large
        return []


def _kind(cells: tuple[str, ...]) -> str:
    present = [cell for cell in cells if cell not in _MISSING]
    if not present:
        return "empty"
    for kind, pattern in _KINDS.items():
        if 2 * sum(bool(pattern.fullmatch(cell)) for cell in present) > len(present):
            return kind
    return "text"


def _decimal_mark(body: list[list[str]]) -> str:
    numbers = [cell for row in body for cell in row if _is_number(cell)]
    with_comma = [cell for cell in numbers if "," in cell]
    if len(with_comma) <= sum("." in cell for cell in numbers):
        return "."
    if all(re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", cell) for cell in with_comma):
        raise Refusal(
            f"The comma in {with_comma[0]!r} may group thousands, or start the decimals. Save the "
            "numbers without grouping, and with decimal points."
        )
    return ","


def _first_numbers(lines: list[_Line], kinds: list[str]) -> int:
    """The first line with numbers that is no title, such as "seed,7", nor a header with a few."""
    half, is_past_header = kinds.count("numbers") / 2, False
    for i, line in enumerate(lines):
        n, is_full = line.n_numbers, len(line.cells) == len(kinds)
        judged = (
            c
            for c, kind in zip(line.cells, kinds, strict=False)
            if kind == "numbers" or not is_past_header
        )
        is_bare = all(_is_number(cell) or cell in _MISSING for cell in judged)
        is_mostly_numbers = n >= half and (is_full or n > 1)
        if (is_bare and is_full) or (n and (is_past_header or is_mostly_numbers)):
            return i
        is_past_header |= line.fills(len(kinds))
    return next(i for i, line in enumerate(lines) if line.n_numbers)


def _text_header(lines: list[_Line], body: list[list[str]], kinds: list[str]) -> list[str] | None:
    """The header among the lines above the numbers. Titles come first, and units repeat."""
    width, firsts = len(kinds), [row[0] for row in body]
    headers = [line.cells[:width] for line in lines if line.fills(width)]
    has_row_names = len(set(firsts)) == len(body) and (
        kinds[0] == "text" or "".join(firsts).isdigit()
    )
    if lines and lines[-1].fills(width - 1):
        if kinds[-1] == "empty":  # only the rows end in a separator
            headers.append([*lines[-1].cells[: width - 1], ""])
        elif has_row_names:  # R gives those no header
            headers.append(["", *lines[-1].cells[: width - 1]])
    return max(reversed(headers), key=lambda cells: len(set(cells)), default=None)


def _is_header(cells: list[str], body: list[list[str]], kinds: list[str]) -> bool:
    """Whether the first line that is mostly numbers names the columns."""
    if len(cells) != len(kinds):
        return False
    columns = [i for i, kind in enumerate(kinds) if kind == "numbers"]
    is_over_index = not cells[0] and "".join(row[0] for row in body).isdigit()
    if is_over_index or any(cells[i].isidentifier() and cells[i] not in _MISSING for i in columns):
        return True
    columns = [i for i in columns if _is_number(cells[i])]
    line, *below = ([_value(row[i]) for i in columns] for row in [cells, *body])
    return bool(columns) and names_columns(np.array(line), np.array(below))


def _value(cell: str) -> float:
    return float(cell.replace(",", ".")) if _is_number(cell) else np.nan
