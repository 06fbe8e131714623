"""From tables to matrices: choosing the columns, and checking every cell."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from ssvgpu.io.columns import Columns, as_ranges, check_width, choose_columns, choose_key, listing
from ssvgpu.io.errors import FileError, NoRows, Refusal, reading
from ssvgpu.io.features import ColumnSurvey, ends_in_totals, is_named_as_tag
from ssvgpu.io.lazy import Lazy, Spool, by_position, with_columns
from ssvgpu.io.paths import kind_of
from ssvgpu.io.sources import Table, parquet_table, text_table
from ssvgpu.progress import each
from ssvgpu.stages import stage

_BURIED = ("lists as text", "lists inside records")
_log = logging.getLogger("ssvgpu")


@stage("transfer")
def read_tables(
    files: list[Path], key: str | None, columns: Columns | None, label: str | None, spool: Spool
) -> tuple[list[tuple[Path, Any]], list[Any], list[str] | None]:
    """Each file's matrix, all the labels, and the columns' names unless they come from a list.

    The first file's columns are sought in the others.
    """
    open_table = parquet_table if kind_of(files[0]) == "parquet" else text_table

    def open_all() -> Iterator[tuple[Path, Table]]:
        for file in files:
            with reading(file), suppress(NoRows):
                yield file, open_table(file)

    if not (tables := list(open_all())):
        raise FileError(f"{files[0]}: {NoRows()}")
    first_file, first = tables[0]
    with reading(first_file):
        by = [] if label is None else choose_columns([label], first.names)[:1]
        chosen, left_out = _choose(first, key, columns, by)
    is_list = first.kinds[chosen[0]] == "lists"
    survey = ColumnSurvey(len(chosen)) if columns is None and not is_list else None
    labels: list[Any] = []

    def read(item: tuple[Path, Table]) -> Lazy:
        file, table = item
        with reading(file):
            numbers, others = (_find(table, first, wanted, first_file) for wanted in (chosen, by))
            part = _decode(table, numbers, others, spool, survey, labels)
            if kind_of(file) == "text" and ends_in_totals(part):
                raise Refusal("Its last rows hold the columns' totals or means. Remove them.")
            return part

    parts = each(read, tables)
    with reading(first_file):
        if survey:
            dropped = _settle(survey, first.names, chosen, left_out)
            parts = [
                with_columns(p, [i for i in range(len(chosen)) if i not in dropped]) for p in parts
            ]
        elif key is not None:
            parts = [by_position(part, columns) for part in parts]
        elif columns is None and 0 < parts[0].shape[1] <= first.kinds.count("numbers") - 2:
            raise Refusal(
                f"It has both lists, in {_name(first.names, chosen[0])}, and more columns of "
                "numbers. Choose with --key or --columns."
            )
    if left_out:
        names = (f"{_name(first.names, i)} ({why})" for i, why in sorted(left_out.items()))
        _log.warning("%s: Left out %s.", first_file, listing(names))
    kept = None if is_list else [first.names[i] for i in chosen if i not in left_out]
    return [(file, part) for (file, _), part in zip(tables, parts, strict=True)], labels, kept


def _name(names: list[str], i: int) -> str:
    return f"column {names[i]!r}" if names[i] and names[i] != str(i) else f"column {i}"


def _choose(
    table: Table, key: str | None, columns: Columns | None, by: list[int]
) -> tuple[list[int], dict[int, str]]:
    """The columns to read, and the others with the reason, as far as names and types tell."""
    names, kinds = table.names, table.kinds
    every = [i for i in range(len(names)) if i not in by]
    if columns is not None and key is None:
        if not (chosen := [i for i in choose_columns(columns, names) if i not in by]):
            raise Refusal("The labels cannot be the only column of coordinates too.")
        if odd := [i for i in chosen if kinds[i] in ("text", "no numbers", *_BURIED)]:
            raise Refusal(f"Its {_name(names, odd[0])} holds {kinds[odd[0]]}.")
        return chosen, {}
    if lists := {names[i]: "lists" for i in every if kinds[i] == "lists"}:
        chosen = [names.index(choose_key(key, list(lists), lists))]
        return chosen, {i: "not the embedding" for i in every if i not in chosen}
    if key is not None:
        raise Refusal(f"It has no list column {key!r}. Choose among its columns with --columns.")

    if buried := [i for i in every if kinds[i] in _BURIED]:
        raise Refusal(
            f"Its {_name(names, buried[0])} holds {kinds[buried[0]]}. Save those as a list column "
            "in Parquet, or name other columns with --columns."
        )
    tags = [i for i in every if is_named_as_tag(names[i])]
    if dressed := [i for i in every if kinds[i] == "formatted numbers" and i not in tags]:
        raise Refusal(
            f"Its {_name(names, dressed[0])} holds numbers with signs or grouping, such as $5, 5% "
            "or 1,000.5. Save them as plain numbers, or leave it out with --columns."
        )
    if not (chosen := [i for i in every if kinds[i] == "numbers" and i not in tags]):
        raise Refusal("It holds no columns of coordinates. Name them with --columns.")
    others = (i for i in every if i not in chosen and (names[i] or kinds[i] != "empty"))
    return chosen, {i: "by its name" if kinds[i] == "numbers" else kinds[i] for i in others}


def _find(table: Table, first: Table, wanted: list[int], first_file: Path) -> list[int]:
    if table.names == first.names:
        return wanted
    width, expected = (len(t.names) - t.kinds.count("an index") for t in (table, first))
    check_width(width, expected, first_file)
    positions = {name: i for i, name in enumerate(table.names)}
    if len(positions) < len(table.names):
        raise Refusal(f"Its columns differ from those of {first_file}, and some share a name.")
    if missing := [i for i in wanted if first.names[i] not in positions]:
        raise Refusal(f"It lacks {_name(first.names, missing[0])} of {first_file}.")
    return [positions[first.names[i]] for i in wanted]


def _decode(
    table: Table,
    numbers: list[int],
    others: list[int],
    spool: Spool,
    survey: ColumnSurvey | None,
    labels: list[Any],
) -> Lazy:
    """Write a table's numbers to the spool, and add to the survey and the labels."""
    n_rows, widths, dtype = 0, dict[int, int](), np.dtype(np.float32)

    def blocks() -> Iterator[NDArray[Any]]:
        nonlocal n_rows, dtype
        for columns in table.batches(numbers, others):
            if not len(columns[0]):
                continue
            pieces = []
            for i, column in zip(numbers, columns, strict=False):
                pieces.append(_values(column, widths.get(i), _name(table.names, i), n_rows))
                widths[i] = pieces[-1].shape[1]
            block = np.ascontiguousarray(pieces[0] if len(pieces) == 1 else np.hstack(pieces))
            n_rows, dtype = n_rows + len(block), block.dtype
            if survey:
                survey.add(block)
            for column in columns[len(numbers) :]:
                labels.extend(column.to_pylist())
            yield block

    position = spool.write(blocks())
    return spool.array(position, (n_rows, sum(widths.values())), dtype)


