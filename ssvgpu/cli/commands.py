"""The commands that work on data."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

import ssvgpu
from ssvgpu.cli.options import Backend, Columns, Json, Key, Method, Metric, Paths, Plot, Seed
from ssvgpu.cli.output import FIGURES, VALUES, check_output, save_figure, save_values, show
from ssvgpu.progress import showing

_LABEL_FILES = (".npy", ".txt")


@contextmanager
def _opened(
    paths: list[str],
    key: str | None,
    columns: str | None,
    outputs: list[tuple[Path | None, tuple[str, ...]]],
    by: str | None = None,
) -> Iterator[tuple[Any, Any]]:
    """The points and their labels, once the outputs are known to be safe. Errors name the input."""
    from ssvgpu import io

    label_file = Path(by) if by and by.lower().endswith(_LABEL_FILES) else None
    files = io.find_files(paths)
    if label_file:
        labels = io.read_labels(label_file)
        files = [file for file in files if not file.samefile(label_file)]
    for output, suffixes in outputs:
        check_output(output, suffixes, [*files, *filter(None, [label_file])], paths)
    with showing("auto"):
        loaded = io.read(files, key=key, columns=columns, label=None if label_file else by)
        if label_file and len(labels) != len(loaded.matrix):
            raise ValueError(
                f"{label_file}: It has {len(labels):,} labels for {len(loaded.matrix):,} rows."
            )
        try:
            yield loaded.matrix, labels if label_file else loaded.labels
        except io.FileError:
            raise
        except (ValueError, TypeError) as error:
            if re.match(r"\w+ must be one of", str(error)):
                raise BadParameter(str(error)) from None
            source = paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"
            raise io.FileError(f"{source}: {error}") from error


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
    with _opened(paths, key, columns, [(plot, FIGURES)], by) as (X, labels):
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
    with _opened(paths, key, columns, [(plot, FIGURES)]) as (X, _):
        results = ssvgpu.compare(X, *chosen, metric=metric, backend=backend, random_state=seed)
    save_figure(plot, results.plot, len(results))
    show(results, json)


def local(
    paths: Paths,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="A .npy, .csv or .txt file, not stdout."),
    ] = None,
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
    with _opened(paths, key, columns, [(plot, FIGURES), (output, VALUES)]) as (X, _):
        values = ssvgpu.local_dimension(X, method, metric=metric, backend=backend)
    save_figure(plot, lambda ax: ssvgpu.plot.local(X, values, ax))
    save_values(output, values)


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
    with _opened(paths, key, columns, [(plot, FIGURES)]) as (X, _):
        result = ssvgpu.benchmark(X, method, metric=metric, random_state=seed)
    save_figure(plot, lambda ax: ssvgpu.plot.times(result, ax))
    show(result, json)


def demo() -> None:
    """Estimate some built-in data sets, on the GPU if there is one."""
    from ssvgpu.demo import main

    main()
