"""SSV1 and SSV2 beside the tables and the real data of Wissel (2017).

    python benchmarks/thesis.py [--reference FOLDER] [--repeats 10]

The folder holds ``thesis_tables.csv`` and ``data/``. As in the thesis, each case is the mean over
several random data sets.
"""

import argparse
import csv
from pathlib import Path

import numpy as np

import ssvgpu
from ssvgpu import datasets

METHODS = ("ssv1", "ssv2")


def compare_tables(path: Path, repeats: int, backend: str) -> None:
    """Print every case, and the mean absolute difference for each number of rows."""
    differences: dict[int, list[np.ndarray]] = {}
    print(f"{'shape':<22}{'N':>6}{'m':>4}   SSV1 thesis   SSV2 thesis")
    for case in csv.DictReader(path.read_text().splitlines()):
        n, m, ambient = (int(case[key]) for key in ("n", "m", "ambient"))
        generate = getattr(datasets, case["shape"])
        clouds = (generate(n, m, ambient=ambient, random_state=seed).X for seed in range(repeats))
        found = [
            [int(ssvgpu.estimate(X, name, backend=backend)) for name in METHODS] for X in clouds
        ]
        ours, theirs = np.mean(found, axis=0), [float(case[name]) for name in METHODS]
        differences.setdefault(n, []).append(abs(ours - theirs))
        cells = "".join(f"{a:7.1f}{b:7.1f}" for a, b in zip(ours, theirs, strict=True))
        print(f"{case['shape']:<22}{n:>6}{m:>4}{cells}", flush=True)

    print("\nMean absolute difference from the thesis")
    for n, cases in differences.items():
        first, second = np.mean(cases, axis=0)
        print(f"N = {n:<6} {len(cases)} cases   SSV1 {first:.3f}   SSV2 {second:.3f}")


def compare_real_data(folder: Path, backend: str) -> None:
    """Print the real data sets of table 3.23 that the folder holds."""
    series = np.load(folder / "santa_fe_d.npz")["x"]
    cases = {
        "white wine": (np.load(folder / "wine_white.npz")["X"], (4, 4)),
        "Santa Fe D, 20 delays": (datasets.delay_embed(series, 20), (9, 8)),
        "Santa Fe D, 50 delays": (datasets.delay_embed(series, 50), (12, 9)),
    }
    print(f"\n{'real data':<32}   SSV1 thesis   SSV2 thesis")
    for name, (X, theirs) in cases.items():
        ours = (int(ssvgpu.estimate(X, method, backend=backend)) for method in METHODS)
        print(f"{name:<32}" + "".join(f"{a:7}{b:7}" for a, b in zip(ours, theirs, strict=True)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, default=Path(__file__).parents[2] / "shared")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--backend", default="auto")
    options = parser.parse_args()
    tables = options.reference / "thesis_tables.csv"
    if not tables.exists():
        parser.error(f"{tables} does not exist. Name its folder with --reference.")
    compare_tables(tables, options.repeats, options.backend)
    compare_real_data(options.reference / "data", options.backend)