def _values(column: Any, width: int | None, name: str, n_before: int) -> NDArray[Any]:
    """A column of numbers, or of lists of one length, as a matrix."""
    n = len(column)
    column = column.storage if isinstance(column, pa.ExtensionArray) else column

    def refuse(is_bad: Any, problem: str) -> None:
        if (at := compute.index(is_bad, True).as_py()) >= 0:
            raise Refusal(
                f"Its {name} {problem} in data row {n_before + at * n // len(is_bad) + 1:,}."
            )

    while True:
        if column.null_count:
            refuse(column.is_null(), "has a missing value or an empty cell")
        if not pa.types.is_nested(column.type):
            break
        lengths = compute.list_value_length(column)
        refuse(compute.equal(lengths, 0), "has a missing value or an empty cell")
        refuse(compute.not_equal(lengths, lengths[0]), "is ragged: a list has another length")
        column = column.flatten()
    if width not in (None, len(column) // n):
        refuse(pa.array([True] * n), "is ragged: a list has another length")
    if not pa.types.is_integer(column.type) and not pa.types.is_floating(column.type):
        column = column.cast(pa.uint8() if pa.types.is_boolean(column.type) else pa.float64())
    values: NDArray[Any] = column.to_numpy()
    if not (is_finite := np.isfinite(values)).all():
        refuse(pa.array(~is_finite), "holds NaN or infinity")
    return values.reshape(n, -1)


def _settle(
    survey: ColumnSurvey, names: list[str], chosen: list[int], left_out: dict[int, str]
) -> dict[int, str]:
    """Add the columns that their values rule out to those left out, and ask about any in doubt."""
    plain, doubtful = survey.judge([names[i] for i in chosen])
    left_out |= {chosen[i]: why for i, why in plain.items()}
    kept = [column for i, column in enumerate(chosen) if i not in plain]
    if not kept:
        raise Refusal("It holds no columns of coordinates. Name them with --columns.")
    if doubtful:
        sure = [column for i, column in enumerate(chosen) if i not in plain | doubtful]
        reasons = listing(f"{_name(names, chosen[i])} {why}" for i, why in doubtful.items())
        leave = f", or --columns {as_ranges(sure)} to leave that out" if sure else ""
        raise Refusal(f"Its {reasons}. Pass --columns {as_ranges(kept)} to take that too{leave}.")
    return plain
