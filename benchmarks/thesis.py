"""SSV1 and SSV2 beside the tables and the real data of Wissel (2017).

    python benchmarks/thesis.py [--reference FOLDER] [--repeats 10] [--rivals]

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
RIVALS = {
    "cd": {},
    "gcd": {},
    "mle": {"min_k": 10, "unbiased": True, "average": "arithmetic"},
    "dd": {},
    "danco": {},
    "ess": {},
}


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


def compare_rivals(path: Path, repeats: int, backend: str) -> None:
    """Print how the six rivals differ from their columns at 10,000 rows, and from the truth."""
    differences, errors = [], []
    for case in csv.DictReader(path.read_text().splitlines()):
        if case["n"] == "10000":
            m, generate = int(case["m"]), getattr(datasets, case["shape"])
            clouds = (
                generate(10_000, m, ambient=int(case["ambient"]), random_state=seed).X
                for seed in range(repeats)
            )
            results = (ssvgpu.compare(X, RIVALS, backend=backend, n_queries="all") for X in clouds)
            ours = np.mean([list(map(int, result.values())) for result in results], axis=0)
            differences.append(ours - [float(case[name]) for name in RIVALS])
            errors.append(ours / m - 1)
    print(f"\n{'rival':<8}{'mean absolute difference':>26}{'mean error':>12}")
    for name, difference, error in zip(
        RIVALS, np.abs(differences).T, np.abs(errors).T, strict=True
    ):
        print(f"{name:<8}{difference.mean():26.2f}{error.mean():12.1%}")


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
    parser.add_argument("--rivals", action="store_true", help="the six rivals instead of SSV")
    options = parser.parse_args()
    tables = options.reference / "thesis_tables.csv"
    if not tables.exists():
        parser.error(f"{tables} does not exist. Name its folder with --reference.")
    if options.rivals:
        compare_rivals(tables, options.repeats, options.backend)
    else:
        compare_tables(tables, options.repeats, options.backend)
        compare_real_data(options.reference / "data", options.backend)
