"""How steady the default's `value` is: over layers, over seeds, over samples, and along sweeps.

python benchmarks/stability.py [profiles.png]
"""

import itertools
import sys
from collections.abc import Callable, Iterator

import networks
import numpy as np
from matplotlib.figure import Figure
from networks import Network, Run

import ssvgpu
from ssvgpu import datasets

PROFILES = (
    Run(Network("microsoft/resnet-50", 48), "crops", 0, 2000, 1),
    Run(Network("google/vit-base-patch16-224", 32), "crops", 0, 2000, 2),
    Run(Network("openai-community/gpt2"), "phrases", 0, 1500, 3),
)
LARGE = Run(Network("timm/resnet18.a1_in1k", 32), "crops", 0, 48_000, 4)
SWEEPS: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "one of 2 columns": lambda Z, step: np.tanh(Z[:, :2]) * [step, 1],
    "one of 10 columns": lambda Z, step: Z[:, :10] * [step, *[1] * 9],
    "a strong direction": lambda Z, step: Z / np.sqrt(np.arange(1, 257)) * [step, *[1] * 255],
    "noise on a circle": lambda Z, step: _sphere(Z, 1) + 0.01 * step * Z[:, :50],
    "noise on a 6-sphere": lambda Z, step: _sphere(Z, 6) + 0.01 * step * Z[:, :50],
    "the distance of 3 clusters": lambda Z, step: (
        Z[:, :12] + step / 2 * Z[np.arange(len(Z)) % 3, :12]
    ),
}


def _sphere(Z: np.ndarray, m: int) -> np.ndarray:
    return datasets.sphere(len(Z), m, ambient=50).X


def profiles(file: str) -> Iterator[str]:
    """Roughness is the mean absolute second difference of the log dimension, over the layers."""
    yield "| network | layers | roughness: default | TwoNN |\n|---|---|---|---|"
    figure = Figure(figsize=(10, 3), layout="constrained")
    for run, ax in zip(PROFILES, figure.subplots(1, len(PROFILES)), strict=True):
        layers, cells = networks.embeddings(run, every_layer=True), []
        for method in ("auto", "twonn"):
            values = [float(result) for result in ssvgpu.profile(layers, method=method).values()]
            cells.append(f"{abs(np.diff(np.log(values), 2)).mean():.3f}")
            ax.plot(range(1, len(values) + 1), values, "o-", label=method)
        ax.set(title=run.network.name, xlabel="layer", ylabel="dimension", ylim=(0, None))
        yield f"| {run.network.name} | {len(layers)} | {' | '.join(cells)} |"
    ax.legend()
    figure.savefig(file)


def samples() -> Iterator[str]:
    """Standard deviations as shares of the value: over 8 seeds, and over 8 separate samples."""
    yield "| data | rows | over seeds | over samples | stated |\n|---|---|---|---|---|"
    rng = np.random.default_rng(0)
    for (name, X), n in itertools.product(networks.embeddings(LARGE).items(), (1500, 6000)):
        parts = rng.permutation(X)[: 8 * n].reshape(8, n, -1)
        seeded = [float(ssvgpu.estimate(parts[0], random_state=seed)) for seed in range(8)]
        results = [ssvgpu.estimate(part) for part in parts]
        spreads = [np.std(np.log(v), ddof=1) for v in (seeded, [r.value for r in results])]
        stated = np.mean([result.standard_error / result.value for result in results])
        yield f"| ResNet-18, {name} | {n} | {spreads[0]:.1%} | {spreads[1]:.1%} | {stated:.1%} |"


def sweeps() -> Iterator[str]:
    """The largest change in one step of 10%, where neither verdict is ambiguous."""
    yield "| sweep | largest step | ambiguous, of 41 |\n|---|---|---|"
    Z = np.random.default_rng(0).standard_normal((2000, 256))
    for name, make in SWEEPS.items():
        results = [ssvgpu.estimate(make(Z, 1.1**i)) for i in range(41)]
        steps = [
            abs(after.value / before.value - 1)
            for before, after in itertools.pairwise(results)
            if "ambiguous" not in (before.verdict, after.verdict)
        ]
        yield f"| {name} | {max(steps):.1%} | {sum(r.verdict == 'ambiguous' for r in results)} |"


if __name__ == "__main__":
    for table in (profiles(sys.argv[1] if sys.argv[1:] else "profiles.png"), samples(), sweeps()):
        print(*table, "", sep="\n", flush=True)
