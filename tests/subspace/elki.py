"""ELKI's test files, and its measure of agreement."""

import gzip

import numpy as np
from sklearn.metrics.cluster import contingency_matrix

WIDTHS = {"simple": 3, "overlapping": 4, "hierarchy": 3, "6d": 6}


def read(folder, name):
    """The points and the labels of the file with that word in its name."""
    [path] = (folder / "elki").glob(f"*{name}*")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as text:
        rows = [line.split() for line in text if line.strip() and not line.startswith("#")]
    width = WIDTHS[name]
    labels = [" ".join(row[width + (name == "6d") :]) for row in rows]
    return np.array([row[:width] for row in rows], float), labels


def pair_f(truth, labels):
    """The F-measure of pairs, in which noise is a cluster and a row pairs with itself."""
    table = contingency_matrix(truth, labels)
    return 2 * (table**2).sum() / ((table.sum(axis=0) ** 2).sum() + (table.sum(axis=1) ** 2).sum())
