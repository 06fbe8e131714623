"""Embeddings of known dimension from pretrained networks.

A network maps inputs with m continuous factors to embeddings of dimension m, at every layer. The
default method is fitted to `FITTED`. No network and no kind of factor in `SET_ASIDE` is among
those.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any, NamedTuple

import numpy as np

_PROMPTS = (
    "The old bridge was closed all winter",
    "She plays the violin every morning",
    "Prices rose sharply after the storm",
    "We found water under the ice",
    "Nobody expected the team to win",
)
_BATCH = 250
CACHE = Path(__file__).parents[1] / "build" / "cache"


class Network(NamedTuple):
    """A model on the Hugging Face hub."""

    name: str
    side: int | None = None
    """The side of its input images in pixels, or None for a text model."""
    share: int = 1
    """Its number of runs, relative to the others'. The quick models get more."""


class Collection(NamedTuple):
    """Some networks, and the functions in `factors` that make their inputs."""

    networks: tuple[Network, ...]
    image_factors: tuple[str, ...]
    text_factors: tuple[str, ...]


FITTED = Collection(
    (
        Network("timm/resnet18.a1_in1k", 32, 3),
        Network("timm/resnet18.a1_in1k", 56, 2),
        Network("timm/efficientnet_b0.ra_in1k", 40),
        Network("timm/mobilenetv3_small_100.lamb_in1k", 48),
        Network("facebook/dinov2-small", 28, 3),
        Network("facebook/dinov2-small", 42, 2),
        Network("sentence-transformers/all-MiniLM-L6-v2", share=2),
        Network("distilbert/distilgpt2"),
        Network("google-t5/t5-small"),
    ),
    ("warps", "colours", "poses", "spots"),
    ("directions",),
)
SET_ASIDE = Collection(
    (
        Network("microsoft/resnet-50", 48, 2),
        Network("google/vit-base-patch16-224", 32, 2),
        Network("google-bert/bert-base-uncased"),
        Network("HuggingFaceTB/SmolLM2-135M-Instruct"),
    ),
    ("lighting", "exposures", "outlines"),
    ("synonyms",),
)
DEFORMED = Collection(SET_ASIDE.networks[:2], ("warps", "colours", "poses"), ())
"""The vision networks that were set aside, on the factors that they bend most."""


class Run(NamedTuple):
    """One batch of inputs through one network."""

    network: Network
    kind: str
    dimension: int
    """The number of factors, or 0 for natural images and text."""
    n_rows: int
    seed: int

    def __str__(self) -> str:
        model = self.network.name.split("/")[1]
        return f"{model} {self.kind} {self.dimension} ({self.n_rows} rows, seed {self.seed})"


def plan(collection: Collection, count: int, seed: int, most: int) -> list[Run]:
    """So many runs that take the networks in turn, with 1 to ``most`` factors."""
    turns = [network for network in collection.networks for _ in range(network.share)]
    runs = []
    for i in range(count):
        rng, network = np.random.default_rng([seed, i]), turns[i % len(turns)]
        kind = rng.choice(collection.image_factors if network.side else collection.text_factors)
        dimension = round(math.exp(rng.uniform(math.log(2), math.log(most + 1)))) - 1
        n_rows = int(rng.choice([1000, 1500, 2000, 3000]))
        runs.append(Run(network, str(kind), dimension, n_rows, 1000 * seed + i))
    return runs


