"""The default method's accuracy on each suite, beside SSV1, SSV2 and scikit-dimension.

    python benchmarks/accuracy.py [--no-peers] [--classical] [--cache peers.json] [--cases]

Peers take most of an hour, so their answers can be kept in a cache file. Every estimate is
rounded to a whole number, as in Wissel (2017).
"""

import argparse
import itertools
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import families
import numpy as np

import ssvgpu
from ssvgpu import datasets
from ssvgpu.estimators import METHODS

SHAPES = [
    *("ball", "sphere", "cube", "cube_surface", "simplex", "simplex_surface", "gaussian"),
    *("ellipsoid", "rectangle", "paraboloid", "anisotropic_gaussian"),
]
CLASSICAL = [name for name in METHODS if name not in ("auto", "multiscale", "ssv1", "ssv2")]
Case = tuple[str, np.ndarray, int, float]  # name, points, dimension, noise


class Outcome(NamedTuple):
    truth: int
    noise: float
    default: ssvgpu.Estimate
    answers: dict[str, float]


def clean(seed: int) -> Iterator[Case]:
    """Tables 3.9 and 3.11 of the thesis."""
    sizes = [(4, 20), (10, 20), (16, 30), (20, 40), (30, 50), (40, 60)]
    for shape, (m, ambient) in itertools.product(SHAPES, sizes):
        X, _ = getattr(datasets, shape)(10_000, m, ambient=ambient, random_state=seed)
        yield f"{shape} {m}", X, m, 0.0


def noisy(seed: int) -> Iterator[Case]:
    """Tables 3.17 to 3.19."""
    grid = (("ball", "simplex", "gaussian"), (2, 4, 10, 20), (3, 6, 10, 20, 30, 50, 100))
    for shape, m, ambient, noise in itertools.product(*grid, (0.01, 0.05)):
        if ambient > m:
            options = {"ambient": ambient, "noise": noise, "random_state": seed}
            X, _ = getattr(datasets, shape)(10_000, m, **options)
            yield f"{shape} {m} in {ambient}, noise {noise}", X, m, noise


def standard(seed: int) -> Iterator[Case]:
    """The 24 manifolds, at 2,500 points."""
    for name, (X, m) in datasets.standard_manifolds(random_state=seed).items():
        yield name, X, m, 0.0


SUITES = {
    "clean": clean,
    "noisy": noisy,
    "standard": standard,
    "set-aside": partial(families.cases, families.SET_ASIDE),
    "seen": partial(families.cases, families.SEEN),
}


def measure(suite: str, options: argparse.Namespace) -> Iterator[Outcome]:
    """Run every method on a suite's cases."""
    cache = (
        json.loads(options.cache.read_text()) if options.cache and options.cache.exists() else {}
    )
    for name, X, truth, noise in SUITES[suite](options.seed):
        default = ssvgpu.estimate(X)
        answers = {"default": default.dimension}
        answers |= {method.upper(): int(ssvgpu.estimate(X, method)) for method in ("ssv1", "ssv2")}
        if options.classical:
            answers |= {method: r.dimension for method, r in ssvgpu.compare(X, CLASSICAL).items()}
        if not options.no_peers:
            import peers

            key = f"{suite}/{name}/{options.seed}"
            if key not in cache:
                cache[key] = {peer: peers.run(peer, X) for peer in peers.PEERS}
                if options.cache:
                    options.cache.write_text(json.dumps(cache))
            answers |= cache[key]
        if options.cases:
            cells = " ".join(f"{method} {answer:.0f}" for method, answer in answers.items())
            print(f"{name}: {truth} | {default.verdict} {default.interval} | {cells}", flush=True)
        yield Outcome(truth, noise, default, answers)


def report(results: dict[str, list[Outcome]]) -> None:
    """Print the errors, and how far the default's intervals and verdicts can be trusted."""
    everything = [outcome for outcomes in results.values() for outcome in outcomes]
    print("\nMean relative error, and cases within 10%\n")
    print(
        "| method |", " | ".join(f"{suite} ({len(cases)})" for suite, cases in results.items()), "|"
    )
    print("|---" * (1 + len(results)) + "|")
    for method in everything[0].answers:
        cells = []
        for cases in results.values():
            # A peer that returns NaN is charged an error of 100%.
            errors = np.nan_to_num(
                [abs(np.rint(c.answers[method]) / c.truth - 1) for c in cases], nan=1
            )
            cells.append(f"{errors.mean():.1%}, {(errors < 0.1 + 1e-9).sum()}")
        print(f"| {method} |", " | ".join(cells), "|")

    print(
        "\n| suite | covered | resolved | median width | resolved, off by 20% | noise within 20% |"
    )
    print("|---" * 6 + "|")
    for suite, cases in {**results, "all": everything}.items():
        covered = np.mean(
            [c.default.interval[0] <= c.truth <= c.default.interval[1] for c in cases]
        )
        resolved = [c for c in cases if c.default.verdict == "resolved"]
        width = np.median([np.ptp(c.default.interval) / c.truth for c in resolved])
        wrong = sum(abs(c.default.dimension - c.truth) > 0.2 * c.truth for c in resolved)
        heard = [abs((c.default.noise or 0) / c.noise - 1) <= 0.2 for c in resolved if c.noise]
        noise = f"{sum(heard)} of {len(heard)}" if heard else "-"
        print(f"| {suite} | {covered:.1%} | {len(resolved)} | {width:.1%} | {wrong} | {noise} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--classical", action="store_true", help="add ssvgpu's other methods")
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", action="store_true", help="print every case")
    arguments = parser.parse_args()
    report({suite: list(measure(suite, arguments)) for suite in arguments.suites})
