"""An estimate for each class, layer or checkpoint."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from ssvgpu.api import estimate
from ssvgpu.io import as_data
from ssvgpu.parameters import check_choice
from ssvgpu.result import Estimates
from ssvgpu.storage import take_rows


def estimate_groups(X: Any, labels: Any, **options: Any) -> Estimates:
    """Estimate the dimension of each class.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The points.
    labels : array of shape (n_samples,)
        Each row's class, as numbers or text. Every class needs ten distinct rows.
    **options
        As in `estimate`.

    Returns
    -------
    Estimates
        A dictionary by class, in sorted order, with ``to_frame()``.

    Examples
    --------
    >>> import numpy as np
    >>> from ssvgpu import datasets
    >>> X = np.vstack([datasets.ball(500, m, ambient=20).X for m in (2, 6)])
    >>> estimate_groups(X, ["disc"] * 500 + ["ball"] * 500).to_frame()["dimension"].to_dict()
    {'ball': 6, 'disc': 2}
    """
    check_choice("metric", options.get("metric", "euclidean"), ("euclidean", "cosine"))
    data = as_data(X)
    values = labels.tolist() if hasattr(labels, "tolist") else list(labels)
    shape = tuple(getattr(labels, "shape", [len(values)]))
    if shape != (len(data),):
        raise ValueError(
            f"labels must have one entry for each of {len(data):,} rows; got shape {shape}."
        )

    members: defaultdict[Any, list[int]] = defaultdict(list)
    for row, label in enumerate(values):
        members[label].append(row)
    missing = sorted(row for label, rows in members.items() if _is_missing(label) for row in rows)
    if missing:
        raise ValueError(
            f"labels are missing for {len(missing):,} row(s), the first being row {missing[0]}. "
            "Drop those rows, or give them a class."
        )
    classes = sorted(members, key=lambda label: (isinstance(label, str), label))
    return _estimate_each(((c, take_rows(data, np.array(members[c]))) for c in classes), options)


def profile(layers: Mapping[Any, Any], **options: Any) -> Estimates:
    """Estimate the dimension of each of several data sets, such as a network's layers.

    Parameters
    ----------
    layers : mapping from a name to an array of shape (n_samples, n_features)
        The arrays may differ in shape, and are read one at a time.
    **options
        As in `estimate`.

    Returns
    -------
    Estimates
        A dictionary by name, in the given order, with ``to_frame()``.
    """
    if not isinstance(layers, Mapping):
        raise TypeError(f"layers must map names to arrays; got {type(layers).__name__}.")
    return _estimate_each(layers.items(), options)


def _is_missing(label: Any) -> bool:
    return label is None or type(label).__name__ == "NAType" or label != label


def _estimate_each(parts: Iterable[tuple[Hashable, Any]], options: dict[str, Any]) -> Estimates:
    results = Estimates()
    for name, X in parts:
        try:
            results[name] = estimate(X, **options)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"In {name!r}, counting only its own rows: {error}") from error
    return results
