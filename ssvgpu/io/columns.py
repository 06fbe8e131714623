"""Choosing among a file's arrays and columns as the user asks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from numbers import Real
from typing import Any, TypeAlias

from ssvgpu.io.errors import Refusal

Columns: TypeAlias = str | Iterable[str | int]

_MOST_LISTED = 12


def listing(items: Iterable[str]) -> str:
    """Some items in a sentence, with the middle of a long list left out."""
    items = list(items)
    if len(items) > _MOST_LISTED:
        items[_MOST_LISTED - 3 : -2] = [f"{len(items) - _MOST_LISTED + 1:,} more"]
    return ", ".join(items)


def choose_key(key: str | None, candidates: Sequence[str], contents: Mapping[str, object]) -> str:
    """The name that was asked for, or else that of the only candidate or the only array."""

    def describe(names: Iterable[str]) -> str:
        return listing(f"{name!r} ({contents[name]})" for name in names) or "other objects"

    if key is not None:
        if key not in contents and key.lstrip("/") not in contents:
            held = "one array without a name" if "" in contents else describe(contents)
            raise Refusal(f"It has no {key!r}. It holds {held}.")
        return key if key in contents else key.lstrip("/")
    if len(candidates) > 1:
        raise Refusal(f"It holds several arrays: {describe(candidates)}. Choose one with --key.")
    if not candidates and len(contents) != 1:
        raise Refusal(f"It holds no matrix of numbers, only {describe(contents)}.")
    return next(iter(candidates or contents))


def choose_columns(columns: Columns, names: Sequence[str]) -> list[int]:
    """The positions of the columns asked for. A name comes before a position like it."""
    items = [columns] if isinstance(columns, str) and columns in names else columns
    items = [item.strip() for item in items.split(",")] if isinstance(items, str) else items
    chosen: list[int] = []
    for item in items:
        every, found = range(len(names)), list[int]()
        if isinstance(item, str) and item in names:
            found = [i for i in every if names[i] == item]
        elif re.fullmatch(r"-?\d+", str(item)):
            found = list(every[int(item) :][:1]) if int(item) >= -len(names) else []
        elif ends := re.fullmatch(r"(-?\d+)?:(-?\d+)?", str(item)):
            found = list(every[slice(*(int(end) if end else None for end in ends.groups()))])
        else:
            found = [i for i in every if fnmatchcase(names[i], str(item))]
        if not found:
            raise Refusal(
                f"It has no column {item!r}. Its columns are {listing(map(repr, names))}."
            )
        chosen += found
    if not chosen:
        raise Refusal("The list of columns is empty.")
    return list(dict.fromkeys(chosen))


def check_width(width: int, expected: int, first_file: object) -> None:
    """Refuse a shard that is not as wide as the first."""
    if width != expected:
        raise Refusal(
            f"It has {width:,} columns, and {first_file} has {expected:,}. Shards must be equally "
            "wide."
        )


def as_ranges(positions: Sequence[int]) -> str:
    """Rising positions as ``--columns`` takes them."""
    starts = [i for i in positions if i - 1 not in positions]
    stops = [i + 1 for i in positions if i + 1 not in positions]
    return ",".join(f"{start}:{stop}" for start, stop in zip(starts, stops, strict=True))


def as_labels(values: list[Any]) -> list[Any]:
    """Labels as text, or as whole numbers if all are written as such, to sort by value."""
    if not all(isinstance(x, str | bytes | Real | None) for x in values):
        values = [x if x is None else str(x) for x in values]
    values = [x.decode(errors="replace") if isinstance(x, bytes) else x for x in values]
    values = [x.strip() or None if isinstance(x, str) else x for x in values]
    is_whole = all(isinstance(x, str) and re.fullmatch("0|-?[1-9][0-9]*", x) for x in set(values))
    return list(map(int, values)) if is_whole else values
