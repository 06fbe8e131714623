"""Rings and embedding dimensions by default: ``python benchmarks/rings.py [COIL.npz]``.

COIL-20 is a file with the array ``X`` of 20 objects' 72 poses, in order and flattened.
"""

import sys
from collections import Counter
from functools import partial

import numpy as np

from ssvgpu import datasets
from ssvgpu.manifold import embedding_dimension, find_rings

SEEDS = range(10)
SHAPES = {
    "arc": (datasets.arc, 500),
    "circle": (partial(datasets.sphere, dimension=1), 500),
    "figure of eight": (datasets.figure_of_eight, 500),
    "Swiss roll": (datasets.swiss_roll, 1500),
    "disc": (partial(datasets.ball, dimension=2), 1000),
    "cylinder": (datasets.cylinder, 1000),
    "torus": (datasets.torus, 2000),
    "solid ball": (partial(datasets.ball, dimension=3), 1000),
    "the thesis's paraboloid": (datasets.stretched_paraboloid, 10_000),
}


def _tally(values: list[int]) -> str:
    counts = Counter(values).most_common()
    return str(values[0]) if len(counts) == 1 else ", ".join(f"{v} ({n}x)" for v, n in counts)


def shapes() -> None:
    print("| data | rows | rings | embedding dimension |\n|---|---|---|---|")
    for name, (draw, n) in SHAPES.items():
        forms = ({}, {"ambient": 50, "noise": 0.01})
        clouds = [draw(n, random_state=seed, **form).X for seed in SEEDS for form in forms]
        rings, needed = [len(find_rings(X)) for X in clouds], list(map(embedding_dimension, clouds))
        print(f"| {name} | {n:,} | {_tally(rings)} | {_tally(needed)} |")


def _describe(poses: np.ndarray) -> str:
    steps = (np.diff(poses, append=poses[0]) + 36) % 72 - 36
    steps *= np.sign(steps.sum())
    is_in_order = steps.sum() == 72 and steps.min() > 0
    return f"{len(poses)} poses {'in' if is_in_order else 'out of'} order"


def coil(path: str) -> None:
    print("\n| object | full turn | first half turn |\n|---|---|---|")
    rng = np.random.default_rng(0)
    for number, images in enumerate(np.load(path)["X"].reshape(20, 72, -1), 1):
        poses = rng.permutation(72)
        full = "; ".join(_describe(poses[ring.rows]) for ring in find_rings(images[poses]))
        half = "ring" if find_rings(images[rng.permutation(36)]) else "none"
        print(f"| {number} | {full or 'none'} | {half} |")


if __name__ == "__main__":
    shapes()
    for path in sys.argv[1:]:
        coil(path)
