"""The default method's accuracy on each suite, beside other methods.

    python benchmarks/accuracy.py [--suites ...] [--classical] [--ssv] [--peers] [--cases]

The networks' embeddings take ten minutes to make, and scikit-dimension's answers most of an hour,
so both are kept in the cache folder. Every estimate is rounded, as in Wissel (2017).
"""

import argparse
import itertools
import json
import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import composed
import families
import networks
import numpy as np
import ordinary
from networks import CACHE
from ordinary import Case

import ssvgpu
from ssvgpu import datasets
from ssvgpu.estimators import METHODS

SHAPES = [
    *("ball", "sphere", "cube", "cube_surface", "simplex", "simplex_surface", "gaussian"),
    *("ellipsoid", "rectangle", "paraboloid", "anisotropic_gaussian"),
]
CLASSICAL = [name for name in METHODS if name not in ("auto", "multiscale", "ssv1", "ssv2")]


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


def shapes(maps: dict[composed.Map, float], seed: int, count: int = 200) -> Iterator[Case]:
    """Shapes composed at random, of 1 to 80 dimensions and 300 to 8,000 rows."""
    for i in range(count):
        rng = np.random.default_rng([seed, i, len(maps), 2027])
        n, m = composed.count(rng, 300, 8000), composed.count(rng, 1, 80)
        yield f"shape {i}, {n} rows", composed.shape(rng, n, m, maps), m, 0.0


def real_networks(collection: networks.Collection, count: int, seed: int) -> Iterator[Case]:
    """Four depths of networks that the fit has not seen, with 1 to 24 factors."""
    runs = networks.plan(collection, count, seed + 2, most=24)
    for run in sorted(runs, key=lambda run: run.network.name):
        for depth, X in networks.embeddings(run).items():
            yield f"{run}, {depth}", X, run.dimension, 0.0


SUITES = {
    "networks": partial(real_networks, networks.SET_ASIDE, 36),
    "deformed": partial(real_networks, networks.DEFORMED, 20),
    "new-maps": partial(shapes, composed.SET_ASIDE_MAPS),
    "composed": partial(shapes, composed.FITTED_MAPS),
    "ordinary": ordinary.cases,
    "stanczuk": ordinary.stanczuk,
    "clean": clean,
    "noisy": noisy,
    "standard": standard,
    "curved": partial(families.cases, families.CURVED),
    "more-curved": partial(families.cases, families.MORE_CURVED),
}


def _answer(X: np.ndarray, method: str) -> float:
    try:
        return ssvgpu.estimate(X, method).dimension
    except ValueError:  # the method refuses tied distances
        return math.nan


def _by_peers(X: np.ndarray, key: str) -> dict[str, float]:
    import peers

    file = CACHE / f"peers {key}.json"
    if not file.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({peer: peers.run(peer, X) for peer in peers.PEERS}))
    return json.loads(file.read_text())


def measure(suite: str, options: argparse.Namespace) -> Iterator[Outcome]:
    """Run the chosen methods on a suite's cases."""
    methods = ["ssv1", "ssv2"] * options.ssv + CLASSICAL * options.classical
    for name, X, truth, noise in SUITES[suite](options.seed):
        default = ssvgpu.estimate(X)
        answers = {"default": default.dimension} | {
            method: _answer(X, method) for method in methods
        }
        if options.peers:
            answers |= _by_peers(X, f"{suite} {name} {options.seed}")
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
            # A method that refuses, or returns NaN, is charged an error of 100%.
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
    parser.add_argument("--peers", action="store_true", help="add scikit-dimension's methods")
    parser.add_argument("--ssv", action="store_true", help="add SSV1 and SSV2")
    parser.add_argument("--classical", action="store_true", help="add ssvgpu's other methods")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", action="store_true", help="print every case")
    arguments = parser.parse_args()
    report({suite: list(measure(suite, arguments)) for suite in arguments.suites})
