"""Build what the docs take from the code: ``python docs/make.py``."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpydoc.docscrape import NumpyDocString

import ssvgpu
from ssvgpu.estimators import DimensionEstimator

HERE = Path(__file__).parent
_SECTIONS = {"Parameters": "", "Attributes": "", "Returns": "Returns ", "Raises": "Raises "}


def _markdown(lines: list[str]) -> str:
    return re.sub(r"``", "`", "\n".join(lines)).strip()


def _signature(name: str, item: Any) -> str:
    signature = inspect.signature(item)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    return f"{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}"


def _field(word: str, name: str, kind: str, description: list[str]) -> str:
    title = f"`{name}` ({kind})" if name and kind else f"`{name or kind}`"
    return f"- {word}{title}{': ' * bool(description)}{' '.join(_markdown(description).split())}"


def _entry(name: str, item: Any) -> Iterator[str]:
    doc = NumpyDocString(inspect.getdoc(item) or "")
    is_record = inspect.isclass(item) and (bool(doc["Attributes"]) or issubclass(item, dict))
    yield f"### {name}"
    if not is_record:
        yield f"`{_signature(name, item)}`"
    yield from filter(None, (_markdown(doc["Summary"]), _markdown(doc["Extended Summary"])))
    items = [_field(word, *field) for section, word in _SECTIONS.items() for field in doc[section]]
    items += _members(item) if inspect.isclass(item) else []
    if items:
        yield "\n".join(items)


def _members(cls: type) -> Iterator[str]:
    """The methods and properties that users call."""
    for name in _MEMBERS.get(cls.__name__, "").split():
        member = getattr(cls, name)
        title = name if isinstance(member, property) else _signature(name, member)
        yield f"- `.{title}`: {_markdown(inspect.getdoc(member).splitlines()[:1])}"


_MEMBERS = {
    "Benchmark": "timings speedup agree to_dict",
    "Cluster": "estimate to_dict",
    "DimensionEstimator": "fit",
    "Embedding": "fit transform",
    "Estimate": "advice plot summary to_dict",
    "Estimates": "plot to_dict to_frame",
    "Neighborhoods": "from_distances k nearest",
    "Ring": "to_dict",
    "SubspaceClustering": "fit highlights derived_parameters to_dict",
    "Timing": "total",
}


def reference() -> str:
    """The text of api.md."""
    public = {name: getattr(ssvgpu, name) for name in sorted(ssvgpu.__all__)}
    classes = {name: item for name, item in public.items() if inspect.isclass(item)}
    estimators = {name: cls for name, cls in classes.items() if issubclass(cls, DimensionEstimator)}
    sections = {
        "Functions": {name: item for name, item in public.items() if inspect.isfunction(item)},
        "Results and inputs": {
            name: cls
            for name, cls in classes.items()
            if name not in estimators and name != "UnavailableError"
        },
        "Estimators": {"DimensionEstimator": DimensionEstimator, **estimators},
    }
    for module in ("manifold", "subspace", "plot", "datasets"):
        members = ((name, getattr(public[module], name)) for name in public[module].__all__)
        sections[f"ssvgpu.{module}"] = {
            f"{module}.{name}": item for name, item in members if name not in ("Dataset", "Planted")
        }
    parts = ["# API reference", "`python docs/make.py` builds this page from the docstrings."]
    for title, items in sections.items():
        parts += [f"## {title}", *(text for entry in items.items() for text in _entry(*entry))]
    return "\n\n".join(parts) + "\n"


def figure() -> None:
    """The README's figure, of its own example."""
    X, _ = ssvgpu.datasets.ball(10_000, 6, ambient=768, noise=0.01)
    ssvgpu.estimate(X).plot().figure.savefig(HERE / "scales.png", dpi=200)


if __name__ == "__main__":
    (HERE / "api.md").write_text(reference(), encoding="utf-8")
    figure()
