"""The JSON figures as Markdown tables, which docs/speed.md holds between markers."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

DOCS = Path(__file__).parents[2] / "docs" / "speed.md"
Row = dict[str, Any]
GOAL, NEAR_BARE = 2, 1.3


def _time(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def _shape(row: Row) -> str:
    return "{:,} x {:,}".format(*row["shape"])


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _by_feature(rows: list[Row]) -> tuple[list[str], dict[str, dict[str, Row]]]:
    grid: dict[str, dict[str, Row]] = {}
    for row in rows:
        grid.setdefault(row["feature"], {})[_shape(row)] = row
    return list(dict.fromkeys(map(_shape, rows))), grid


def _fastest(row: Row) -> tuple[float, str]:
    return min((peer["seconds"] / row["seconds"], name) for name, peer in row["peers"].items())


def _rivals(rows: list[Row]) -> str:
    def cell(row: Row) -> str:
        if not row["peers"]:
            return _time(row["seconds"])
        ratio = _fastest(row)[0]
        misses = ratio < GOAL and row["seconds"] > NEAR_BARE * row["bare_product"]
        return f"{_time(row['seconds'])}, " + (f"**{ratio:.2f}**" if misses else f"{ratio:.3g}")

    def line(feature: str, cells: dict[str, Row]) -> list[str]:
        ratios = [_fastest(row) for row in cells.values() if row["peers"]]
        worst = "{:.2f}, {}".format(*min(ratios)) if ratios else ""
        return [feature, *(cell(cells[s]) if s in cells else "" for s in shapes), worst]

    shapes, grid = _by_feature(rows)
    bare = {_shape(row): _time(row["bare_product"]) for row in rows}
    lines = [*(line(*item) for item in grid.items()), ["bare product", *bare.values(), ""]]
    return _table(["", *shapes, "worst"], lines)


def _features(rows: list[Row]) -> str:
    shapes, grid = _by_feature(rows)
    lines = (
        [feature, *(_time(cells[s]["seconds"]) if s in cells else "" for s in shapes)]
        for feature, cells in grid.items()
    )
    return _table(["", *shapes], lines)


def _scale(rows: list[Row]) -> str:
    def line(row: Row) -> list[str]:
        ratio = f"{row['seconds'] / row['bare']:.2f}"
        size = f"{row['bytes'] / 2**20:.0f} MiB" if "bytes" in row else ""
        return [row["data"], _shape(row), _time(row["seconds"]), ratio, size]

    return _table(["data", "shape", "time", "bare products", "memory"], map(line, rows))


def _beside_peer(row: Row) -> str:
    return f"{row['peer_seconds'] / row['seconds']:.3g} ({row['peer']})" if "peer" in row else ""


def _embeddings(rows: list[Row]) -> str:
    def line(row: Row) -> list[str]:
        disparity = f"{row['disparity']:.0e}" if "disparity" in row else ""
        size = f"{row['bytes'] / 2**20:.0f} MiB"
        return [row["work"], _shape(row), _time(row["seconds"]), size, _beside_peer(row), disparity]

    return _table(["", "shape", "time", "memory", "times as fast", "disparity"], map(line, rows))


def _clustering(rows: list[Row]) -> str:
    def cell(row: Row) -> str:
        ratio = f", {row['peer_seconds'] / row['seconds']:.3g}" if "peer" in row else ""
        return f"{_time(row['seconds'])}, {row['bytes'] / 2**20:.0f} MiB{ratio}"

    shapes, grid = _by_feature(rows)
    lines = (
        [name, *(cell(row[s]) if s in row else "" for s in shapes)] for name, row in grid.items()
    )
    return _table(["", *shapes], lines)


def _opensubspace(rows: list[Row]) -> str:
    def cells(run: Row | None) -> list[str]:
        return (
            [f"{run['f1']:.3f}", f"{run['clusters']:,}", _time(run["seconds"])] if run else [""] * 3
        )

    header = ["", "F1", "clusters", "time", "ELKI's F1", "clusters", "time"]
    return _table(header, ([f"`{r['model']}`", *cells(r), *cells(r.get("elki"))] for r in rows))


def _gpu(rows: list[Row]) -> str:
    def line(row: Row) -> list[str]:
        ratio = (
            "anchor" in row and f"{row['anchor_seconds'] / row['seconds']:.3g} ({row['anchor']})"
        )
        share = "share" in row and f"{row['share']:.0%}"
        size = "bytes" in row and f"{row['bytes'] / 2**30:.2f} GiB"
        return [row["work"], _time(row["seconds"]), ratio or "", share or "", size or ""]

    header = ["work", "time", "times as fast", "share of the card's limit", "beyond the data"]
    return _table(header, map(line, rows))


_RENDERERS: dict[str, Callable[[list[Row]], str]] = {
    "rivals": _rivals,
    "features": _features,
    "scale": _scale,
    "embeddings": _embeddings,
    "clustering": _clustering,
    "opensubspace": _opensubspace,
    "gpu": _gpu,
}


def _machine(machine: Row) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in machine["versions"].items())
    card = f", {machine['gpu']}" if machine["gpu"] else ""
    return f"{machine['cpu']}, {machine['cores']} cores{card}; {machine['blas']}; {versions}."


def render(name: str, suite: Row) -> str:
    """A suite's table."""
    return _RENDERERS[name](suite["rows"])


def fill(page: str, results: dict[str, Row]) -> str:
    """A page with the text between ``<!-- name -->`` and ``<!-- end -->`` brought up to date."""
    machines: dict[str, list[str]] = {}
    for name, suite in results.items():
        machines.setdefault(_machine(suite["machine"]), []).append(name)
    parts = {name: render(name, suite) for name, suite in results.items()}
    parts["machines"] = "\n".join(
        f"- {', '.join(names)}: {text}" for text, names in machines.items()
    )
    for name, text in parts.items():
        pattern = rf"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
        page = re.sub(pattern, lambda _, text=text: f"{text}\n", page, count=1)
    return page
