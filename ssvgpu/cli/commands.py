"""The commands that estimate dimensions."""

from typing import Annotated, Any

from typer import Option

import ssvgpu
from ssvgpu.cli.inputs import opened
from ssvgpu.cli.options import (
    Backend,
    Columns,
    Json,
    Key,
    Method,
    Metric,
    Output,
    Paths,
    Plot,
    Seed,
)
from ssvgpu.cli.output import FIGURES, VALUES, save_figure, save_values, show


def estimate(
    paths: Paths,
    method: Method = "auto",
    metric: Metric = "euclidean",
    backend: Backend = "auto",
    key: Key = None,
    columns: Columns = None,
    by: Annotated[
        str | None,
        Option(
            metavar="LABEL",
            help="Estimate each class of this column or array, or of a .npy or .txt of labels.",
        ),
    ] = None,
    seed: Seed = 0,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Estimate the intrinsic dimension."""
    options: dict[str, Any] = {"metric": metric, "backend": backend, "random_state": seed}
    with opened(paths, key, columns, [(plot, FIGURES)], by) as (X, labels, _):
        if labels is None:
            result: Any = ssvgpu.estimate(X, method, **options)
        else:
            result = ssvgpu.estimate_groups(X, labels, method=method, **options)
    save_figure(plot, result.plot, 0 if labels is None else len(result))
    show(result, json)


def compare(
    paths: Paths,
    methods: Annotated[
        list[str] | None,
        Option(
            "--method",
            "--methods",
            metavar="NAMES",
            help="Methods, with commas between. By default multiscale,ssv2,mle,twonn,ess.",
        ),
    ] = None,
    metric: Metric = "euclidean",
    backend: Backend = "auto",
    key: Key = None,
    columns: Columns = None,
    seed: Seed = 0,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Run several methods on one search."""
    chosen = [[name.strip() for name in ",".join(methods).split(",")]] if methods else []
    with opened(paths, key, columns, [(plot, FIGURES)]) as (X, *_):
        results = ssvgpu.compare(X, *chosen, metric=metric, backend=backend, random_state=seed)
    save_figure(plot, results.plot, len(results))
    show(results, json)


def local(
    paths: Paths,
    output: Output = None,
    method: Annotated[
        str, Option(metavar="NAME", help="auto, mle, tle, mom, mada, ess, dd or lpca.")
    ] = "auto",
    metric: Metric = "euclidean",
    backend: Backend = "auto",
    key: Key = None,
    columns: Columns = None,
    plot: Plot = None,
) -> None:
    """Write the dimension around each row, in the rows' order."""
    with opened(paths, key, columns, [(plot, FIGURES), (output, VALUES)]) as (X, *_):
        values = ssvgpu.local_dimension(X, method, metric=metric, backend=backend)
    save_figure(plot, lambda ax: ssvgpu.plot.local(X, values, ax))
    save_values(output, values, ["dimension"])


def bench(
    paths: Paths,
    method: Method = "auto",
    metric: Metric = "euclidean",
    key: Key = None,
    columns: Columns = None,
    seed: Seed = 0,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Time the CPU beside the GPU."""
    with opened(paths, key, columns, [(plot, FIGURES)]) as (X, *_):
        result = ssvgpu.benchmark(X, method, metric=metric, random_state=seed)
    save_figure(plot, lambda ax: ssvgpu.plot.times(result, ax))
    show(result, json)


def demo() -> None:
    """Estimate some built-in data sets, on the GPU if there is one."""
    from ssvgpu.demo import main

    main()
