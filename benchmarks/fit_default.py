"""Fit the default method's weights again, from seeded data.

    python benchmarks/fit_default.py              # writes weights.npz in the package
    python benchmarks/fit_default.py --leave-out  # what each measurement adds; writes nothing

It runs a process on each core. The embeddings and the tables are kept in build/cache, so delete
the tables there after a change to what is measured or simulated.
"""

import argparse
import itertools
import pickle
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import fitting
import measuring
import networks
import numpy as np
import training_data
from joblib import Parallel, delayed
from measuring import Example

from ssvgpu.estimators.multiscale.decide import network, probabilities_of, reading
from ssvgpu.estimators.multiscale.decide.features import MEASUREMENTS

RUNS = networks.plan(networks.FITTED, 208, seed=1, most=48) + networks.plan_natural(90, seed=3)
N_NETWORKS = 4
WEIGHTS = Path(network.__file__).with_name(network.WEIGHTS)


def _kept(name: str, measure: Callable[..., list[Example]], items: list) -> list[Example]:
    file = networks.CACHE / "tables" / name
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps([example for item in items for example in measure(item)]))
    return pickle.loads(file.read_bytes())


def all_examples() -> list[Example]:
    """Every table that the fit uses."""
    runs = sorted(RUNS, key=lambda run: run.network.name)  # so that a model is seldom loaded
    jobs = [(str(run), measuring.from_network, [run]) for run in runs]
    for family, count in training_data.FAMILIES.items():
        measure, name = partial(measuring.simulated, family.__name__), family.__name__
        jobs += [(f"{name} {i}", measure, [*range(i, i + 50)]) for i in range(0, count, 50)]
    return list(itertools.chain(*Parallel(-1, batch_size=1)(delayed(_kept)(*job) for job in jobs)))


def problems_of(examples: list[Example], without: str | None = None) -> list[list[fitting.Problem]]:
    rng = np.random.default_rng(0)
    return [list(fitting.problems(example, rng, without)) for example in examples]


def _fit_to_data(seed: int) -> dict[str, np.ndarray]:
    return fitting.fit(list(itertools.chain(*problems_of(all_examples()))), seed).arrays()


def _stacked(name: str, fits: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    return {f"{name} {part}": np.stack([fit[part] for fit in fits]) for part in fits[0]}


def fit_weights(examples: list[Example]) -> None:
    """First the networks for whole data sets, then the one for rows, which builds on them."""
    weights = _stacked("data", Parallel(-1)(map(delayed(_fit_to_data), range(N_NETWORKS))))
    np.savez_compressed(WEIGHTS, **weights)
    rng, problems = np.random.default_rng(0), []
    for example in examples:
        is_mixed = example.family == "mixtures"
        if is_mixed or rng.random() < 0.4:
            # A distance matrix has no coordinates, and so no probabilities for the whole.
            for has_prior in (True, True, False) if is_mixed else (rng.random() < 0.75,):
                prior = probabilities_of(example.table) if has_prior else None
                problems += fitting.row_problems(example, prior)
    rows = fitting.fit(problems, seed=0, widths=(32, 16), n_epochs=12, drop=0)
    np.savez_compressed(WEIGHTS, **weights, **_stacked("row", [rows.arrays()]))


def _validate(without: str | None) -> str:
    """Fit one network to most sources, and give its errors on the others as a line of a table."""
    examples = all_examples()
    is_held = [zlib.crc32(example.source.encode()) % 4 == 0 for example in examples]
    problems = problems_of(examples, without)
    used = [p for own, held in zip(problems, is_held, strict=True) if not held for p in own]
    scorer, cells = fitting.fit(used, seed=0, n_epochs=15), []
    for is_network in (True, False):
        held = [
            (example.dimensions[0], own[0])
            for example, own in itertools.compress(zip(examples, problems, strict=True), is_held)
            if (example.family == "networks") == is_network and example.dimensions.min() > 0
        ]
        errors, surprises = [], []
        predicted = fitting.predict([scorer], [problem for _, problem in held])
        for (truth, problem), chances in zip(held, predicted, strict=True):
            order = problem.p.argsort()
            found = reading.readings(problem.p[order], chances[order].astype(float))[0].dimension
            errors.append(min(abs(found / truth - 1), 1))
            surprises.append(-problem.target @ np.log(chances + 1e-30))
        cells.append(f"{np.mean(errors):.1%} | {np.mean(surprises):.2f}")
    return f"| {without or 'nothing'} | {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--leave-out", action="store_true")
    options, measured = parser.parse_args(), all_examples()
    if options.leave_out:
        print("| left out | networks: error | log loss | simulated: error | log loss |")
        print(
            "|---" * 5 + "|",
            *Parallel(-1)(map(delayed(_validate), [None, *MEASUREMENTS])),
            sep="\n",
        )
    else:
        fit_weights(measured)
