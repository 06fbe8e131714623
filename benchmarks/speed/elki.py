"""Running Debian's ELKI (``apt install elki``), or the jar that ``ELKI_JAR`` names."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

JAR = Path(os.environ.get("ELKI_JAR", "/usr/share/java/elki.jar"))
OPTIONS = {
    "CLIQUE": {"xi": "clique.xsi", "tau": "clique.tau"},
    "SUBCLU": {"eps": "subclu.epsilon", "min_samples": "subclu.minpts"},
    "DiSH": {"eps": "dish.epsilon", "min_samples": "dish.mu"},
    "PROCLUS": {
        "n_clusters": "projectedclustering.k",
        "l": "projectedclustering.l",
        "random_state": "proclus.seed",
    },
    "PreDeCon": {
        "eps": "dbscan.epsilon",
        "min_samples": "dbscan.minpts",
        "delta": "predecon.delta",
        "kappa": "predecon.kappa",
        "lambda_": "predecon.lambda",
    },
}


def has(model: Any) -> bool:
    """Whether it is installed, and has the model's algorithm."""
    return JAR.is_file() and type(model).__name__ in OPTIONS


def run(model: Any, X: np.ndarray, keep: bool = False) -> tuple[float, list[list[int]]]:
    """Its own measure of its time with a model's parameters, and if asked its clusters' rows."""
    name, values = type(model).__name__, model.get_params()
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(data := Path(folder, "X.txt"), X, "%.14g")  # it reads longer numbers as labels
        command = ["java", "-jar", JAR, "KDDCLIApplication", "-dbc.in", data, "-time"]
        command += ["-algorithm", f"clustering.subspace.{name}"]
        command += ["-evaluator", "NoAutomaticEvaluation", "-resulthandler"]
        command += (
            ["ResultWriter", "-out", Path(folder, "out")] if keep else ["DiscardResultHandler"]
        )
        for parameter, option in OPTIONS[name].items():
            command += [f"-{option}", str(values[parameter])]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        texts = [path.read_text() for path in Path(folder).glob("out/*")]
    clusters = [text for text in texts if "# Cluster noise flag: false" in text]
    rows = [[int(i) - 1 for i in re.findall(r"(?m)^ID=(\d+)", text)] for text in clusters]
    return int(re.findall(rf"{name}\.runtime: (\d+) ms", printed)[-1]) / 1000, rows
