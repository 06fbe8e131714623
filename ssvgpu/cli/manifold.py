"""The commands of `ssvgpu.manifold`."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import BadParameter, Option

import ssvgpu
from ssvgpu.cli.inputs import opened
from ssvgpu.cli.options import Backend, Columns, Json, Key, Metric, Output, Paths, Plot, Seed
from ssvgpu.cli.output import FIGURES, VALUES, save_figure, save_values, show_json
from ssvgpu.text import as_table

_SHARED = 32  # neighbours, enough for the rings and the embedding of any data that fit in memory
_LISTED = 8


def rings(
    paths: Paths,
    metric: Metric = "euclidean",
    backend: Backend = "auto",
    key: Key = None,
    columns: Columns = None,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Find a ring for each independent loop."""
    options: dict[str, Any] = {"metric": metric, "backend": backend}
    with opened(paths, key, columns, [(plot, FIGURES)]) as (X, *_):
        X = ssvgpu.find_neighbors(X, _SHARED, **options) if plot else X
        found = ssvgpu.manifold.find_rings(X, **options)
        if plot:
            _draw(plot, ssvgpu.manifold.Isomap(**options).fit_transform(X), found)
    if json:
        return show_json([ring.to_dict() for ring in found])
    lines = [
        [str(i), f"{ring.length:.4g}", f"{ring.confidence:.2f}", str(len(ring)), _start(ring.rows)]
        for i, ring in enumerate(found, 1)
    ]
    header = ["ring", "length", "confidence", "rows", "in order, from 0 (--json lists all)"]
    return print(as_table([header, *lines]) if found else "There are no rings.")


def _start(rows: Any) -> str:
    return ", ".join(map(str, rows[:_LISTED])) + ", ..." * (len(rows) > _LISTED)


def embed(
    paths: Paths,
    output: Output = None,
    method: Annotated[Literal["isomap", "mds"], Option(help="Isomap or classical MDS.")] = "isomap",
    components: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Coordinates. By default as many as the data need."),
    ] = None,
    neighbors: Annotated[
        int | None, Option(metavar="N", min=1, help="Link each row to so many, for Isomap.")
    ] = None,
    exact: Annotated[bool, Option("--exact", help="Isomap without landmarks.")] = False,
    metric: Metric = "euclidean",
    backend: Backend = "auto",
    key: Key = None,
    columns: Columns = None,
    seed: Seed = 0,
    plot: Plot = None,
    plot_variance: Annotated[
        Path | None, Option(metavar="FILE", help="Write a figure of the residual variance.")
    ] = None,
) -> None:
    """Write a few coordinates for each row, in the rows' order."""
    from ssvgpu.backends import NumpyBackend

    if method == "mds" and (neighbors or exact):
        raise BadParameter("--neighbors and --exact are for --method isomap.")
    options: dict[str, Any] = {"metric": metric, "backend": backend}
    outputs = [(output, VALUES), (plot, FIGURES), (plot_variance, FIGURES)]
    with opened(paths, key, columns, outputs) as (X, *_):
        model: ssvgpu.manifold.Embedding = (
            ssvgpu.manifold.ClassicalMDS()
            if method == "mds"
            else ssvgpu.manifold.Isomap(
                n_neighbors=neighbors or "auto", n_landmarks="all" if exact else "auto"
            )
        )
        X = ssvgpu.find_neighbors(X, _SHARED, **options) if plot else X
        model.set_params(n_components=components or "auto", random_state=seed, **options).fit(X)
        found = ssvgpu.manifold.find_rings(X, **options) if plot else []
    Y = NumpyBackend().adopt(model.embedding_)
    _draw(plot, Y, found)
    save_figure(plot_variance, lambda ax: ssvgpu.plot.residual_variance(model, ax))
    save_values(output, Y, [f"{method}{i}" for i in range(Y.shape[1])], digits=12)
    left = model.residual_variance_[Y.shape[1] - 1]
    print(f"{Y.shape[1]} coordinate(s), with a residual variance of {left:.2g}", file=sys.stderr)


def _draw(output: Path | None, Y: Any, found: list[Any]) -> None:
    save_figure(output, lambda ax: ssvgpu.plot.embedding(Y, found, ax=ax), is_3d=Y.shape[1] > 2)
