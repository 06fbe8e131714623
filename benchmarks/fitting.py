"""Fitting the default method's networks to measured examples, by maximum likelihood."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from measuring import Example
from torch import Tensor, nn
from torch.nn.functional import dropout, silu

from ssvgpu.estimators.multiscale.decide import candidates_for
from ssvgpu.estimators.multiscale.decide.features import features, row_features
from ssvgpu.estimators.multiscale.decide.rows import row_candidates
from ssvgpu.estimators.multiscale.ratios import ball_dimension, flat_dimension
from ssvgpu.estimators.multiscale.table import N_GROUPS, Table

# Data without a true dimension are labelled with the one that distances show at the finest scale,
# give or take this much in the logarithm.
_NATURAL_SPREAD = 0.18
_ALL_UP_TO = 20
_BATCH = 128
# The weight of one example, which is 1 in the other families. These are what users bring most.
_WEIGHTS = {"natural": 3, "blobs": 2, "networks": 1.5, "independent": 1.5}


class Problem(NamedTuple):
    """Some candidates for one example, and the probability that each should get."""

    relative: np.ndarray
    overall: np.ndarray
    p: np.ndarray
    log_widths: np.ndarray
    target: np.ndarray
    weight: float


def finest_dimension(table: Table) -> float:
    """The label of data without a true dimension.

    Such data have an edge, but not a ball's, so it takes half of the correction for one.
    """
    (k, n_rows), log_ratio = table.scale_sizes[0].tolist(), table.log_ratios[:, 0].mean()
    both = ball_dimension(log_ratio, k, n_rows) * flat_dimension(log_ratio, k)
    return float(np.sqrt(both).clip(1, table.n_columns))


def sample_candidates(
    rng: np.random.Generator, most: int, special: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Some dimensions up to ``most``, and the number of dimensions that each stands for.

    Small and special ones stand for themselves, and one is drawn from each span of the others.
    """
    everything = np.arange(1, most + 1)
    is_kept = (everything <= _ALL_UP_TO) | np.isin(everything, special)
    rest = everything[~is_kept]
    _, starts, sizes = np.unique(np.log(rest) // 0.12, return_index=True, return_counts=True)
    p = np.append(everything[is_kept], rest[starts + rng.integers(sizes)] if len(rest) else rest)
    return p, np.append(np.ones(is_kept.sum()), sizes)


def target(p: np.ndarray, counts: np.ndarray, dimensions: np.ndarray, natural: float) -> np.ndarray:
    """The shares of the true dimensions, or a log-normal law about the natural one."""
    if dimensions.any():
        shares = (p[:, None] == dimensions.clip(max=p.max())).sum(axis=1)
    else:
        shares = counts / p * np.exp(-0.5 * (np.log(p / natural) / _NATURAL_SPREAD) ** 2)
    return shares / shares.sum()


def problems(
    example: Example, rng: np.random.Generator, without: str | None = None
) -> Iterator[Problem]:
    """The example as it was measured, and if it is like real embeddings, also resampled.

    Resampling teaches the decision not to lean on differences that another seed would undo.
    """
    table, truths = example.table, np.unique(example.dimensions)
    rank, most = len(table.variances), len(candidates_for(table))
    gaps = np.argsort(np.diff(np.log(table.variances)))[:3] + 1
    ends = np.array([rank, table.n_columns, table.whitened_orders[-1]])
    special = [*truths, *truths - 1, *truths + 1, *ends, *ends - 1, *gaps, most]
    p, counts = sample_candidates(rng, most, special)
    wanted = target(p, counts, example.dimensions, finest_dimension(table))
    versions = np.ones((1, N_GROUPS))
    if example.family == "networks" or not truths.any():
        versions = np.vstack([versions, rng.gamma(0.5, size=(1, N_GROUPS))])
    weight = _WEIGHTS.get(example.family, 1)
    found = features(table.averaged(versions), p, without)
    for relative, overall in zip(*found, strict=True):
        yield Problem(relative, overall[0], p, np.log(counts / p), wanted, weight / len(versions))


def row_problems(example: Example, prior: np.ndarray | None) -> Iterator[Problem]:
    """One for each of the example's rows, given the probabilities for its data as a whole."""
    rows, table = example.rows, example.table
    p, log_widths = row_candidates(rows.n_columns, prior)
    typical = np.median(rows.log_ratios, axis=0)
    # Without a true dimension, a row's label follows its own distances.
    natural = finest_dimension(table) * (typical[1] / rows.log_ratios[:, 1].clip(1e-3)).clip(0.3, 3)
    found = row_features(rows, typical, p, prior)
    for i, (relative, overall) in enumerate(zip(*found, strict=True)):
        nearest = p[abs(p - example.dimensions[i]).argmin()] * example.dimensions[i : i + 1].clip(
            0, 1
        )
        wanted = target(p, np.exp(log_widths) * p, nearest, natural[i].clip(1, p[-1]))
        yield Problem(relative, overall[0], p, log_widths, wanted, 1)


class Batch(NamedTuple):
    """Problems with their candidates end to end."""

    relative: Tensor
    overall: Tensor
    owner: Tensor
    log_widths: Tensor
    target: Tensor
    weights: Tensor

    @classmethod
    def of(cls, some: Sequence[Problem]) -> "Batch":
        relative, overall, p, log_widths, wanted, weights = zip(*some, strict=True)
        owner = np.repeat(np.arange(len(p)), [len(own) for own in p])
        joined = [
            np.concatenate(parts, dtype=np.float32) for parts in (relative, log_widths, wanted)
        ]
        arrays = joined[0], np.array(overall), owner, *joined[1:], np.float32(weights)
        return cls(*map(torch.from_numpy, arrays))


class Scorer(nn.Module):
    """The network of `ssvgpu.estimators.multiscale.decide.network`, on standardised features."""

    def __init__(self, sample: Batch, widths: tuple[int, int], drop: float) -> None:
        super().__init__()
        self.moments = [(x.mean(0), x.std(0) + 0.1) for x in (sample.relative, sample.overall)]
        self.relative = nn.Linear(sample.relative.shape[1], widths[0])
        self.overall = nn.Linear(sample.overall.shape[1], widths[0])
        self.second, self.last = nn.Linear(*widths), nn.Linear(widths[1], 1, bias=False)
        self.drop = drop

    def _first_layers(self) -> list[tuple[Tensor, Tensor]]:
        """Their weights and biases, with the standardisation folded in."""
        pairs = zip((self.relative, self.overall), self.moments, strict=True)
        return [((f.weight / sd).T, f.bias - f.weight @ (mean / sd)) for f, (mean, sd) in pairs]

    def forward(self, batch: Batch) -> Tensor:
        """Each candidate's log probability."""
        (relative, bias), (overall, more) = self._first_layers()
        shared = (batch.overall @ overall + bias + more).index_select(0, batch.owner)
        hidden = silu(torch.addmm(shared, batch.relative, relative))
        # All candidates of a problem lose the same units, so their scores stay comparable.
        kept = dropout(torch.ones(len(batch.overall), hidden.shape[1]), self.drop, self.training)
        hidden = silu(self.second(hidden * kept.index_select(0, batch.owner)))
        scores = self.last(hidden)[:, 0] + batch.log_widths
        empty = torch.zeros(len(batch.overall))
        top = empty.scatter_reduce(0, batch.owner, scores.detach(), "amax", include_self=False)
        scores = scores - top[batch.owner]
        return scores - empty.index_add(0, batch.owner, scores.exp()).log()[batch.owner]

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights, as the library reads them."""
        (relative, bias), (overall, more) = self._first_layers()
        parts = {
            "relative": relative,
            "overall": overall,
            "bias": (bias + more)[None],
            "second": self.second.weight.T,
            "second bias": self.second.bias[None],
            "last": self.last.weight.T,
        }
        return {name: part.detach().numpy().astype(np.float16) for name, part in parts.items()}


def fit(
    everything: Sequence[Problem],
    seed: int,
    widths: tuple[int, int] = (96, 48),
    n_epochs: int = 70,
    decay: float = 0.15,
    drop: float = 0.2,
) -> Scorer:
    """One network, by AdamW with one cycle of the learning rate."""
    torch.manual_seed(seed)
    rng, n_batches = np.random.default_rng(seed), len(everything) // _BATCH

    def shuffled() -> Iterator[Batch]:
        parts = np.array_split(rng.permutation(len(everything)), n_batches)
        return (Batch.of([everything[i] for i in part]) for part in parts)

    scorer = Scorer(Batch.of(everything[::10]), widths, drop)
    optimiser = torch.optim.AdamW(scorer.parameters(), weight_decay=decay)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 8e-3, n_epochs * n_batches, pct_start=0.1
    )
    for _ in range(n_epochs):
        for batch in shuffled():
            loss = -(batch.weights[batch.owner] * batch.target) @ scorer(batch) / _BATCH
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(scorer.parameters(), 2)
            optimiser.step()
            schedule.step()
    return scorer.eval()


def predict(scorers: Sequence[Scorer], some: Sequence[Problem]) -> list[np.ndarray]:
    """The mean probabilities of each problem's candidates."""
    with torch.no_grad():
        batch = Batch.of(some)
        flat = torch.stack([scorer(batch).exp() for scorer in scorers]).mean(0).numpy()
    return np.split(flat, np.cumsum([len(problem.p) for problem in some])[:-1])
