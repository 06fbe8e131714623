"""The command of `ssvgpu.subspace`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import BadParameter, Context, Option

import ssvgpu
from ssvgpu.cli.inputs import opened
from ssvgpu.cli.options import Backend, Columns, Json, Key, Paths, Plot
from ssvgpu.cli.output import FIGURES, VALUES, save_figure, save_values, show_json
from ssvgpu.text import as_table

Name = Literal["clique", "enclus", "subclu", "fires", "dish", "proclus", "predecon"]
_NOT_PARAMETERS = {
    "paths",
    "algorithm",
    "key",
    "columns",
    "output",
    "plot",
    "plot_hierarchy",
    "json",
}
_FLAGS = {"lambda_": "--lambda", "random_state": "--seed"}
_LISTED = 20


def _of(users: str, meaning: str, *names: str, metavar: str | None = "N") -> Any:
    return Option(*names, metavar=metavar, help=f"{users}: {meaning}.", show_default=False)


def cluster(
    context: Context,
    paths: Paths,
    algorithm: Annotated[
        Name, Option(case_sensitive=False, help="The manual says which suits what.")
    ] = "fires",
    eps: Annotated[float | None, _of("SUBCLU, FIRES, DiSH, PreDeCon", "the radius")] = None,
    min_samples: Annotated[int | None, _of("The same", "the rows within it")] = None,
    xi: Annotated[int | None, _of("CLIQUE, ENCLUS", "the intervals in each column")] = None,
    tau: Annotated[float | None, _of("CLIQUE, ENCLUS", "a dense cell's share of the rows")] = None,
    prune: Annotated[bool | None, _of("CLIQUE", "prune by MDL", "--prune", metavar=None)] = None,
    omega: Annotated[float | None, _of("ENCLUS", "the most entropy, in bits")] = None,
    epsilon: Annotated[float | None, _of("ENCLUS", "the least interest, in bits")] = None,
    variant: Annotated[
        Literal["sig", "int"] | None,
        _of("ENCLUS", "the smallest subspaces, or all that gain", metavar=None),
    ] = None,
    k: Annotated[int | None, _of("FIRES", "each base cluster's most similar ones")] = None,
    mu: Annotated[int | None, _of("FIRES", "how many of those a merge shares")] = None,
    minclu: Annotated[int | None, _of("FIRES", "the merge candidates of a core")] = None,
    post_eps: Annotated[float | None, _of("FIRES", "the final radius")] = None,
    post_min_samples: Annotated[int | None, _of("FIRES", "the rows within it")] = None,
    n_clusters: Annotated[int | None, _of("PROCLUS", "the number of clusters")] = None,
    l: Annotated[float | None, _of("PROCLUS", "their mean number of attributes")] = None,  # noqa: E741
    n_init: Annotated[int | None, _of("PROCLUS", "the number of searches")] = None,
    random_state: Annotated[int | None, _of("PROCLUS", "the seed", "--seed")] = None,
    delta: Annotated[float | None, _of("PreDeCon", "a preferred attribute's variance")] = None,
    kappa: Annotated[float | None, _of("PreDeCon", "its weight")] = None,
    lambda_: Annotated[int | None, _of("PreDeCon", "the most such attributes", "--lambda")] = None,
    max_candidates: Annotated[int | None, _of("CLIQUE to FIRES", "the limit on the search")] = None,
    backend: Backend = "auto",
    key: Key = None,
    columns: Columns = None,
    output: Annotated[
        Path | None,
        _of("DiSH, PROCLUS, PreDeCon", "write each row's label", "--output", "-o", metavar="FILE"),
    ] = None,
    plot: Plot = None,
    plot_hierarchy: Annotated[Path | None, _of("DiSH", "write that figure", metavar="FILE")] = None,
    json: Json = False,
) -> None:
    """Find clusters, each in attributes of its own."""
    classes = {name.lower(): getattr(ssvgpu.subspace, name) for name in ssvgpu.subspace.__all__}
    model = classes[algorithm]()
    given = {n: v for n, v in context.params.items() if v is not None and n not in _NOT_PARAMETERS}
    unusable = [
        _FLAGS.get(n, f"--{n.replace('_', '-')}") for n in given if n not in model.get_params()
    ]
    unusable += ["--output"] if output and not hasattr(model, "fit_predict") else []
    unusable += ["--plot-hierarchy"] if plot_hierarchy and algorithm != "dish" else []
    if unusable:
        raise BadParameter(f"{type(model).__name__} takes no {', '.join(unusable)}.")
    outputs = [(output, VALUES), (plot, FIGURES), (plot_hierarchy, FIGURES)]
    with opened(paths, key, columns, outputs) as loaded:
        model.set_params(**given).fit(loaded)

    n_lines = min(len(model.clusters_), _LISTED)
    save_figure(plot, lambda ax: ssvgpu.plot.clusters(model, ax), n_lines)
    save_figure(plot_hierarchy, lambda ax: ssvgpu.plot.hierarchy(model, ax), n_lines)
    if output:
        save_values(output, model.labels_, ["cluster"], digits=12)
    show_json(model.to_dict()) if json else print(_summary(model))


def _summary(model: Any) -> str:
    taken = ", ".join(f"{name}={value:.6g}" for name, value in model.derived_parameters().items())
    shown = model.highlights(_LISTED)
    parts = [
        f"{type(model).__name__}{f' ({taken})' * bool(taken)}: {len(model.clusters_):,} cluster(s)"
    ]
    if len(shown) < len(model.clusters_):
        parts[0] += ". These say most and repeat no other, and --json lists all"
    if shown:
        lines = [
            [str(i), f"{len(model.clusters_[i]):,}", _named(model.clusters_[i])] for i in shown
        ]
        parts.append(as_table([["cluster", "rows", "attributes"], *lines]))
    if edges := [f"{b} in {a}" for a, b in getattr(model, "hierarchy_", []) if a >= 0]:
        parts.append(f"Nested: {', '.join(edges)}")
    if subspaces := sorted(getattr(model, "subspaces_", []), key=lambda s: -s.interest)[:_LISTED]:
        lines = [[f"{s.entropy:.3f}", f"{s.interest:.3f}", _named(s)] for s in subspaces]
        title = f"subspace ({len(lines)} of {len(model.subspaces_):,})"
        parts.append(as_table([["entropy", "interest", title], *lines]))
    return "\n\n".join(parts)


def _named(found: Any) -> str:
    return ", ".join(map(str, found.names or found.attributes))