def plan_natural(count: int, seed: int) -> list[Run]:
    """So many runs of the `FITTED` networks on natural images and text."""
    runs = []
    for i in range(count):
        network = FITTED.networks[i % len(FITTED.networks)]
        kinds = ("crops", "digits") if network.side else ("phrases", "tokens")
        turn = i // len(FITTED.networks)
        n_rows = (1500, 1500, 800, 4000, 800)[turn // 2 % 5]
        runs.append(Run(network, kinds[turn % 2], 0, n_rows, 1000 * seed + i))
    return runs


def embeddings(run: Run, every_layer: bool = False) -> dict[str, np.ndarray]:
    """The run's points at four depths or at all, from the cache if they are there.

    A layer is left out unless it has three times as many columns as there are factors.
    """
    file = CACHE / f"{run}{', every layer' * every_layer}.npz"
    if not file.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(partial := file.with_suffix(".part.npz"), **_embed(run, every_layer))
        partial.rename(file)
    with np.load(file) as layers:
        return {name: X for name, X in layers.items() if X.shape[1] >= 3 * run.dimension}


def _embed(run: Run, every_layer: bool) -> dict[str, np.ndarray]:
    import torch

    rng, model = np.random.default_rng(run.seed), _load(run.network.name)
    with torch.inference_mode():
        inputs = (_with_factors if run.dimension else _natural)(rng, run, model)
        if run.network.side:
            inputs = (inputs - 0.45) / 0.225
        pooling = "none" if run.kind == "tokens" else "mean" if rng.random() < 0.5 else "one"
        read = _reader(run.network, model, pooling, every_layer)
        layers = zip(*map(read, inputs.split(_BATCH)), strict=True)
        return {f"depth {i}": torch.cat(parts).numpy() for i, parts in enumerate(layers, 1)}


def _with_factors(rng: np.random.Generator, run: Run, model: Any) -> Any:
    import factors
    import torch

    shape = (run.n_rows, run.dimension)
    values = rng.uniform(-1, 1, shape) if rng.random() < 0.7 else rng.normal(0, 0.5, shape)
    values *= math.exp(rng.uniform(math.log(0.15), math.log(1.5)))  # narrow ranges to wide ones
    if rng.random() < 0.3:
        values *= rng.uniform(0.4, 1.2, run.dimension)
    make, values = getattr(factors, run.kind), torch.as_tensor(values, dtype=torch.float32)
    if run.network.side:
        return make(rng, values, run.network.side)
    tokens = _tokenizer(run.network.name)(str(rng.choice(_PROMPTS))).input_ids
    vocabulary = model.get_input_embeddings().weight
    return make(rng, values, vocabulary[tokens], vocabulary)


def _natural(rng: np.random.Generator, run: Run, model: Any) -> Any:
    """Images, or passages from Python's manual: short ones, or long ones to take tokens from."""
    import factors

    if run.network.side:
        return getattr(factors, run.kind)(rng, run.n_rows, run.network.side)
    words = " ".join(word for word in " ".join(topics.values()).split() if word.isalpha())
    tokens = np.array(_tokenizer(run.network.name)(words, verbose=False).input_ids)
    count, length = (run.n_rows // 100, 100) if run.kind == "tokens" else (run.n_rows, 10)
    starts = length * rng.choice(len(tokens) // length, count, replace=False)
    return model.get_input_embeddings().weight[tokens[starts[:, None] + np.arange(length)]]


def _reader(
    network: Network, model: Any, pooling: str, every_layer: bool
) -> Callable[[Any], list[Any]]:
    """The function from a batch to its pooled activations after each layer, or each quarter."""

    def read(batch: Any) -> list[Any]:
        if network.name.startswith("timm/"):
            states = model(batch)
        elif "resnet" in network.name and every_layer:  # its hidden states are only the stages'
            blocks = [block for stage in model.encoder.stages for block in stage.layers]
            states = [*accumulate(blocks, lambda x, block: block(x), initial=model.embedder(batch))]
        elif "vit-" in network.name:
            states = model(batch, interpolate_pos_encoding=True).hidden_states
        else:
            states = (model(batch) if network.side else model(inputs_embeds=batch)).hidden_states
        quarters = [states[math.ceil((len(states) - 1) * i / 4)] for i in (1, 2, 3, 4)]
        states = states[1:] if every_layer else quarters
        if states[0].ndim == 4:
            return [state.mean((2, 3)) for state in states]
        if pooling == "none":
            return [state.flatten(0, 1) for state in states]
        is_causal = model.config.model_type in ("gpt2", "llama")
        token = -1 if is_causal else 0  # the one that has seen all the others
        return [state.mean(1) if pooling == "mean" else state[:, token] for state in states]

    return read


@lru_cache(1)
def _load(name: str) -> Any:
    if name.startswith("timm/"):
        import timm

        return timm.create_model(f"hf_hub:{name}", pretrained=True, features_only=True).eval()
    from transformers import AutoModel, T5EncoderModel

    kind = T5EncoderModel if "t5" in name else AutoModel
    return kind.from_pretrained(name, output_hidden_states=True, dtype="float32").eval()


@lru_cache(1)
def _tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name)
