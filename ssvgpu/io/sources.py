"""Parquet and text files as Arrow columns, a batch at a time."""

import re
from collections.abc import Callable, Iterator
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import compute, csv, parquet

from ssvgpu.io.errors import Refusal
from ssvgpu.io.layout import Layout

_BATCH_BYTES = 2**24


class Table(NamedTuple):
    """A file's columns."""

    names: list[str]
    kinds: list[str]
    """Those of `Layout`, or "lists", "lists inside records", "flags", "an index", "no numbers"."""
    batches: Callable[[list[int], list[int]], Iterator[list[Any]]]
    """Takes the positions of columns to read as numbers, and of some to read as they are."""


def parquet_table(file: Path) -> Table:
    """A Parquet file. Its pages are read one by one, however large a row group is."""
    schema = parquet.read_schema(file)
    index = (schema.pandas_metadata or {}).get("index_columns", [])

    def batches(numbers: list[int], others: list[int]) -> Iterator[list[Any]]:
        names = [schema.names[i] for i in numbers + others]
        with parquet.ParquetFile(file, buffer_size=2**16, pre_buffer=False) as opened:
            size = max(2**20 // len(names), 1024) if len(numbers) > 1 else 1024
            for batch in opened.iter_batches(size, columns=names, use_threads=False):
                yield [batch[name] for name in names]

    kinds = ["an index" if field.name in index else _kind(field.type) for field in schema]
    return Table(schema.names, kinds, batches)


def _kind(of: Any) -> str:
    if isinstance(of, pa.BaseExtensionType):
        return _kind(of.storage_type)
    if pa.types.is_list(of) or pa.types.is_large_list(of) or pa.types.is_fixed_size_list(of):
        return "lists" if _kind(of.value_type) in ("numbers", "flags", "lists") else "no numbers"
    if pa.types.is_struct(of) and any(_kind(field.type) == "lists" for field in of):
        return "lists inside records"
    if pa.types.is_boolean(of):
        return "flags"
    is_number = pa.types.is_integer(of) or pa.types.is_floating(of) or pa.types.is_decimal(of)
    return "numbers" if is_number else "no numbers"


def text_table(file: Path) -> Table:
    """A CSV or TSV file. Without a header, its columns are named by their positions."""
    layout = Layout.of(file)
    positions = [str(i) for i in range(len(layout.kinds))]
    names = layout.names or positions

    def batches(numbers: list[int], others: list[int]) -> Iterator[list[Any]]:
        ragged = []

        def on_odd_row(row: Any) -> str:
            if not row.text.strip(f' \t"{layout.separator}'):
                return "skip"
            ragged.append(row)
            return "error"

        types = dict.fromkeys(positions, pa.binary()) | {str(i): pa.float64() for i in numbers}
        size = max(_BATCH_BYTES // 4, 2**12 * len(names))
        options = (
            csv.ReadOptions(
                use_threads=False,
                block_size=size,
                skip_rows=layout.n_skipped,
                column_names=positions,
            ),
            csv.ParseOptions(
                delimiter=layout.separator, newlines_in_values=True, invalid_row_handler=on_odd_row
            ),
            csv.ConvertOptions(
                column_types=types,
                null_values=[""],
                strings_can_be_null=True,
                decimal_point=layout.decimal,
            ),
        )
        try:
            with csv.open_csv(file, *options) as reader:
                for batch in reader:
                    columns = _without_blank_rows(batch).columns
                    _check_text(columns, layout, names)
                    yield [columns[i] for i in numbers + others]
        except pa.ArrowInvalid as error:
            raise _explain(error, ragged, names) from None

    kinds = list(layout.kinds)
    if layout.names and not names[0] and kinds[0] == "numbers":
        kinds[0] = "an index"
    return Table(names, kinds, batches)


def _without_blank_rows(batch: Any) -> Any:
    if not batch.columns[0].null_count:
        return batch
    return batch.filter(reduce(compute.or_, map(compute.is_valid, batch.columns)))


def _check_text(columns: list[Any], layout: Layout, names: list[str]) -> None:
    """Refuse what would be lost in the columns that are not read as numbers."""
    separator, number = re.escape(layout.separator), r"-?[0-9][-+0-9.,eE]*"
    swallowed = (
        rf"{separator}{number}{separator}{number}\r?\n|\n{number}{separator}{number}{separator}"
    )
    for column, kind, name in zip(columns, layout.kinds, names, strict=True):
        if not pa.types.is_binary(column.type):
            continue
        if compute.any(compute.match_substring_regex(column, swallowed)).as_py():
            raise Refusal(f"A stray quotation mark in column {name!r} runs over several rows.")
        if (
            kind == "empty"
            and compute.any(compute.match_substring_regex(column, f"^{number}$")).as_py()
        ):
            raise Refusal(
                f"Its column {name!r} has an empty cell in data row 1, and numbers later."
            )


def _explain(error: Exception, ragged: list[Any], names: list[str]) -> Exception:
    if ragged:
        row = ragged[0]
        return Refusal(
            f"It is ragged or truncated: a line has {row.actual_columns:,} cell(s), and not "
            f"{row.expected_columns:,}. It starts {row.text[:40]!r}."
        )
    if found := re.search(r"column #(\d+):.*invalid value '(.*)'", str(error), re.DOTALL):
        return Refusal(
            f"Column {names[int(found[1])]!r} holds {found[2][:40]!r}, which is no number."
        )
    return error
